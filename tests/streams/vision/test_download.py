"""The URL guards, against servers that these tests start on loopback."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from geotag_core.errors import BadSetting
from streams.vision.fetch import Fetcher
from streams.vision.limits import Limits, UnusableImage


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        url = urlsplit(self.path)
        name = url.path.rpartition("/")[2]
        self.send_response({"go": 302, "loop": 302, "absent": 404}.get(name, 200))
        if name in ("go", "loop"):
            self.send_header("Location", parse_qs(url.query).get("to", ["loop"])[0])
        if name == "declared":
            self.send_header("Content-Length", str(2**30))
        if name == "cut":
            self.send_header("Content-Length", "100")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b"pixels")
            while name in ("drip", "flood") and not self.server.stopping.wait(0.02):
                self.wfile.write(bytes(1 if name == "drip" else 2**19))

    def log_message(self, *args):
        pass


def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.stopping = [], threading.Event()
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.stopping.set()
        server.shutdown()


allowed = pytest.fixture(serve, name="allowed")
other = pytest.fixture(serve, name="other")


def fetch(server, url, **limits):
    limits = Limits(**{"max_mib": 1, "timeout_s": 60} | limits)
    return Fetcher(None, [f"http://{server.host}/photos"], limits).fetch(url)


@pytest.mark.parametrize(
    ("path", "asked"),
    [
        ("/photos/a.jpg?signature=x", ["/photos/a.jpg?signature=x"]),
        ("/photos/été 2024/a..b.jpg", ["/photos/%C3%A9t%C3%A9%202024/a..b.jpg"]),
        ("/photos/go?to=b.jpg", ["/photos/go?to=b.jpg", "/photos/b.jpg"]),
    ],
)
def test_a_url_under_the_prefix_is_fetched(allowed, path, asked):
    assert fetch(allowed, f"http://{allowed.host}{path}") == b"pixels"
    assert allowed.asked == asked


def test_a_signed_query_is_sent_as_written(allowed):
    path = "/photos/a%3Ab%7E.jpg?credential=key%2F2024%2Fs3&signature=a%2Bb%3D"
    fetch(allowed, f"http://{allowed.host}{path}")
    assert allowed.asked == [path]


@pytest.mark.parametrize(
    "url",
    [
        "http://{other}/photos/a.jpg",
        "https://{allowed}/photos/a.jpg",
        "ftp://{allowed}/photos/a.jpg",
        "http://{allowed}@{other}/photos/a.jpg",
        "http://{other}\\@{allowed}/photos/a.jpg",
        "http://user:secret@{allowed}/photos/a.jpg",
        "http://{allowed}/photos-private/a.jpg",
        "http://{allowed}/private?/photos/",
        "http://{allowed}/photos/../private/a.jpg",
        "http://{allowed}/photos/%2e%2E/private/a.jpg",
        "http://{allowed}/photos/..%2fprivate/a.jpg",
        "http://{allowed}/photos/..%5Cprivate/a.jpg",
        "http://{allowed}/photos/..\\private/a.jpg",
        "http://{allowed}/photos/%252e%252e/private/a.jpg",
        "http://{allowed}/photos/..;/private/a.jpg",
        "http://{allowed}/photos%2Fa.jpg",
        "http://{allowed}/photos/a%00.jpg",
        "http://{allowed}:x/photos/a.jpg",
        "http://[/photos/a.jpg",
        "photos/a.jpg",
    ],
)
def test_any_other_url_is_refused_before_a_request(allowed, other, url):
    with pytest.raises(UnusableImage) as refusal:
        fetch(allowed, url.format(allowed=allowed.host, other=other.host))
    assert allowed.asked == other.asked == []
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "target", ["http://{}/photos/a.jpg", "//{}/photos/a.jpg", "/private/a.jpg", "../a.jpg"]
)
def test_a_redirect_out_of_the_prefix_is_not_followed(allowed, other, target):
    with pytest.raises(UnusableImage, match="redirects outside"):
        fetch(allowed, f"http://{allowed.host}/photos/go?to={target.format(other.host)}")
    assert (len(allowed.asked), other.asked) == (1, [])


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("absent", "HTTP 404"),
        ("loop", "more than 3 times"),
        ("declared", "limit of 1 MiB"),
        ("flood", "limit of 1 MiB"),
        ("cut", "download failed"),
    ],
)
def test_a_bad_reply_names_its_fault(allowed, name, why):
    with pytest.raises(UnusableImage, match=why):
        fetch(allowed, f"http://{allowed.host}/photos/{name}")


def test_the_time_limit_covers_a_reply_that_never_stops_trickling(allowed):
    with pytest.raises(UnusableImage, match=r"limit of 0\.3 s"):
        fetch(allowed, f"http://{allowed.host}/photos/drip", timeout_s=0.3)


@pytest.mark.parametrize(
    "prefix", ["", "{}/a", "http://", "ftp://{}/", "http://u:p@{}/", "http://{}/?a"]
)
def test_a_malformed_prefix_is_a_bad_setting(allowed, prefix):
    with pytest.raises(BadSetting, match="--image-url-prefix"):
        Fetcher(None, [prefix.format(allowed.host)], Limits())
