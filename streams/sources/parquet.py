"""Parquet, a batch of rows at a time."""

from collections.abc import Callable
from typing import IO, Any

import pyarrow
from pyarrow import parquet

from streams.sources.columns import flatten, plain
from streams.sources.items import Row, Rows
from streams.sources.opening import Damaged

_BATCH_ROWS = 1024


def read_parquet(file: IO[bytes], check_names: Callable[[list[str]], None]) -> Rows:
    number = 0
    try:
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        schema = pyarrow.schema(map(_in_microseconds, filter(_is_wanted, table.schema_arrow)))
        if not any(pyarrow.types.is_struct(column.type) for column in schema):
            check_names(schema.names)
        for batch in table.iter_batches(_BATCH_ROWS, columns=schema.names, use_threads=False):
            for record in batch.cast(schema, safe=False).to_pylist():
                number += 1
                yield Row(f"row {number}", flatten(record))
    except (pyarrow.ArrowException, OSError, OverflowError, ValueError) as error:
        raise Damaged(f"the Parquet file cannot be read: {error}") from None


def _is_wanted(column: Any) -> bool:
    """Bytes are usually whole images, which would fill the memory for nothing."""
    members = list(column.type) if pyarrow.types.is_struct(column.type) else [column]
    binary = any(each.type in (pyarrow.binary(), pyarrow.large_binary()) for each in members)
    return not binary or plain(column.name) in ("geometry", "geom")


def _in_microseconds(column: Any) -> Any:
    """Python's datetime holds no nanoseconds."""
    if pyarrow.types.is_timestamp(column.type):
        return column.with_type(pyarrow.timestamp("us", column.type.tz))
    return column
