"""The SOURCE argument, and the flags that say how to read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import typer

from streams.cli.groups import flag
from streams.sources import Item, ReadSettings, read_source

_flag = partial(flag, panel="Reading")

SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE",
        help="Photo events, a table, a Flickr export or a folder of photos; `-` is standard input.",
    ),
]


@dataclass(frozen=True)
class SourceOptions:
    sort: Annotated[bool, _flag("SORT", "Take the photos in upload order.", "--sort")] = False

    def read(self, source: str) -> Iterator[Item]:
        return read_source(source, ReadSettings(sort=self.sort))
