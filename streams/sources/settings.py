"""What a person can say about a source, where the file itself does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


class TagSeparator(StrEnum):
    COMMA = "comma"
    SEMICOLON = "semicolon"
    PIPE = "pipe"
    SPACE = "space"


@dataclass(frozen=True)
class ReadSettings:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Event field to column name or dotted path. An empty name leaves the field out."""
    date_order: DateOrder | None = None
    tag_separator: TagSeparator | None = None
    encoding: str | None = None
    number_rows: bool = False
    user: str | None = None
    sort: bool = False
    beside: str | None = None
    """The source that this one is indexed for. Ids made from paths are kept apart from its."""
