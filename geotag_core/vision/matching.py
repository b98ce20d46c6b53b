"""The settings that decide which photos count as visual matches."""

from dataclasses import dataclass

from geotag_core.errors import BadSetting

_RANGES = {
    "radius_m": (0.001, 10_000),
    "max_candidates": (1, 100_000),
    "min_words": (1, 1000),
    "shortlist": (1, 10_000),
    "ratio": (0.1, 1),
    "min_inliers": (5, 1000),
}


@dataclass(frozen=True, kw_only=True)
class Matching:
    """How to match. docs/landmarks.md explains each setting."""

    radius_m: float = 250.0
    max_candidates: int = 10_000
    min_words: int = 3
    shortlist: int = 12
    ratio: float = 0.9
    min_inliers: int = 7

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise BadSetting(
                    f"image matching: {name} must be between {least:g} and {most:g}, not {value}"
                )
