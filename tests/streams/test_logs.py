import json
import subprocess
import sys

import pytest

from streams.logs import mask

_PROGRAM = r"""
import logging, structlog
from streams import logs
logs.configure("info", ['pa"ss\\wörd'])
structlog.get_logger("streams.test").info("hello", given=['pa"ss\\wörd'], count=3)
try:
    raise OSError('redis://:other@host refused pa"ss\\wörd')
except OSError:
    logging.getLogger("library").exception("two\nlines")
for _ in range(50):
    logging.getLogger("aiokafka").error("again")
"""


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("at rediss://app:p@ss/w@host:1/0 now", "at rediss://app:***@host:1/0 now"),
        ("redis://host?db=1&password=abc&x=1", "redis://host?db=1&password=***&x=1"),
        ("redis://host:6379 and ann@example.org", "redis://host:6379 and ann@example.org"),
    ],
)
def test_passwords_in_urls_are_masked(text, masked):
    assert mask(text) == masked


def test_every_line_is_json_without_secrets_or_repeats():
    done = subprocess.run([sys.executable, "-c", _PROGRAM], capture_output=True, check=True)

    ours, theirs, repeated = map(json.loads, done.stderr.splitlines())
    assert (ours["event"], ours["given"], ours["count"]) == ("hello", ["***"], 3)
    assert theirs["exception"].endswith("OSError: redis://:***@host refused ***")
    assert repeated["event"] == "again"
