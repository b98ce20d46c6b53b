"""What happens to an event: annotate it from the index, then index it.

A replay, a worker, the web server and an evaluation all run this code.
"""

import dataclasses
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec
import numpy as np

from geotag_core import entry, search
from geotag_core.annotation import Annotation
from geotag_core.arrays import Ints
from geotag_core.errors import GeotagError
from geotag_core.evidence import Evidence
from geotag_core.photo import Photo
from geotag_core.rankers import RANKERS, rank, status_of, without_tags
from geotag_core.ranking import Ranking
from geotag_core.results import ResultSet
from geotag_core.sphere import CellKey, cells_around
from streams.retention import Retention
from streams.stores.base import Conflict, FeaturePart, Needs, Store, Write
from streams.stores.record import Origin, Record, successor
from streams.vision.look import Look

if TYPE_CHECKING:
    from streams.vision.eyes import Eyes

_log = logging.getLogger(__name__)
_T = TypeVar("_T")
_EXPIRED_AT_ONCE = 2000
_CUTOFF = "retention-cutoff-ms"


class Event(NamedTuple):
    photo: Photo
    origin: Origin | None = None


class Outcome(NamedTuple):
    annotation: Annotation
    record: Record | None
    """The photo as now stored, or None for a stale event."""


class Pipeline:
    def __init__(
        self,
        store: Store,
        ranking: Ranking,
        *,
        eyes: "Eyes | None" = None,
        retention_s: float | None = None,
    ) -> None:
        self.store = store
        self.ranking = ranking
        self._eyes = eyes
        self._retention = Retention(retention_s) if retention_s else None
        self._expiry_due = False
        if eyes:
            eyes.check(store)
        if self._retention and (cutoff := store.get_meta(_CUTOFF)):
            self._retention.cutoff_ms, self._expiry_due = int(cutoff), True

    def annotate(self, events: Sequence[Event]) -> list[Outcome]:
        """Annotate and index each event as if it came alone. All is stored on return."""
        ranking = _with_model(self.ranking)
        return [outcome for run in self._runs(events) for outcome in self._apply(run, ranking)]

    def index(self, events: Sequence[Event]) -> list[Record | None]:
        """Index events without ranking. A stale event gives None."""
        return [record for run in self._runs(events) for _, record in self._apply(run, None)]

    def restore(self, records: Sequence[Record]) -> None:
        """Put back records from the log. Of two for one id, the higher revision stays."""
        photos = [record.photo or Photo(id=record.id, deleted=True) for record in records]

        def attempt() -> None:
            self.store.begin(photos, Needs())
            for record, photo, look in zip(records, photos, self._looks(photos), strict=False):
                if old := self.store.record(record.id):
                    self.store.withdraw(old)
                if old and old.revision >= record.revision:
                    self.store.put(Write(old))  # a restore that was cut off may not have shelved it
                    continue
                if (features := _features(photo, look)) and record.entry:
                    record = msgspec.structs.replace(
                        record, entry=entry.with_features(record.entry)
                    )
                ledgers = record.ledgers | (old.ledgers if old else 0)
                self.store.put(Write(msgspec.structs.replace(record, ledgers=ledgers), features))

        self._commit(attempt)

    def suggest(
        self,
        photo: Photo,
        ranking: Ranking | None = None,
        *,
        prefix: str = "",
        look: Look | None = None,
    ) -> Annotation:
        """The annotation that `annotate` would give, with nothing stored."""
        ranking = _with_model(ranking or self.ranking)
        with self._asking(photo, ranking, look) as (old, evidence):
            if old and old.outranks(photo, None):
                return without_tags(photo, ranking, "stale")
            if photo.deleted:
                return without_tags(photo, ranking, "deleted")
            return rank(evidence, ranking, prefix)

    def evidence(
        self, photo: Photo, ranking: Ranking | None = None, *, look: Look | None = None
    ) -> Evidence:
        """What any ranker would be given for the photo. Its tables go on following the store."""
        with self._asking(photo, ranking or self.ranking, look) as (_, evidence):
            return evidence

    def _apply(self, events: Sequence[Event], ranking: Ranking | None) -> list[Outcome]:
        photos = [event.photo for event in events]
        personal = ranking is not None and _is_personal(ranking)
        keys = [self._cell_keys(photo, ranking) if ranking else [] for photo in photos]
        users = [entry.user_code(photo) for photo in photos if personal and photo.user]
        needs = Needs([key for around in keys for key in around], users)

        def step(event: Event, cells: list[CellKey], look: Look | None) -> Outcome:
            photo, old = event.photo, self.store.record(event.photo.id)
            if old and old.outranks(*event):
                return Outcome(without_tags(photo, self.ranking, "stale"), None)
            if old:
                self.store.withdraw(old)
            if ranking and not photo.deleted:
                evidence = self._gather(photo, ranking, cells, look, old, history=personal)
                annotation = _rank_or_warn(evidence, ranking)
            else:
                annotation = without_tags(photo, self.ranking, "deleted" if photo.deleted else "ok")
            return Outcome(annotation, self._put(old, event, look))

        def attempt() -> list[Outcome]:
            self.store.begin(photos, needs)
            return list(map(step, events, keys, self._looks(photos)))

        return self._commit(attempt)

    def _commit(self, attempt: Callable[[], _T]) -> _T:
        while True:
            result = attempt()
            try:
                self.store.commit()
            except Conflict:
                continue  # somebody else's write succeeded, so the system as a whole moved on
            return result

    def _put(self, old: Record | None, event: Event, look: Look | None) -> Record:
        photo, origin = event
        if self._retention and self._retention.is_past(photo):
            record, features = self._expired(old, photo, origin), None
        else:
            features = _features(photo, look)
            record = successor(old, photo, origin, features=features is not None)
            if self._retention and photo.deleted:
                age_ms = self._retention.latest_ms
                record = msgspec.structs.replace(record, age_ms=age_ms)
        self.store.put(Write(record, features, unlogged=self.store.live and origin is None))
        return record

    @contextmanager
    def _asking(
        self, photo: Photo, ranking: Ranking, look: Look | None
    ) -> Iterator[tuple[Record | None, Evidence]]:
        keys = self._cell_keys(photo, ranking)
        look = look or next(self._looks([photo]))
        self.store.begin([photo], Needs(keys, [entry.user_code(photo)]), writing=False)
        if old := self.store.record(photo.id):
            self.store.withdraw(old)
        try:
            yield old, self._gather(photo, ranking, keys, look, old, history=True)
        finally:
            if old:
                self.store.reinstate(old)
            self.store.release()

    def _cell_keys(self, photo: Photo, ranking: Ranking) -> list[CellKey]:
        if photo.lat is None:
            return []
        visual_m = self._eyes.radius_m if self._eyes else 0
        return cells_around(entry.place_of(photo), max(ranking.radius_m, visual_m))

    def _gather(
        self,
        photo: Photo,
        ranking: Ranking,
        keys: list[CellKey],
        look: Look | None,
        old: Record | None,
        *,
        history: bool,
    ) -> Evidence:
        query, cells = entry.as_words(entry.pack(photo)), self.store.cells(keys)
        near = search.neighbours(cells, query, ranking.radius_m, ranking.max_neighbours)
        own = ResultSet.of(query, self.store.history(query.item(entry.USER)) if history else ())
        matches, inliers = None, []
        if self._eyes and look:
            limit = self._eyes.max_candidates
            seen = search.neighbours(
                cells, query, self._eyes.radius_m, limit, flags=entry.HAS_FEATURES
            )
            found = self._eyes.match(
                look, seen.column(entry.ID), seen.column(entry.REVISION), self.store.features
            )
            matches = seen.take(np.array([index for index, _ in found], np.int64))
            inliers = [count for _, count in found]
        withheld: list[int] = []
        if self.store.live and old and old.entry and RANKERS[ranking.ranker].personal:
            withheld = self._only_from(old.entry, near, own).tolist()
        warnings = look.warnings if look else ()
        return Evidence(
            photo, near, own, self.store.tables, matches, tuple(inliers), warnings, tuple(withheld)
        )

    def _only_from(self, earlier: bytes, near: ResultSet, own: ResultSet) -> Ints:
        """Tags that lagging tables may know from nothing but the photo's earlier version."""
        codes = np.setdiff1d(
            np.array(entry.codes(earlier), np.int64), np.append(near.votes.codes, own.votes.codes)
        )
        return codes[self.store.tables.stats(codes).df <= 1]

    def _looks(self, photos: Sequence[Photo]) -> Iterator[Look | None]:
        return self._eyes.look(photos) if self._eyes else repeat(None)

    def _runs(self, events: Sequence[Event]) -> Iterator[Sequence[Event]]:
        """Cut the events wherever the retention cutoff moves, and expire what is due there."""
        start, retention = 0, self._retention
        for at, event in enumerate(events if retention else ()):
            if (
                retention
                and (cutoff_ms := retention.cutoff_after(event.photo)) > retention.cutoff_ms
            ):
                if start < at:
                    yield events[start:at]
                self.store.set_meta(_CUTOFF, str(cutoff_ms))
                start, retention.cutoff_ms, self._expiry_due = at, cutoff_ms, True
            if retention and self._expiry_due and at == start:
                self._expire(retention.cutoff_ms)
        if start < len(events):
            yield events[start:]

    def _expire(self, cutoff_ms: int) -> None:
        """A live worker takes one page for each batch, so that a backlog cannot stall it."""
        while self._expiry_due:
            ids = self.store.older_than(cutoff_ms, _EXPIRED_AT_ONCE)
            photos = [Photo(id=photo_id, deleted=True) for photo_id in ids]

            def attempt(photos: list[Photo] = photos) -> None:
                self.store.begin(photos, Needs())
                for photo in photos:
                    old = self.store.record(photo.id)
                    if old and old.age_ms is not None and old.age_ms < cutoff_ms:
                        self.store.withdraw(old)
                        record = self._expired(old, photo, None)
                        self.store.put(Write(record, unlogged=self.store.live))

            if photos:
                self._commit(attempt)
            self._expiry_due = len(ids) >= _EXPIRED_AT_ONCE
            if self.store.live:
                break

    def _expired(self, old: Record | None, photo: Photo, origin: Origin | None) -> Record:
        """A record that goes for good once it is out of the tables."""
        assert self._retention
        gone = Photo(id=photo.id, version=photo.version, deleted=True)
        record = successor(old, gone, origin)
        return msgspec.structs.replace(record, expired=True, age_ms=self._retention.cutoff_ms)


def _is_personal(ranking: Ranking) -> bool:
    return RANKERS[ranking.ranker].personal or ranking.min_users > 0


def _with_model(ranking: Ranking) -> Ranking:
    if ranking.ranker != "learned" or ranking.model:
        return ranking
    from streams.models import load_model  # only this ranker needs it

    return dataclasses.replace(ranking, model=load_model(None))


def _features(photo: Photo, look: Look | None) -> dict[FeaturePart, bytes] | None:
    """What to store of an image. A photo that no search can find needs nothing."""
    if (
        look
        and look.indexable
        and look.words
        and look.details
        and photo.tags
        and photo.lat is not None
    ):
        return {"words": look.words, "details": look.details}
    return None


def _rank_or_warn(evidence: Evidence, ranking: Ranking) -> Annotation:
    try:
        return rank(evidence, ranking)
    except GeotagError:
        raise
    except Exception as error:  # one photo must not stall its partition
        photo = evidence.photo
        _log.exception("the %s ranker failed on photo %r", ranking.ranker, photo.id)
        warning = f"no tags: the {ranking.ranker} ranker failed with {type(error).__name__}"
        status = status_of(photo, bool(evidence.results))
        return without_tags(photo, ranking, status, (*evidence.warnings, warning))
