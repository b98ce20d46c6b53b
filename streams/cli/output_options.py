"""The flags that say where annotations go."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from geotag_core.annotation import Annotation
from streams.cli.groups import flag
from streams.output.formats import Format, layout
from streams.sources import Item

_flag = partial(flag, panel="Output")

Write = Callable[[Sequence[Item], Sequence[Annotation]], None]


@dataclass(frozen=True)
class OutputOptions:
    format: Annotated[Format, _flag("FORMAT", "How annotations are printed.")] = Format.JSONL

    @contextmanager
    def open(self, source: str) -> Iterator[Write]:
        """Yield a function that writes a batch of annotations, given with their items."""
        header, render = layout(self.format)

        def write(items: Sequence[Item], annotations: Sequence[Annotation]) -> None:
            nonlocal header
            sys.stdout.buffer.write(header + render(annotations))
            sys.stdout.buffer.flush()
            header = b""

        yield write
