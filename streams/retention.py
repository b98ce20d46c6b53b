"""The retention period, measured in event time."""

import time

from geotag_core.entry import NO_TIME, to_ms
from geotag_core.photo import Photo
from geotag_core.times import DAY_S


class Retention:
    """Photos uploaded before the cutoff are due to go.

    The cutoff trails the latest upload time seen. It moves in steps of a hundredth of the period,
    a day at most, so that expiry comes in batches.
    """

    def __init__(self, period_s: float) -> None:
        self._period_ms = to_ms(period_s)
        self._step_ms = max(1, min(self._period_ms // 100, to_ms(DAY_S)))
        self.cutoff_ms = NO_TIME

    @property
    def latest_ms(self) -> int:
        """The latest upload time seen, to within a step."""
        return self.cutoff_ms + self._period_ms

    def cutoff_after(self, photo: Photo) -> int:
        # One clock that is years ahead must not empty the index.
        if photo.uploaded is None or photo.uploaded > time.time() + DAY_S:
            return self.cutoff_ms
        steps = (to_ms(min(photo.uploaded, time.time())) - self._period_ms) // self._step_ms
        return max(self.cutoff_ms, steps * self._step_ms)

    def is_past(self, photo: Photo) -> bool:
        return photo.uploaded is not None and to_ms(photo.uploaded) < self.cutoff_ms
