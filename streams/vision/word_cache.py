"""Keeps recently needed photos' visual words in one table that the shortlist can scan."""

from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np

from geotag_core.arrays import Ints
from geotag_core.vision.features import MAX_FEATURES
from geotag_core.vision.words import Words

_FETCH_AT_ONCE = 256  # under 4 MB a reply, so that Redis is never held for long


class WordCache:
    """Takes 14,000 bytes a photo, once the row is used. The least recently used row goes first."""

    def __init__(self, capacity: int) -> None:
        # Row 0 stays empty, for photos whose words are gone.
        self.table = Words.empty(capacity + 1, MAX_FEATURES)
        self.lengths = np.zeros(capacity + 1, np.int64)
        self._rows: dict[tuple[int, int], int] = {}
        self._holders: dict[int, tuple[int, int]] = {}
        self._last_use = np.zeros(capacity + 1, np.int64)
        self._clock = 0

    def rows(
        self, codes: Ints, revisions: Ints, load: Callable[[Ints], Sequence[Words | None]]
    ) -> Ints:
        """The table's row for each of at most `capacity` photos, valid until the next call."""
        keys = list(zip(codes.tolist(), revisions.tolist(), strict=True))
        rows = np.fromiter(map(self._rows.get, keys, repeat(0)), np.int64, len(keys))
        self._clock += 1
        self._last_use[rows] = self._clock
        missing = np.flatnonzero(rows == 0)
        if len(missing):
            spare = iter(1 + np.argsort(self._last_use[1:], kind="stable"))
            for start in range(0, len(missing), _FETCH_AT_ONCE):
                part = missing[start : start + _FETCH_AT_ONCE]
                for index, words in zip(part, load(codes[part]), strict=True):
                    if words is not None:
                        rows[index] = self._put(int(next(spare)), keys[index], words)
        return rows

    def _put(self, row: int, key: tuple[int, int], words: Words) -> int:
        if row in self._holders:
            self._rows.pop(self._holders[row], None)
        count = self.lengths[row] = len(words.keys)
        table, at = self.table, (row, slice(count))
        table.signatures[at], table.keys[at], table.places[at] = words
        self._rows[key], self._holders[row], self._last_use[row] = row, key, self._clock
        return row
