"""How much an earlier photo counts for a query, under each of several views.

A photo's weight in a view is 1 / (1 + Σ penalty / scale), over the penalties that the view names.
This is GeoTime's product of kernels with a heavy tail, so one matrix product gives every weight.
"""

import numpy as np
from numpy.typing import NDArray

from geotag_core.arrays import Floats, Ints, compiled
from geotag_core.entry import NO_TIME, TAG_COUNT, TAKEN_MS, UPLOADED_MS
from geotag_core.times import DAY_S

Singles = NDArray[np.float32]

(
    ONE,
    DISTANCE2,  # m²
    CLOSENESS2,  # 1 / m²
    GAP,  # s, between capture times
    GAP2,
    UPLOAD_GAP,  # s
    SEASON2,  # days², between days of the year
    HOUR2,  # hours², between times of day
    MORE_TAGS,  # tags beyond the first
    AGE2,  # (places from the newest in the uploader's history)²
    UNLIKE_TYPED,  # 0 with all the typed tags, and huge with none
    UNLIKE_HABITS,  # the same for the uploader's earlier tags
    LATER,  # huge if taken after the query
    EARLIER,
) = range(14)
_PENALTIES = 14
_HUGE = 1e28
_HOUR_S = 3600
_YEAR_DAYS = 365.2425

OTHERS: dict[str, dict[int, float]] = {
    "all": {},
    "100m": {DISTANCE2: 100**2},
    "30m": {DISTANCE2: 30**2},
    "8m": {DISTANCE2: 8**2},
    "1m": {DISTANCE2: 1},
    "3h": {GAP2: (3 * _HOUR_S) ** 2},
    "2d": {GAP2: (2 * DAY_S) ** 2},
    "30d": {GAP2: (30 * DAY_S) ** 2},
    "geotime": {DISTANCE2: 60**2, GAP: 200 * DAY_S},
    "season": {SEASON2: 7**2, DISTANCE2: 200**2},
    "hour": {HOUR2: 1.5**2, SEASON2: 90**2, DISTANCE2: 200**2},
    "frequency": {MORE_TAGS: 2, DISTANCE2: 100**2},
    "uploaded": {UPLOAD_GAP: 300 * DAY_S},
    "habits": {UNLIKE_HABITS: 1},
    "typed": {UNLIKE_TYPED: 1},
    "typed-60m": {UNLIKE_TYPED: 1, DISTANCE2: 60**2},
}
OWN: dict[str, dict[int, float]] = {
    "all": {},
    "last": {AGE2: 0.01},
    "latest": {AGE2: 5**2},
    "uploaded": {UPLOAD_GAP: _HOUR_S},
    "before": {GAP2: 10**2, LATER: 1},
    "after": {GAP2: 10**2, EARLIER: 1},
    "1min": {GAP: 60},
    "3h": {GAP2: (3 * _HOUR_S) ** 2},
    "60d": {GAP2: (60 * DAY_S) ** 2},
    "geotime": {DISTANCE2: 2**2, GAP: 2, MORE_TAGS: 1},
    "2m": {DISTANCE2: 2**2},
    "150m": {DISTANCE2: 150**2},
    "20km": {DISTANCE2: 20_000**2},
    "elsewhere": {CLOSENESS2: 1 / 1000**2},
    "typed": {UNLIKE_TYPED: 1},
    "typed-latest": {UNLIKE_TYPED: 0.2, GAP: 10 * DAY_S},
}
VIEWS = 16


def _scales() -> Singles:
    """The uploader's photos fill the first half of the penalties, and other people's the second."""
    scales = np.zeros((2, _PENALTIES, VIEWS), np.float32)
    scales[:, ONE] = 1
    for side, views in enumerate((OWN, OTHERS)):
        for column, view in enumerate(views.values()):
            for penalty, scale in view.items():
                scales[side, penalty, column] = 1 / scale
    return scales.reshape(-1, VIEWS)


_SCALES = _scales()


def weights(penalties: Singles) -> Singles:
    """One row a photo, one column a view."""
    totals = penalties @ _SCALES
    return np.reciprocal(totals, out=totals)


@compiled
def _around(value: float, period: float) -> float:
    return abs(value - period * np.floor(value / period + 0.5))


@compiled
def penalties(
    query: Ints,
    words: Ints,
    starts: Ints,
    distance_m: Floats,
    gap_s: Floats,
    bundle_of: Ints,
    is_own: NDArray[np.bool_],
    likeness: Floats,
) -> Singles:
    """Each photo's penalties. What cannot be measured is huge, so that the photo drops out."""
    table = np.zeros((len(starts), 2 * _PENALTIES), np.float32)
    for i in range(len(starts)):
        at, bundle = starts[i], max(bundle_of[i], 0)
        side = 0 if is_own[bundle] else _PENALTIES
        distance, gap = distance_m[i], gap_s[i]
        placed, timed = distance == distance, gap == gap
        later = words[at + TAKEN_MS] > query[TAKEN_MS]
        uploaded = words[at + UPLOADED_MS] != NO_TIME and query[UPLOADED_MS] != NO_TIME
        upload_gap = abs(words[at + UPLOADED_MS] - query[UPLOADED_MS]) * 1e-3
        table[i, side + ONE] = 1
        table[i, side + DISTANCE2] = distance * distance if placed else _HUGE
        table[i, side + GAP] = gap if timed else _HUGE
        table[i, side + GAP2] = min(gap * gap, _HUGE) if timed else _HUGE
        table[i, side + UPLOAD_GAP] = upload_gap if uploaded else _HUGE
        table[i, side + MORE_TAGS] = words[at + TAG_COUNT] - 1
        table[i, side + UNLIKE_TYPED] = likeness[bundle, 0]
        if side == 0:
            table[i, CLOSENESS2] = 1 / (1 + distance * distance) if placed else _HUGE
            table[i, AGE2] = i * i
            table[i, EARLIER if not later else LATER] = _HUGE
        else:
            table[i, side + UNLIKE_HABITS] = likeness[bundle, 1]
            table[i, side + SEASON2] = _around(gap / DAY_S, _YEAR_DAYS) ** 2 if timed else _HUGE
            table[i, side + HOUR2] = _around(gap / _HOUR_S, 24.0) ** 2 if timed else _HUGE
    return table
