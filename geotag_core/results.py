"""A result set: earlier photos as one query sees them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geotag_core import entry
from geotag_core.arrays import Floats, Ints, compiled
from geotag_core.entry import (
    ACCURACY_MM,
    HEADER,
    NO_TIME,
    PRECISION_MS,
    SIZE,
    TAG_COUNT,
    TAKEN_MS,
    X,
    Y,
    Z,
)
from geotag_core.photo import Photo
from geotag_core.sphere import EARTH_RADIUS_M, EARTH_RADIUS_UM, to_degree_rows


@dataclass(slots=True)
class Votes:
    """Which photo carries which tag. A vote is one tag on one photo; they run photo by photo."""

    codes: Ints
    """The distinct tags. Other arrays name a tag by its index here."""
    count: Ints
    """For each tag, how many photos carry it."""
    nearest: Ints
    """For each tag, the nearest photo that carries it."""
    tag: Ints
    """For each vote, its tag."""
    photo: Ints
    """For each vote, its photo."""


class ResultSet:
    """Packed entries, with their distance and time gap from a query.

    Photo i's field F is `words[starts[i] + F]`. A distance or gap is no smaller than either
    photo's accuracy or precision, and is NaN where either has no position or no time.
    """

    def __init__(self, query: Ints, words: Ints, starts: Ints) -> None:
        self.query = query
        self.words = words
        self.starts = starts
        self.distance_m, self.gap_s = _measure(query, words, starts)
        self._votes: Votes | None = None

    @classmethod
    def of(cls, query: Ints, entries: Sequence[bytes]) -> "ResultSet":
        return cls(query, *entry.join(entries))

    def __len__(self) -> int:
        return len(self.starts)

    def column(self, field: int) -> Ints:
        return self.words[self.starts + field]

    def positions(self) -> Floats:
        """One row of latitude and longitude for each photo."""
        return to_degree_rows(self.words[self.starts[:, None] + (X, Y, Z)])

    def take(self, photos: Ints) -> "ResultSet":
        return ResultSet(self.query, self.words, self.starts[photos])

    def entry(self, photo: int) -> bytes:
        start = self.starts.item(photo)
        return self.words[start : start + self.words.item(start + SIZE)].tobytes()

    def photo(self, photo: int) -> Photo:
        return entry.unpack(self.entry(photo))

    def id(self, photo: int) -> str:
        return entry.texts(self.entry(photo))[-1]

    def label(self, tag: int) -> str:
        """How the nearest photo that carries `votes.codes[tag]` spells it."""
        votes = self.votes
        return entry.label(
            self.words, self.starts.item(votes.nearest.item(tag)), votes.codes.item(tag)
        )

    @property
    def votes(self) -> Votes:
        if self._votes is None:
            self._votes = Votes(*_votes(self.words, self.starts, self.distance_m))
        return self._votes


@compiled
def _measure(query: Ints, words: Ints, starts: Ints) -> tuple[Floats, Floats]:
    distance_m, gap_s = np.empty(len(starts), np.float64), np.empty(len(starts), np.float64)
    for i, at in enumerate(starts):
        distance_m[i] = gap_s[i] = np.nan
        if query[X] | query[Y] | query[Z] and words[at + X] | words[at + Y] | words[at + Z]:
            squared = 0.0
            for axis in (X, Y, Z):
                squared += float(words[at + axis] - query[axis]) ** 2
            half = math.sqrt(squared) / (2 * EARTH_RADIUS_UM)
            # Within 12 km, two terms of the series give the arcsine to the last bit.
            arc = half + half**3 / 6 if half < 1e-3 else math.asin(min(half, 1.0))
            coarse_mm = max(query[ACCURACY_MM], words[at + ACCURACY_MM])
            distance_m[i] = max(2 * EARTH_RADIUS_M * arc, coarse_mm / 1000)
        if query[TAKEN_MS] != NO_TIME and words[at + TAKEN_MS] != NO_TIME:
            gap_ms = abs(words[at + TAKEN_MS] - query[TAKEN_MS])
            gap_s[i] = max(gap_ms, query[PRECISION_MS], words[at + PRECISION_MS]) / 1000
    return distance_m, gap_s


@compiled
def _votes(words: Ints, starts: Ints, distance_m: Floats) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    total = 0
    for at in starts:
        total += words[at + TAG_COUNT]
    mask = 15
    while mask < total + (total >> 2):
        mask = 2 * mask + 1
    slots = np.zeros(mask + 1, np.int32)  # open addressing; a slot holds a tag's index plus one
    codes, count = np.empty(total, np.int64), np.empty(total, np.int64)
    nearest, nearest_m = np.empty(total, np.int64), np.empty(total, np.float64)
    tags, photos = np.empty(total, np.int64), np.empty(total, np.int64)
    distinct = vote = before = 0
    for photo, at in enumerate(starts):
        mine, away = words[at + HEADER : at + HEADER + words[at + TAG_COUNT]], distance_m[photo]
        # People tag in bulk, so a tag often stands where it did on the photo before.
        before, step = len(mine), before
        for code in mine:
            tag = tags[vote - step] if step else -1
            if tag < 0 or codes[tag] != code:
                slot = code & mask
                while slots[slot] and codes[slots[slot] - 1] != code:
                    slot = (slot + 1) & mask
                tag = slots[slot] - 1
                if tag < 0:
                    tag = distinct
                    distinct += 1
                    slots[slot], codes[tag], count[tag] = distinct, code, 0
                    nearest[tag], nearest_m[tag] = photo, away
            if away < nearest_m[tag]:
                nearest[tag], nearest_m[tag] = photo, away
            count[tag] += 1
            tags[vote], photos[vote] = tag, photo
            vote += 1
    return codes[:distinct], count[:distinct], nearest[:distinct], tags, photos
