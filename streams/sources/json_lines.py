"""JSON Lines: one value a line, and a bad line spoils only itself."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from geotag_core.photo import MAX_EVENT_BYTES, decode_event
from streams.sources.opening import Chunks, as_file

_decode = msgspec.json.Decoder().decode
TOO_LONG = "the line is longer than the limit of 1 MiB"


def decode_line(line: bytes) -> Any:
    """The JSON value on a line. Raises `BadRecord`."""
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        return decode_event(line)  # slower, but takes NaN and words the error


def numbered_lines(chunks: Chunks) -> Iterator[tuple[int, bytes | None]]:
    """Each line that is not blank, with its number. One over the limit is skipped, as None."""
    most_bytes = MAX_EVENT_BYTES + len(b"\r\n")
    read_line = partial(as_file(chunks).readline, most_bytes)
    for number, line in enumerate(iter(read_line, b""), 1):
        text = line.rstrip(b"\r\n")
        if len(text) > MAX_EVENT_BYTES:
            yield number, None
            while line and not line.endswith(b"\n"):
                line = read_line()
        elif text and not text.isspace():
            yield number, text
