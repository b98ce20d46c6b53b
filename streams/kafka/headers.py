"""The tracing headers that pass from a photo to its annotation or dead letter."""

from streams.kafka.publisher import Headers

TRACING = frozenset(
    {
        *("traceparent", "tracestate", "baggage"),  # W3C
        *("b3", "x-b3-traceid", "x-b3-spanid", "x-b3-parentspanid", "x-b3-sampled", "x-b3-flags"),
        *("uber-trace-id", "x-request-id", "correlation-id", "x-correlation-id"),
    }
)
# The longest that the W3C formats ask to be passed on: 8,192 bytes of baggage.
_LONGEST_BYTES = 8192


def tracing(headers: Headers) -> Headers:
    """Other headers stay behind: they describe the photo event, and may hold credentials."""
    kept = {
        name.lower(): (name, value)
        for name, value in headers
        if name.lower() in TRACING and len(value or b"") <= _LONGEST_BYTES
    }
    return list(kept.values())
