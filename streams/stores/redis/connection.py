"""The link to one Redis server or a cluster: key names, the format version, and errors."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import resources
from typing import Any
from urllib.parse import urlsplit

import hiredis
import redis
from redis.backoff import NoBackoff
from redis.exceptions import RedisClusterException, RedisError
from redis.retry import Retry

from geotag_core.errors import BadSetting, GeotagError
from streams.stores.base import StoreUnavailable

FORMAT = 1
CLUSTER_SHARDS = 64
"""Records and tables split this many ways on a cluster. A namespace keeps its first number."""

_NAMESPACE = re.compile(r"[A-Za-z0-9._-]{1,200}")

Command = Sequence[Any]


def script(name: str, keys: Sequence[str | bytes], arguments: Iterable[Any]) -> Command:
    """A call of one of the scripts in lua/.

    EVAL, since Redis forgets scripts at a restart or failover, and hashing the text is cheap.
    """
    return ("EVAL", _source(name), len(keys), *keys, *arguments)


@cache
def _source(name: str) -> bytes:
    lines = (resources.files(__package__) / "lua" / f"{name}.lua").read_bytes().splitlines()
    return b"\n".join(b"" if line.startswith(b"--") else line.strip() for line in lines)


class _Packer:
    """redis-py's own packer visits every argument in Python twice, and a batch has thousands."""

    def pack(self, name: str, *arguments: Any) -> list[bytes]:
        command: Any = (*name.split(), *arguments)
        return [hiredis.pack_command(command)]


class Connection:
    def __init__(self, url: str, namespace: str) -> None:
        if not _NAMESPACE.fullmatch(namespace):
            raise BadSetting(
                f"the namespace {namespace!r} must be 1 to 200 letters, digits, '.', '_' or '-'"
            )
        self.namespace = namespace
        self.meta = f"{namespace}:meta"
        # A URL's query may override the timeouts. Callers retry whole batches; redis-py must not.
        options: dict[str, Any] = {"socket_timeout": 10, "socket_connect_timeout": 5, "protocol": 2}
        try:
            parts = urlsplit(url)
            self.address = parts.netloc.rpartition("@")[2] or parts.path
            self._client: Any = redis.Redis.from_url(
                url, retry=Retry(NoBackoff(), 0), command_packer=_Packer(), **options
            )
        except ValueError:
            raise BadSetting(
                "the Redis URL must look like redis://host:port or rediss://"
            ) from None
        with self._explained():
            clustered = self._client.info("cluster").get("cluster_enabled")
            if clustered:
                self._client.close()
                self._client = redis.RedisCluster.from_url(url, **options)
        found, shards = self.one("HMGET", self.meta, "format", "shards")
        if found is not None and found != b"%d" % FORMAT:
            raise GeotagError(
                f"the namespace {namespace!r} in Redis at {self.address} has format "
                f"{found.decode(errors='replace')!r}, and this release reads format {FORMAT}; "
                "use the release that wrote it, or a later one"
            )
        self.shards = int(shards) if shards else CLUSTER_SHARDS if clustered else 1

    def key(self, group: str, name: str) -> str:
        """The keys of one group share a cluster slot, so that a script may use them together."""
        return f"{self.namespace}:{{{group}}}:{name}"

    def format_marks(self) -> list[Command]:
        """Commands that go ahead of every write, so that no data is ever without its format."""
        marks = (("format", FORMAT), ("shards", self.shards))
        return [("HSETNX", self.meta, field, value) for field, value in marks]

    def one(self, *command: Any) -> Any:
        with self._explained():
            return self._client.execute_command(*command)

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """Send commands in one round trip. Only those on the same slot keep their order."""
        if len(commands) < 2:
            return [self.one(*command) for command in commands]
        with self._explained():
            pipeline = self._client.pipeline(transaction=False)
            for command in commands:
                pipeline.execute_command(*command)
            replies: list[Any] = pipeline.execute(raise_on_error=False)
            for reply in replies:
                if isinstance(reply, Exception):
                    raise reply  # redis-py's own message would quote the command, content and all
            return replies

    def hash_fields(self, keys: Sequence[str], fields: Sequence[str | bytes]) -> list[bytes | None]:
        """The value of `fields[i]` in the hash `keys[i]`, with one command for each hash."""
        wanted = defaultdict(list)
        for key, field in zip(keys, fields, strict=True):
            wanted[key].append(field)
        replies = self.run([("HMGET", key, *names) for key, names in wanted.items()])
        values = dict(zip(wanted, map(iter, replies), strict=True))
        return [next(values[key]) for key in keys]

    def scan(self, kind: str, *arguments: str, **options: Any) -> Iterator[Any]:
        """Iterate `scan`, `hscan` or `zscan`."""
        with self._explained():
            yield from getattr(self._client, f"{kind}_iter")(*arguments, count=1000, **options)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (RedisError, RedisClusterException, OSError) as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise StoreUnavailable(f"cannot use Redis at {self.address}: {cause}") from error
