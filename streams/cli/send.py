"""`geotag send`: publish photos to the input topic."""

import asyncio
from typing import Annotated

import msgspec

from streams.cli.groups import flag
from streams.cli.intake import Intake
from streams.cli.kafka_options import KafkaOptions
from streams.cli.options import Namespace
from streams.cli.source_options import SourceArgument, SourceOptions


def command(
    source: SourceArgument,
    kafka: KafkaOptions,
    reading: SourceOptions,
    namespace: Namespace = "geotag",
    strict: Annotated[bool, flag("STRICT", "Exit 1 if any record is bad.", "--strict")] = False,
) -> None:
    """Publish the photos in SOURCE to the input topic, each under its id.

    Creates the topic if it is missing. Bad records are reported here, and not sent.
    """
    from streams.kafka.publisher import Message, Publisher
    from streams.kafka.topics import create_missing

    settings, intake = kafka.settings(namespace), Intake(reading, source, batch=2048)

    async def send() -> None:
        await create_missing(settings, "photos")
        async with Publisher(settings) as publisher:
            for items in intake.batches():
                await publisher.publish(
                    Message(
                        settings.topics.photos,
                        item.photo.id.encode(),
                        item.raw or msgspec.json.encode(item.event),
                    )
                    for item in items
                    if item.photo
                )

    asyncio.run(send())
    intake.finish(strict)
