"""What `make up` and `make down` run."""

import argparse
import sys
from contextlib import ExitStack

from deploy.local import KafkaServer, RedisServer, ServiceError
from deploy.local.server import STATE


def up(redis: RedisServer, kafka: KafkaServer) -> None:
    """Start both, or leave things as they were."""
    with ExitStack() as undo:
        for server in (redis, kafka):
            if server.pid is None:
                undo.callback(server.stop)
            server.start(detach=True)
        undo.pop_all()
    print("Kafka and Redis are up, with their data and logs in", redis.directory.parent)
    print(f"export GEOTAG_KAFKA={kafka.address} GEOTAG_REDIS={redis.url}")


def down(redis: RedisServer, kafka: KafkaServer) -> None:
    for server in (kafka, redis):
        was_up = server.pid is not None
        server.stop()
        print(server.name, "stopped" if was_up else "was not running")


def port(text: str) -> int:
    if not 0 < int(text) < 1 << 16:
        raise ValueError(text)
    return int(text)


def main() -> None:
    actions = {"up": up, "down": down}
    parser = argparse.ArgumentParser(prog="python -m deploy.local")
    parser.add_argument("action", choices=actions)
    parser.add_argument("--kafka-port", type=port, default=9092)
    parser.add_argument("--redis-port", type=port, default=6379)
    args = parser.parse_args()
    redis = RedisServer(STATE / "redis", args.redis_port)
    kafka = KafkaServer(STATE / "kafka", args.kafka_port)
    try:
        actions[args.action](redis, kafka)
    except ServiceError as error:
        sys.exit(f"{args.action}: {error}")


if __name__ == "__main__":
    main()
