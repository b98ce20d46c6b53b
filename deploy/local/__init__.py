"""Real Apache Kafka and Redis servers on loopback, without Docker. Standard library only."""

from deploy.local.kafka import KafkaServer
from deploy.local.redis import RedisCluster, RedisServer
from deploy.local.server import ServiceError, free_port

__all__ = ["KafkaServer", "RedisCluster", "RedisServer", "ServiceError", "free_port"]
