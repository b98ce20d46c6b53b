"""Contexts: the places and occasions under which a photo's tags are counted.

A photo is counted under one key of each kind. A query reads those keys and the ones just across a
border. The keys are part of the stored format.
"""

import math
from functools import lru_cache

from geotag_core.entry import NO_TIME
from geotag_core.sphere import EARTH_RADIUS_M, NOWHERE, to_degrees
from geotag_core.tags import digest

KINDS = ("district", "town", "region", "event", "season")
DISTRICT, TOWN, REGION, EVENT, SEASON = range(len(KINDS))

# For each kind of place: a tile's side, and how far beyond its own tile a query looks.
_TILES_M = {DISTRICT: (1_200, 400), TOWN: (12_000, 3_000), REGION: (100_000, 15_000)}
_OCCASION_REACH_M = 4_000
_METRES_PER_DEGREE = EARTH_RADIUS_M * math.pi / 180
_EVENT_MS = 2 * 86_400_000
_YEAR_MS = 31_556_952_000
_SEASONS = 26

_Tile = tuple[int, int]


def contexts(x: int, y: int, z: int, taken_ms: int) -> tuple[int, ...]:
    """The row keys of a photo's contexts, from its entry's fields."""
    if (x, y, z) == NOWHERE:
        return ()
    lat, lon = to_degrees(x, y, z)
    tiles = [_tiles(lat, lon, side_m, 0)[0][0] for side_m, _ in _TILES_M.values()]
    keys = [_key(kind, tile) for kind, tile in enumerate(tiles)]
    keys += [_key(kind, tiles[REGION], int(at)) for kind, at in _occasions(taken_ms)]
    return tuple(keys)


def surroundings(x: int, y: int, z: int, taken_ms: int) -> list[tuple[int, int, float]]:
    """The rows that a query reads, as (key, kind, weight). A weight falls with distance."""
    if (x, y, z) == NOWHERE:
        return []
    places, regions = _places(x, y, z)
    found = list(places)
    for kind, at in _occasions(taken_ms):
        earlier, later_share = divmod(at - 0.5, 1)
        for period, share in ((earlier, 1 - later_share), (earlier + 1, later_share)):
            number = int(period % _SEASONS if kind == SEASON else period)
            found += [
                (_key(kind, tile, number), kind, weight * min(1, 2 * share))
                for tile, weight in regions
            ]
    return found


@lru_cache(maxsize=256)
def _places(
    x: int, y: int, z: int
) -> tuple[list[tuple[int, int, float]], list[tuple[_Tile, float]]]:
    lat, lon = to_degrees(x, y, z)
    places = [
        (_key(kind, tile), kind, weight)
        for kind, (side_m, reach_m) in _TILES_M.items()
        for tile, weight in _tiles(lat, lon, side_m, reach_m)
    ]
    return places, _tiles(lat, lon, _TILES_M[REGION][0], _OCCASION_REACH_M)


def _occasions(taken_ms: int) -> list[tuple[int, float]]:
    """The time counted in events since the year 1, and in seasons since New Year."""
    if taken_ms == NO_TIME:
        return []
    since_year_one_ms = taken_ms + 1970 * _YEAR_MS
    return [
        (EVENT, since_year_one_ms / _EVENT_MS),
        (SEASON, taken_ms % _YEAR_MS / _YEAR_MS * _SEASONS),
    ]


def _tiles(lat: float, lon: float, side_m: float, reach_m: float) -> list[tuple[_Tile, float]]:
    """The position's tile, then those within reach. Bands of latitude are cut into squares."""
    side_degrees = side_m / _METRES_PER_DEGREE
    found = []
    for band, band_weight in _steps((lat + 90) / side_degrees, reach_m / side_m):
        middle = math.radians((band + 0.5) * side_degrees - 90)
        columns = max(1, int(360 * math.cos(middle) / side_degrees))
        steps = _steps((lon + 180) / 360 * columns, reach_m / side_m)[:columns]
        found += [((band, column % columns), band_weight * weight) for column, weight in steps]
    return found


def _steps(at: float, reach: float) -> list[tuple[int, float]]:
    own = math.floor(at)
    gap, other = (at - own, own - 1) if at - own < 0.5 else (own + 1 - at, own + 1)
    return [(own, 1.0), (other, 1 - gap / reach)] if gap < reach else [(own, 1.0)]


@lru_cache(maxsize=1 << 14)
def _key(kind: int, tile: _Tile, period: int = 0) -> int:
    return digest(f"context {KINDS[kind]} {tile[0]} {tile[1]} {period}")
