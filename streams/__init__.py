"""Stores, Kafka agents, file readers, the web server and the command line.

`Annotator` is the public API. Every submodule is internal.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streams.annotator import Annotator

__all__ = ["Annotator"]


def __getattr__(name: str) -> object:
    # Imported on demand, so that commands which never rank do not wait for numba.
    if name == "Annotator":
        from streams.annotator import Annotator

        return Annotator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
