"""Runs a pipeline's synchronous work on the one thread that owns its store."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from streams.pipeline import Pipeline
from streams.web.replies import unavailable

MAX_WAITING = 256
_Result = TypeVar("_Result")


class Engine:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.closed = False
        self._thread = ThreadPoolExecutor(1, "engine")
        self._waiting = 0

    async def run(self, work: Callable[[Pipeline], _Result]) -> _Result:
        if self._waiting >= MAX_WAITING:
            raise unavailable(f"the server is busy: {MAX_WAITING} requests are waiting")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work, self.pipeline))
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self.closed = True
        self._thread.shutdown(cancel_futures=True)
        self.pipeline.store.close()
