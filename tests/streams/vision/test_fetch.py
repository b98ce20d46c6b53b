import os

import pytest

from geotag_core.errors import BadSetting
from streams.vision.fetch import Fetcher
from streams.vision.limits import Limits, UnusableImage


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "images"
    (folder / "été 2024").mkdir(parents=True)
    (folder / "été 2024" / "a.jpg").write_bytes(b"inside")
    (tmp_path / "images-private").mkdir()
    (tmp_path / "images-private" / "b.jpg").write_bytes(b"outside")
    (folder / "link-in.jpg").symlink_to("été 2024/a.jpg")
    (folder / "link-out.jpg").symlink_to("../images-private/b.jpg")
    (folder / "folder-out").symlink_to("../images-private")
    (folder / "loop.jpg").symlink_to("loop.jpg")
    os.mkfifo(folder / "pipe.jpg")
    return folder


@pytest.mark.parametrize(
    "image", ["été 2024/a.jpg", "./été 2024/../été 2024/a.jpg", "link-in.jpg", "{}/été 2024/a.jpg"]
)
def test_a_path_that_ends_inside_the_folder_is_read(folder, image):
    assert Fetcher(folder, (), Limits()).fetch(image.format(folder)) == b"inside"


def test_the_folder_itself_may_be_a_link(folder, tmp_path):
    (tmp_path / "current").symlink_to(folder)
    assert Fetcher(tmp_path / "current", (), Limits()).fetch("link-in.jpg") == b"inside"


@pytest.mark.parametrize(
    ("image", "why"),
    [
        ("../images-private/b.jpg", "outside the image folder"),
        ("../images-private/absent.jpg", "outside the image folder"),
        ("{}-private/b.jpg", "outside the image folder"),
        ("link-out.jpg", "outside the image folder"),
        ("folder-out/b.jpg", "outside the image folder"),
        ("loop.jpg/../link-out.jpg", "cannot be read|outside the image folder"),
        ("file://{}-private/b.jpg", "no --image-url-prefix"),
        ("loop.jpg", "cannot be read"),
        ("pipe.jpg", "not a regular file"),
        ("été 2024", "not a regular file"),
        ("absent.jpg", "No such file"),
        ("a\0.jpg", "not a valid file name"),
        ("x" * 4000, "cannot be read"),
    ],
    ids=lambda value: value[:30],
)
def test_any_other_path_is_refused(folder, image, why):
    with pytest.raises(UnusableImage, match=why):
        Fetcher(folder, (), Limits()).fetch(image.format(folder))


def test_the_byte_limit_is_exact(tmp_path):
    fetcher = Fetcher(tmp_path, (), Limits(max_mib=1))
    (tmp_path / "a").write_bytes(bytes(2**20))
    assert len(fetcher.fetch("a")) == 2**20
    os.truncate(tmp_path / "a", 2**20 + 1)
    with pytest.raises(UnusableImage, match="limit of 1 MiB"):
        fetcher.fetch("a")


def test_a_missing_folder_is_a_bad_setting(tmp_path):
    with pytest.raises(BadSetting, match="not a folder"):
        Fetcher(tmp_path / "absent", (), Limits())
