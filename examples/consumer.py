"""Follow the annotations topic, and print what a platform would store for each photo.

python examples/consumer.py [BROKER [TOPIC]]
"""

import asyncio
import json
import sys

from aiokafka import AIOKafkaConsumer


def apply(photo_id: str, value: bytes | None) -> None:
    """Overwrite, never append: an annotation can arrive twice, and an edit brings a new one."""
    if value is None:
        print(json.dumps({"id": photo_id, "deleted": True}), flush=True)
        return
    annotation = json.loads(value)
    if annotation["schema"] != 1:
        sys.exit(f"unknown annotation schema {annotation['schema']}")
    tags = [suggestion["tag"] for suggestion in annotation["tags"]]
    print(json.dumps({"id": photo_id, "suggested": tags}), flush=True)


async def follow(broker: str = "127.0.0.1:9092", topic: str = "geotag.annotations") -> None:
    async with AIOKafkaConsumer(
        topic,
        bootstrap_servers=broker,
        group_id=f"{topic}.example",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    ) as consumer:
        while True:
            for partition, records in (await consumer.getmany(timeout_ms=1000)).items():
                for record in records:
                    apply(record.key.decode(), record.value)
                # Only now, so that a crash repeats these records and does not skip them.
                await consumer.commit({partition: records[-1].offset + 1})


if __name__ == "__main__":
    asyncio.run(follow(*sys.argv[1:]))
