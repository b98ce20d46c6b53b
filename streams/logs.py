"""Logs as one JSON object a line on stderr, with secrets masked: ours, and our libraries'."""

import logging
import re
import sys
import time
from collections.abc import Iterable
from typing import Any

import structlog
from structlog.typing import EventDict

_URL_PASSWORD = re.compile(r"(?<=://)([^\s:/@]*):\S*@|(?<=[?&])(\w*password)=[^\s&]+")
_REPEAT_AFTER_S = 10
_secrets: set[str] = set()


def mask(text: str) -> str:
    """Hide passwords in URLs, and the secrets that `configure` was given."""
    for secret in _secrets:
        text = text.replace(secret, "***")
    return _URL_PASSWORD.sub(lambda m: f"{m[2]}=***" if m[2] else f"{m[1]}:***@", text)


def _masked(_logger: Any, _level: str, event: EventDict) -> EventDict:
    def masked(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [masked(member) for member in value]
        return value if isinstance(value, int | float | None) else mask(str(value))

    return {name: masked(value) for name, value in event.items()}


class _Unrepeated(logging.Filter):
    """During an outage the Kafka client says the same thing several times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._said_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka") or record.levelno < logging.WARNING:
            return True
        if record.funcName == "bootstrap":
            return False  # `KafkaUnavailable` will say it
        line, now = (record.pathname, record.lineno), time.monotonic()
        if line in self._said_at and now - self._said_at[line] < _REPEAT_AFTER_S:
            return False
        self._said_at[line] = now
        return True


def configure(level: str = "info", secrets: Iterable[str | None] = ()) -> None:
    _secrets.update(filter(None, secrets))
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.processors.format_exc_info,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*stamps, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(sys.stderr)
    last: list[structlog.typing.Processor] = [
        formatter.remove_processors_meta,
        _masked,
        structlog.processors.JSONRenderer(),
    ]
    handler.setFormatter(formatter(foreign_pre_chain=stamps, processors=last))
    handler.addFilter(_Unrepeated())
    # Libraries stay at warnings whatever the level: aiokafka's debug log prints SASL exchanges.
    ours = logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(handlers=[handler], level=max(ours, logging.WARNING), force=True)
    logging.getLogger("streams").setLevel(ours)
    logging.captureWarnings(True)
