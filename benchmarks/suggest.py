"""`/v1/suggest` on `geotag serve`, as one client that keeps its connection open sees it."""

import time
from contextlib import closing
from http.client import HTTPConnection

import msgspec

from benchmarks.bench import Bench, Figures, percentiles_ms
from benchmarks.product import Product
from benchmarks.workloads import Event
from deploy.local import free_port
from geotag_core.errors import GeotagError


def suggest(bench: Bench) -> Figures:
    """Photos from all along the stream, without their tags, against the whole of it."""
    stride = max(1, bench.stream.photos // bench.requests)
    queries = [
        event | {"id": "query", "tags": [], "deleted": False}
        for position, event in enumerate(bench.stream.events())
        if position % stride == 0
    ][: bench.requests]
    for ranker in bench.rankers:
        bench.start_up_s(ranker)
    port = free_port()
    with (
        Product("serve", bench.stream.path, "--port", port) as server,
        closing(HTTPConnection("127.0.0.1", port, timeout=120)) as link,
    ):
        ready_s = server.wait(lambda: _ready(link))
        return {
            ranker: {
                "photos": bench.stream.photos,
                "ready_s": round(ready_s, 2),
                "requests": len(queries),
                "latency_ms": percentiles_ms([_ask(link, query, ranker) for query in queries]),
            }
            for ranker in bench.rankers
        }


def _ready(link: HTTPConnection) -> bool:
    try:
        link.request("GET", "/readyz")
        with link.getresponse() as reply:
            reply.read()
            return reply.status == 200
    except OSError:
        link.close()
        return False


def _ask(link: HTTPConnection, query: Event, ranker: str) -> float:
    body = msgspec.json.encode(query)
    start = time.perf_counter()
    link.request("POST", f"/v1/suggest?ranker={ranker}", body, {"Content-Type": "application/json"})
    reply = link.getresponse()
    answer = reply.read()
    if reply.status != 200:
        raise GeotagError(f"/v1/suggest answered {reply.status}: {answer.decode()}")
    return time.perf_counter() - start
