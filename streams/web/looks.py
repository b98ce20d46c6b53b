"""Fetches and describes the image that a request names, while the engine answers others."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from geotag_core.photo import Photo
from streams.vision.look import Look
from streams.web.engine import MAX_WAITING
from streams.web.replies import unavailable

if TYPE_CHECKING:
    from streams.vision.eyes import Eyes

_AT_ONCE = 8


class Looks:
    def __init__(self, eyes: "Eyes | None") -> None:
        self._eyes = eyes
        # Not the loop's own pool, which slow downloads would take from the page.
        self._threads = ThreadPoolExecutor(_AT_ONCE, "image")
        self._waiting = 0

    async def at(self, photo: Photo) -> Look | None:
        if not (eyes := self._eyes) or not photo.image:
            return None
        if self._waiting >= MAX_WAITING:
            raise unavailable(f"the server is busy: {MAX_WAITING} images are waiting")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(lambda: next(eyes.look([photo]))))
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
