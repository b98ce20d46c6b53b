"""Creates topics, and asks how far they and their consumer groups have got."""

import asyncio
from collections.abc import Mapping

from aiokafka import TopicPartition
from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from geotag_core.errors import GeotagError
from streams.kafka.clients import open_admin, open_consumer, reaching
from streams.kafka.internals import Offsets, group_offsets
from streams.kafka.settings import KafkaSettings

LARGEST_RECORD_BYTES = 16 << 20
_DAY_MS = 86_400_000
# The upper lag bounds how long a forgotten photo's bytes outlive its tombstone.
_COMPACTION = {"min.compaction.lag.ms": _DAY_MS, "max.compaction.lag.ms": 7 * _DAY_MS}
_CONFIGS: dict[str, Mapping[str, object]] = {
    "photos": {},
    "annotations": {"cleanup.policy": "compact,delete", **_COMPACTION},
    "dead_letters": {"retention.ms": 30 * _DAY_MS, "max.message.bytes": LARGEST_RECORD_BYTES},
    "indexed": {
        "cleanup.policy": "compact",
        # A tombstone's header holds the deleted photo's version, which a rebuild must restore.
        "delete.retention.ms": 3650 * _DAY_MS,
        "max.message.bytes": LARGEST_RECORD_BYTES,
        **_COMPACTION,
    },
}
OWN_TOPICS = ("annotations", "dead_letters", "indexed")


class MissingTopic(GeotagError):
    """A topic that a command reads does not exist."""


async def create_missing(kafka: KafkaSettings, *roles: str) -> None:
    """Create those of these topics (fields of `Topics`) that do not exist; leave the others be."""
    configs = {getattr(kafka.topics, role): _CONFIGS[role] for role in roles}
    async with open_admin(kafka) as admin:
        missing = configs.keys() - set(await admin.list_topics())
        if not missing:
            return
        replicas = kafka.replicas or min(3, len((await admin.describe_cluster())["brokers"]))
        reply = await admin.create_topics(
            [
                NewTopic(
                    name,
                    kafka.partitions,
                    replicas,
                    topic_configs={key: str(value) for key, value in configs[name].items()},
                )
                for name in sorted(missing)
            ]
        )
        for name, code, message in reply.topic_errors:
            if code not in (0, TopicAlreadyExistsError.errno):
                raise KafkaError(f"cannot create {name}: {message or for_code(code).__name__}")
        while missing - set(await admin.list_topics()):
            await asyncio.sleep(0.1)


async def cleanup_policy(kafka: KafkaSettings, topic: str) -> str | None:
    """None if Kafka will not say, as when the login may not read a topic's settings."""
    async with open_admin(kafka) as admin:
        asked = ConfigResource(ConfigResourceType.TOPIC, topic, {"cleanup.policy": None})
        [reply] = await admin.describe_configs([asked])
    [resource] = reply.to_object()["resources"]
    return next((entry["config_value"] for entry in resource["config_entries"]), None)


async def partitions_of(kafka: KafkaSettings, topic: str) -> list[TopicPartition]:
    async with open_admin(kafka) as admin:
        # Asking for a topic by name would make some brokers create it, with the wrong settings.
        if topic not in await admin.list_topics():
            raise MissingTopic(f"Kafka at {kafka.address} has no topic {topic}")
        [described] = await admin.describe_topics([topic])
    numbers = sorted(partition["partition"] for partition in described["partitions"])
    return [TopicPartition(topic, number) for number in numbers]


async def extent(kafka: KafkaSettings, topic: str) -> dict[TopicPartition, range]:
    """The offsets that each partition holds now."""
    partitions = await partitions_of(kafka, topic)
    async with open_consumer(kafka) as consumer, reaching(kafka):
        first = await consumer.beginning_offsets(partitions)
        end = await consumer.end_offsets(partitions)
    return {partition: range(first[partition], end[partition]) for partition in partitions}


async def committed(kafka: KafkaSettings, group: str) -> Offsets:
    async with open_admin(kafka) as admin:
        while True:
            try:
                return await group_offsets(admin, group)
            except KafkaError as error:
                if not error.retriable:
                    raise
                await asyncio.sleep(0.25)


async def group_lag(kafka: KafkaSettings, group: str, topic: str) -> int:
    """How many offsets of a topic the group has yet to commit. Creates nothing."""
    done = await committed(kafka, group)
    return sum(
        len(range(max(done[partition].offset if partition in done else 0, held.start), held.stop))
        for partition, held in (await extent(kafka, topic)).items()
    )
