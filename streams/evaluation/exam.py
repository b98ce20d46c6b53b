"""Plays a protocol through the pipeline of a replay, and marks every contender's answers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby, islice, repeat
from typing import TYPE_CHECKING

import numpy as np

from geotag_core.arrays import Floats
from geotag_core.evidence import Evidence
from geotag_core.metrics import measure
from geotag_core.photo import Photo
from geotag_core.protocols import TASKS, Query, Step, feed_protocol, paper_protocol
from geotag_core.rankers import rank
from geotag_core.ranking import Ranking
from streams.evaluation.contenders import Contender
from streams.evaluation.report import TaskReport, summarise
from streams.pipeline import Event, Pipeline
from streams.stores import open_store

if TYPE_CHECKING:
    from streams.vision.eyes import Eyes

_BATCH = 512
_Search = tuple[float, int]


def set_exams(
    photos: Sequence[Photo], tasks: Collection[str], seed: int, *, images: bool = False
) -> list[list[Step]]:
    """The steps of each protocol that asks one of `tasks`. Each needs an empty index."""
    blind = {photo.id for photo in photos if images and not photo.image}
    exams = []
    for steps in (
        feed_protocol(photos, seed=seed),
        paper_protocol(photos, seed=seed, avoid=blind),
    ):
        kept = [step for step in steps if isinstance(step, Photo) or step.task in tasks]
        while kept and isinstance(kept[-1], Photo):
            kept.pop()
        if kept:
            exams.append(kept)
    return exams


def sit(
    steps: Sequence[Step],
    contenders: Sequence[Contender],
    eyes: "Eyes | None" = None,
    advance: Callable[[int], None] = lambda done: None,
) -> dict[str, TaskReport]:
    """Score each task among the steps. With `eyes`, only queries that have a match count."""
    pipeline = Pipeline(open_store(None), contenders[0].ranking, eyes=eyes)
    searches = {_search(contender.ranking): contender.ranking for contender in contenders}
    asked: Counter[str] = Counter()
    marks: defaultdict[str, list[Floats]] = defaultdict(list)
    for photos, queries in _batches(steps):
        pipeline.index([Event(photo) for photo in photos])
        advance(len(photos))
        looks = eyes.look([query.photo for query in queries]) if eyes else repeat(None)
        for query, look in zip(queries, looks, strict=False):
            asked[query.task] += 1
            evidence = {
                search: pipeline.evidence(query.photo, ranking, look=look)
                for search, ranking in searches.items()
            }
            if eyes is None or evidence[_search(pipeline.ranking)].matches:
                marks[query.task].append(_mark(query, contenders, evidence))
            advance(1)
    return {task: summarise(contenders, marks[task], asked[task]) for task in TASKS if asked[task]}


def _batches(steps: Sequence[Step]) -> Iterator[tuple[list[Photo], list[Query]]]:
    """Runs of steps of one kind, so one of the two lists is empty."""
    for _, run in groupby(steps, type):
        while batch := list(islice(run, _BATCH)):
            yield (
                [step for step in batch if isinstance(step, Photo)],
                [step for step in batch if isinstance(step, Query)],
            )


def _search(ranking: Ranking) -> _Search:
    """Rankings that agree on this can share their evidence."""
    return ranking.radius_m, ranking.neighbour_limit


def _mark(
    query: Query, contenders: Sequence[Contender], evidence: dict[_Search, Evidence]
) -> Floats:
    answer = {tag.key for tag in query.answer}
    annotations = (rank(evidence[_search(c.ranking)], c.ranking) for c in contenders)
    return np.array([[*measure([t.key for t in a.tags], answer).values()] for a in annotations])
