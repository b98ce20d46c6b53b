"""Collects the evidence about one photo from a store."""

from typing import TYPE_CHECKING

import numpy as np

from geotag_core import entry, search
from geotag_core.arrays import Ints
from geotag_core.cell import Cell
from geotag_core.evidence import Evidence
from geotag_core.photo import Photo
from geotag_core.rankers import RANKERS
from geotag_core.ranking import Ranking
from geotag_core.results import ResultSet
from geotag_core.sphere import NOWHERE, CellKey, Point, cells_around
from streams.stores.base import Needs, Store
from streams.stores.record import Record
from streams.vision.look import Look

if TYPE_CHECKING:
    from streams.vision.eyes import Eyes


class Gatherer:
    """For one batch: `needs` says what the store must fetch, and `evidence` then reads it."""

    def __init__(
        self, store: Store, ranking: Ranking, eyes: "Eyes | None", *, any_ranker: bool = False
    ) -> None:
        self._store, self._ranking, self._eyes = store, ranking, eyes
        self._personal = RANKERS[ranking.ranker].personal
        self._history = any_ranker or self._personal or ranking.min_users > 0
        self._no_history = ResultSet.of(np.zeros(entry.HEADER, np.int64), ())
        self._limit = ranking.neighbour_limit
        self._keys: dict[Point, list[CellKey]] = {NOWHERE: []}

    def needs(self, entries: list[bytes]) -> Needs:
        reach_m = max(self._ranking.radius_m, self._eyes.radius_m if self._eyes else 0)
        users = []
        for head in map(entry.header, entries):
            if (point := entry.point(head)) not in self._keys:
                self._keys[point] = cells_around(point, reach_m)
            if self._history and not head[entry.FLAGS] & entry.ANONYMOUS:
                users.append(head[entry.USER])
        return Needs([key for keys in self._keys.values() for key in keys], users)

    def prefetch(self, photos: list[Photo]) -> None:
        """Read in one round trip the figures of tags that later photos will be offered."""
        if self._personal:
            codes = {tag.code for photo in photos for tag in photo.tags}
            self._store.tables.stats(np.fromiter(codes, np.int64, len(codes)))

    def evidence(
        self, photo: Photo, packed: bytes, look: Look | None, old: Record | None
    ) -> Evidence:
        """`old`, the photo's earlier version, has been withdrawn from the store."""
        store, head, query = self._store, entry.header(packed), entry.as_words(packed)
        cells = store.cells(self._keys[entry.point(head)])
        near = search.neighbours(cells, query, self._ranking.radius_m, self._limit)
        own = self._no_history
        if self._history:
            own = ResultSet.of(query, store.history(head[entry.USER]))
        matches, inliers = self._matches(cells, query, look)
        withheld: tuple[int, ...] = ()
        if store.live and self._personal and old and old.entry:
            withheld = tuple(self._only_from(old.entry, near, own).tolist())
        warnings = look.warnings if look else ()
        return Evidence(photo, near, own, store.tables, matches, inliers, warnings, withheld)

    def _matches(
        self, cells: list[Cell], query: Ints, look: Look | None
    ) -> tuple[ResultSet | None, tuple[int, ...]]:
        if not (eyes := self._eyes) or not look:
            return None, ()
        seen = search.neighbours(
            cells, query, eyes.radius_m, eyes.max_candidates, flags=entry.HAS_FEATURES
        )
        codes, revisions = seen.column(entry.ID), seen.column(entry.REVISION)
        found = eyes.match(look, codes, revisions, self._store.features)
        indexes = np.array([index for index, _ in found], np.int64)
        return seen.take(indexes), tuple(inliers for _, inliers in found)

    def _only_from(self, earlier: bytes, near: ResultSet, own: ResultSet) -> Ints:
        """Tags that lagging tables may know from nothing but the photo's earlier version."""
        seen = np.append(near.votes.codes, own.votes.codes)
        codes = np.array(entry.codes(earlier), np.int64)
        codes = codes[~(codes[:, None] == seen).any(axis=1)]
        return np.compress(self._store.tables.stats(codes).df <= 1, codes)
