"""Tries dead letters again, each at its original place in the input's order."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice

from geotag_core.errors import GeotagError
from streams.kafka.dead_letters import DeadLetter, Forgotten, read_letters
from streams.kafka.messages import Arrival, Decoder
from streams.kafka.reader import length
from streams.kafka.topics import extent
from streams.output.terminal import tell
from streams.pipeline import Pipeline
from streams.worker.annotating import Written
from streams.worker.history import History, Progress
from streams.worker.index import BATCH


async def _from_lines(
    lines: Iterable[bytes], unreadable: Callable[[GeotagError], None]
) -> AsyncIterator[list[DeadLetter]]:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    while some := list(islice(numbered, BATCH)):
        letters = []
        for number, line in some:
            try:
                letters.append(DeadLetter.from_row(json.loads(line)))
            except (ValueError, RecursionError) as error:
                unreadable(GeotagError(f"line {number}: {error}"))
        yield letters


def _not_overridden(arrivals: list[Arrival], decode: Decoder, pipeline: Pipeline) -> list[Arrival]:
    """Without the events whose photo a `load` has written since, leaving no offset to compare."""
    ids = {}
    for at, arrival in enumerate(arrivals):
        with suppress(Exception):  # annotating will fail on it in the same way, and say why
            ids[at] = arrival.photo(decode).id
    records = dict(zip(ids, pipeline.store.get(list(ids.values())), strict=True))
    return [
        arrival
        for at, arrival in enumerate(arrivals)
        if not ((record := records.get(at)) and record.overrode(arrival.origin))
    ]


async def redrive_letters(
    history: History, decode: Decoder, lines: Iterable[bytes] | None, progress: Progress
) -> Counter[str]:
    """Returns how many were `redriven`, `stale`, `forgotten` and still `bad`.

    The letters stay on their topic, and redriving one twice only repeats its annotation.
    """
    kafka = history.kafka
    held = await extent(kafka, kafka.topics.dead_letters)
    forgotten = await Forgotten.read(kafka, held)
    tally: Counter[str] = Counter()

    def unreadable(error: GeotagError) -> None:
        tally["bad"] += 1
        tell(str(error))

    def still_bad(arrival: Arrival, cause: str) -> None:
        place = f"{arrival.topic}, partition {arrival.partition}, offset {arrival.origin.offset}"
        unreadable(GeotagError(f"{place}: {cause}"))

    def wanted(letter: DeadLetter) -> bool:
        arrival = letter.arrival
        if letter.original_bytes is not None:
            still_bad(arrival, f"only a part of it was kept; {letter.cause}")
            return False
        try:
            barred = forgotten.covers(arrival.photo(decode).user, arrival.origin)
        except Exception:
            return True  # annotating will fail on it in the same way, and say why
        tally["forgotten"] += barred
        return not barred

    batches = read_letters(kafka, held, unreadable) if lines is None else None
    with progress(length(held)) as advance:
        async for letters in batches or _from_lines(lines or (), unreadable):
            asked = [letter.arrival for letter in letters if wanted(letter)]
            arrivals = await history.index.call(partial(_not_overridden, asked, decode))
            tally["stale"] += len(asked) - len(arrivals)
            written = await history.annotate(arrivals, decode)
            await history.publisher.publish(Written(written.outcomes).messages(kafka.topics))
            for arrival, cause, _ in written.letters:
                still_bad(arrival, cause)
            tally.update("redriven" if o.record else "stale" for _, o in written.outcomes)
            advance(len(letters))
    return tally
