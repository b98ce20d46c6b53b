"""The busiest places in the index, each named by the tag that is most its own."""

import math
from typing import NamedTuple

import numpy as np

from geotag_core import entry
from geotag_core.photo import Photo
from geotag_core.tags import tag_key
from streams.pipeline import Pipeline
from streams.web.points import UNITS_PER_DEGREE, Points, merged

_CELL_BITS = 13  # 90 m
_CANDIDATE_CELLS = 2000
_MAX_SPOTS = 40
_APART_DEGREES = 0.003  # 330 m
_OWN_RADIUS_M = 120
_CANDIDATE_TAGS = 20


class Spot(NamedTuple):
    users: int
    tag: str
    key: str
    lat: float
    lon: float


def busy_places(points: Points) -> list[tuple[float, float]]:
    # Count positions, not photos: a bulk upload sits on one position, and a sight has many.
    distinct = points.copy()
    distinct[:, 2] = 1
    cells = merged(distinct, _CELL_BITS)
    busiest = cells[np.argsort(-cells[:, 2], kind="stable")[:_CANDIDATE_CELLS], :2]
    places: list[tuple[float, float]] = []
    for lat, lon in (busiest / UNITS_PER_DEGREE).tolist():
        narrowing = math.cos(math.radians(lat))
        if all(math.hypot(lat - a, (lon - o) * narrowing) > _APART_DEGREES for a, o in places):
            places.append((lat, lon))
            if len(places) == _MAX_SPOTS:
                break
    return places


def name_place(pipeline: Pipeline, lat: float, lon: float) -> Spot | None:
    """The tag that many people use here and few elsewhere."""
    around = pipeline.evidence(Photo(id="", lat=lat, lon=lon)).neighbours
    here = around.take(np.flatnonzero(around.distance_m <= _OWN_RADIUS_M))
    votes = here.votes
    voters = np.unique(np.stack((votes.tag, here.column(entry.USER)[votes.photo])), axis=1)
    users = np.bincount(voters[0])
    stopped = set(map(tag_key, pipeline.ranking.stop_tags))
    scored = []
    for tag in np.argsort(-users, kind="stable")[:_CANDIDATE_TAGS].tolist():
        label, count = here.label(tag), int(users[tag])
        if tag_key(label) not in stopped and count >= pipeline.ranking.min_users:
            report = pipeline.store.tag_report(label, 0)
            spot = Spot(count, label, report["key"], lat, lon)
            scored.append((count**1.5 / max(report["users"], count), spot))
    return max(scored)[1] if scored else None
