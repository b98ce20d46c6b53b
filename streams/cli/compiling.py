"""Tells a person at a terminal why the first run is slow."""

import sys

from numba.core import event


class _Notice(event.Listener):
    told = False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            print("Compiling the ranking loops. Later runs reuse them.", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        """Nothing to add."""


def announce_compiling() -> None:
    if sys.stderr.isatty():
        event.register("numba:compile", _Notice())  # type: ignore[no-untyped-call]
