"""Vocabulary files and the landmark filter's word lists."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from geotag_core.errors import BadSetting, GeotagError
from geotag_core.vision.vocabulary import Vocabulary

FORMAT = 1
_BUILT_IN = Path(__file__).with_name("vocabulary.npz")
_MAX_UNPACKED_BYTES = 64 << 20  # twice what the largest tree needs


def read_vocabulary(path: Path | None = None) -> Vocabulary:
    """Read a file that `write_vocabulary` wrote, by default the one in the package."""
    path = path or _BUILT_IN
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to over 64 MiB")
        with np.load(path, allow_pickle=False) as arrays:
            if (version := int(arrays["format"])) != FORMAT:
                raise BadSetting(
                    f"the vocabulary {path} has format {version}, and this release reads {FORMAT}"
                )
            return Vocabulary([arrays[f"level{n}"] for n in range(len(arrays) - 1)])
    except BadSetting:
        raise
    except OSError as error:
        raise BadSetting(f"cannot read the vocabulary {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise BadSetting(f"{path} is not a file from `geotag vocab train`: {error}") from None


def write_vocabulary(vocabulary: Vocabulary, path: Path) -> None:
    """Replace `path` in one step, so that a failure leaves an earlier vocabulary there intact."""
    levels = {f"level{n}": level for n, level in enumerate(vocabulary.levels)}
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, format=FORMAT, **levels)
        partial.replace(path)
    except OSError as error:
        raise GeotagError(f"cannot write {path}: {error.strerror}") from None


def read_stop_words(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadSetting(f"cannot read the landmark filter {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadSetting(f"the landmark filter {path} is not UTF-8 text") from None
    return [line for line in text.splitlines() if line.strip()]
