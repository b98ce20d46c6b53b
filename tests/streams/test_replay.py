"""`geotag replay` and `geotag stats`, as a shell would run them."""

import json
import math
import sys

import pytest

from deploy.local import free_port
from streams.cli.main import COMMANDS, main
from tests.indexing import photo, random_feed


@pytest.fixture
def geotag(monkeypatch, capfd):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["geotag", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capfd.readouterr()

    return run


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="feed.jsonl"):
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def test_cutting_a_file_short_changes_no_earlier_line(geotag, saved):
    feed = random_feed(1, 700, ids=300)
    _, whole, _ = geotag("replay", saved(*feed))
    _, part, _ = geotag("replay", saved(*feed[:530]))
    assert [json.loads(line)["id"] for line in whole.splitlines()] == [e["id"] for e in feed]
    assert part.splitlines() == whole.splitlines()[:530]


def test_bad_records_are_reported_and_set_the_exit_code(geotag, saved):
    feed = saved(photo("a", "x"), "{broken", photo("b", lat=95), photo("c"))
    code, out, err = geotag("replay", feed, "--ranker", "tf")
    assert (code, len(out.splitlines())) == (0, 2)
    assert "line 2" in err
    assert "line 3" in err
    assert "swapped" in err
    assert geotag("replay", feed, "--ranker", "tf", "--strict")[0] == 1
    assert geotag("replay", saved("{broken"), "--ranker", "tf")[0] == 2
    assert geotag("replay", "no-such-file")[0] == 2


def test_redis_gives_the_same_output_and_is_not_overwritten(geotag, saved, redis_url, namespace):
    feed, shared = saved(*random_feed(2, 100)), ("--redis", redis_url, "--namespace", namespace)
    assert geotag("replay", feed, *shared)[:2] == geotag("replay", feed)[:2]
    code, out, err = geotag("replay", feed, *shared)
    assert (code, out) == (2, "")
    assert "--append" in err
    assert geotag("replay", feed, *shared, "--append")[0] == 0


def test_stats_prints_the_tables(geotag, saved, redis_url, namespace):
    shared = ("--redis", redis_url, "--namespace", namespace)
    bulk = [photo(i, "Café", "tram", user="u") for i in range(2)]
    geotag("replay", saved(*bulk, photo("c", "fog"), photo("d")), "--ranker", "tf", *shared)
    assert json.loads(geotag("stats", *shared)[1]) == {"photos": 3}
    report = json.loads(geotag("stats", "CAFE", *shared)[1])
    assert (report["tag"], report["df"], report["idf"]) == ("Café", 2, math.log(3 / 2))
    assert report["related"] == [{"tag": "tram", "count": 1}]


def test_a_replay_ignores_the_redis_variable(geotag, saved, monkeypatch):
    address = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("GEOTAG_REDIS", f"redis://{address}")
    assert geotag("replay", saved(photo("a")), "--ranker", "tf")[0] == 0
    code, _, err = geotag("stats")
    assert (code, len(err.splitlines())) == (2, 1)
    assert address in err


def test_index_loads_photos_without_printing_them(geotag, saved, monkeypatch):
    known = saved(photo("a", "tower", "Nikon", "fog", "tram"), name="known.jsonl")
    monkeypatch.setenv("GEOTAG_RANKER", "tf")
    stop_list = saved("nikon", "", "FOG", name="stop.txt")
    _, out, _ = geotag("replay", saved(photo("q")), "--index", known, "--stop-list", stop_list)
    assert [tag["tag"] for tag in json.loads(out)["tags"]] == ["tower", "tram"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(geotag, name):
    code, out, _ = geotag(name, "--help")
    assert code == 0
    assert f"geotag {name}" in out
