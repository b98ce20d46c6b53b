"""Marks stored words with the vocabulary and feature format that made them."""

from geotag_core.errors import GeotagError
from geotag_core.vision.vocabulary import Vocabulary

# Raise this with any change to how features or words are computed or packed.
FEATURE_FORMAT = 1


class VocabularyMismatch(GeotagError):
    def __init__(self, stored: str, ours: str) -> None:
        super().__init__(
            f"the stored images were indexed with vocabulary {stored}, but this one is {ours}. "
            "Give every process the same --vocabulary, or re-index with the new one: "
            "`geotag rebuild` into an emptied Redis, or `geotag load` or `geotag reprocess` into a "
            "new namespace, each with the image flags"
        )


def stamp_of(vocabulary: Vocabulary) -> str:
    return f"{vocabulary.id}/{FEATURE_FORMAT}"


def stamped(stamp: str, words: bytes) -> bytes:
    return stamp.encode() + b"\n" + words


def unstamped(stamp: str, blob: bytes) -> bytes:
    """Raises `VocabularyMismatch` for words that were made in another way."""
    stored, _, words = blob.partition(b"\n")
    if stored != stamp.encode():
        raise VocabularyMismatch(stored[:40].decode(errors="replace"), stamp)
    return words
