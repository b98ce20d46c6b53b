"""Redis, alone or as a cluster."""

import json
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from deploy.local.server import (
    HOST,
    START_TIMEOUT_S,
    Server,
    ServiceError,
    free_port,
    program,
    wait_until,
)

_SLOTS = 16_384
_DURABLE = {
    "appendonly": "yes",
    "appendfsync": "always",
    "maxmemory-policy": "noeviction",
    "save": "",
}


class RedisServer(Server):
    """Redis with the persistence that production needs. `config` adds to it or overrides it.

    `port` is always plain text; for TLS add a `tls-port`.
    """

    name = "Redis"

    def __init__(
        self, directory: Path, port: int | None = None, *, config: Mapping[str, object] = {}
    ) -> None:
        super().__init__(directory, port)
        self.config = dict(config)

    @property
    def url(self) -> str:
        return f"redis://{self.address}"

    def ask(self, command: str) -> str:
        """The reply to an inline command: a status line, an error line or a bulk string."""
        with socket.create_connection((HOST, self.port), 30) as link, link.makefile("rb") as reply:
            link.sendall(f"{command}\r\n".encode())
            line = reply.readline().strip()
            return (reply.read(max(int(line[1:]), 0)) if line[:1] == b"$" else line).decode()

    def _prepare(self) -> list[str]:
        settings = {"bind": HOST, "port": self.port, **_DURABLE, **self.config}
        path = self.directory / "redis.conf"
        path.write_text(
            "".join(f"{k} {json.dumps(str(v), ensure_ascii=False)}\n" for k, v in settings.items())
        )
        return [program("redis-server"), str(path)]

    def _answers(self) -> bool:
        return self.ask("PING").startswith(("+PONG", "-NOAUTH"))


class RedisCluster:
    """Primaries that share the slots evenly, running for the length of a `with` block."""

    def __init__(
        self, directory: Path, nodes: int = 3, *, config: Mapping[str, object] = {}
    ) -> None:
        self.nodes = [
            RedisServer(
                directory / f"node-{index}",
                config={"cluster-enabled": "yes", "cluster-port": free_port(), **config},
            )
            for index in range(nodes)
        ]
        self.url = self.nodes[0].url

    def __enter__(self) -> Self:
        with ExitStack() as started:
            for node in self.nodes:
                started.enter_context(node)
            self._join()
            self._started = started.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._started.close()

    def _join(self) -> None:
        first = self.nodes[0]
        for index, node in enumerate(self.nodes):
            low, high = (_SLOTS * edge // len(self.nodes) for edge in (index, index + 1))
            for command in (
                f"CLUSTER ADDSLOTSRANGE {low} {high - 1}",
                f"CLUSTER SET-CONFIG-EPOCH {index + 1}",
                f"CLUSTER MEET {HOST} {first.port} {first.config['cluster-port']}",
            ):
                if (reply := node.ask(command)) != "+OK":
                    raise ServiceError(f"Redis at {node.address} refused {command}: {reply}")
        if not wait_until(self._formed, START_TIMEOUT_S):
            raise ServiceError(f"the Redis Cluster did not form: {first.ask('CLUSTER INFO')}")

    def _formed(self) -> bool:
        return all("cluster_state:ok" in node.ask("CLUSTER INFO") for node in self.nodes)
