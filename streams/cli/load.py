"""`geotag load`: index a back catalogue."""

from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Annotated

from streams.cli.groups import flag
from streams.cli.image_options import ImageOptions
from streams.cli.intake import Intake
from streams.cli.jobs import pipelines, run_job
from streams.cli.kafka_options import KafkaOptions
from streams.cli.options import StoreOptions
from streams.cli.source_options import SourceArgument, SourceOptions
from streams.output.terminal import tell

if TYPE_CHECKING:
    from streams.worker.history import History


def command(
    source: SourceArgument,
    store: StoreOptions,
    kafka: KafkaOptions,
    reading: SourceOptions,
    images: ImageOptions,
    strict: Annotated[bool, flag("STRICT", "Exit 1 if any record is bad.", "--strict")] = False,
) -> None:
    """Index the photos in SOURCE, without publishing annotations. Workers may be running.

    With --kafka the photos also go on the log that `geotag rebuild` reads. Without it they wait
    in Redis until a worker logs them.
    """
    from streams.worker.history import index_and_count

    intake = Intake(reading, source)
    batches = ([item.photo for item in items if item.photo] for items in intake.batches())

    async def load_and_log(history: "History") -> int:
        indexed = 0
        for photos in batches:
            indexed += await history.index.call(partial(index_and_count, photos=photos))
            await history.log_queued()
        return indexed

    with pipelines(store, None, images, source) as opener:
        if kafka.configured:
            indexed = run_job(kafka.settings(store.namespace), opener, load_and_log)
        else:
            pipeline = opener()
            with closing(pipeline.store):
                indexed = sum(index_and_count(pipeline, photos) for photos in batches)
            if indexed:
                tell("no --kafka was given: a rebuild can restore these once a worker has run")
    if stale := intake.good - indexed:
        tell(f"{stale} skipped, since the index holds a higher version")
    intake.finish(strict)
