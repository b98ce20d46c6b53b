"""Photo history as people have it, read as photo events."""

from collections.abc import Iterator

from geotag_core.errors import BadRecord, GeotagError
from streams.sources.items import Item, checked
from streams.sources.json_lines import TOO_LONG, decode_line, numbered_lines
from streams.sources.opening import Damaged, as_utf8, read_bytes
from streams.sources.settings import ReadSettings

__all__ = ["Item", "ReadSettings", "read_source"]


def read_source(source: str, settings: ReadSettings | None = None) -> Iterator[Item]:
    """Every record of a file, a folder or `-`. Raises `GeotagError` if none can be read."""
    number = 0
    try:
        for number, line in numbered_lines(as_utf8(read_bytes(source), None)):
            where = f"line {number}"
            if line is None:
                yield Item(where, error=TOO_LONG)
                continue
            try:
                yield checked(where, decode_line(line), line)
            except BadRecord as error:
                yield Item(where, error=str(error), raw=line)
    except Damaged as error:
        if not number:
            raise GeotagError(f"{source}: {error}") from None
        yield Item(f"after line {number}", error=str(error))
