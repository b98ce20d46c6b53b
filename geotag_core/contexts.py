"""Contexts: the places and occasions under which a photo's tags are counted."""

from geotag_core.entry import NO_TIME
from geotag_core.sphere import NOWHERE
from geotag_core.tags import digest


def contexts(x: int, y: int, z: int, taken_ms: int) -> tuple[int, ...]:
    """The row keys of a photo's contexts, from its entry's fields."""
    if (x, y, z) == NOWHERE:
        return ()
    names = [f"{bits} {x >> bits} {y >> bits} {z >> bits}" for bits in (30, 33, 36)]
    if taken_ms != NO_TIME:
        day = taken_ms // 86_400_000
        names += [f"{names[1]} day {day}", f"{names[1]} week {int(day % 365.2425) // 7}"]
    return tuple(digest("context " + name) for name in names)
