"""A photo's visual words, each with a Hamming signature (Jégou, Douze and Schmid, ECCV 2008)."""

from hashlib import shake_128
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geotag_core.arrays import Ints
from geotag_core.vision.features import Features, Points, as_xy, directions
from geotag_core.vision.vocabulary import DIMENSIONS, Vocabulary

TURNS = 32
WORD_SHIFT = 11
_SIZE_SHIFT = 5
_SIZES_AN_OCTAVE = 6
_PLACE_PX = 8
_STORED_TYPES = ("<u8", "<u4", "<u2")


def _projection() -> NDArray[np.float32]:
    """64 orthogonal directions: Hadamard rows with fixed random signs. Stored words rest on it."""
    signs = np.frombuffer(shake_128(b"signature").digest(DIMENSIONS), np.uint8)
    parity = np.bitwise_count(np.arange(DIMENSIONS)[:, None] & np.arange(64)) + signs[:, None] % 2
    return np.where(parity % 2, -1, 1).astype(np.float32)


_PROJECTION = _projection()


class Words(NamedTuple):
    """14 bytes a feature. The arrays have one shape: a list of features, or rows of them."""

    signatures: NDArray[np.uint64]
    """On which side of 64 planes through its word's centroid the feature lies."""
    keys: NDArray[np.uint32]
    """From the top: the word, 6 bits of size and 5 bits of direction."""
    places: NDArray[np.uint16]
    """A byte each for y and x."""

    @classmethod
    def empty(cls, *shape: int) -> "Words":
        return cls._make(np.empty(shape, kind) for kind in _STORED_TYPES)

    def take(self, *index: Ints | slice | int) -> "Words":
        return Words(self.signatures[index], self.keys[index], self.places[index])

    def points(self) -> Points:
        xy = self.places.astype("<u2").view(np.uint8).astype(np.float32) * _PLACE_PX
        return xy.view(np.complex64)

    def octaves(self) -> NDArray[np.float32]:
        """log₂ of each feature's size."""
        return ((self.keys >> _SIZE_SHIFT & 63) / _SIZES_AN_OCTAVE).astype(np.float32)

    def pack(self) -> bytes:
        return b"".join(
            np.asarray(c, k).tobytes() for c, k in zip(self, _STORED_TYPES, strict=True)
        )

    @classmethod
    def unpack(cls, data: bytes) -> "Words":
        count = len(data) // 14
        return cls._make(
            np.frombuffer(data, kind, count, before * count)
            for kind, before in zip(_STORED_TYPES, (0, 8, 12), strict=True)
        )


def words_of(features: Features, vocabulary: Vocabulary, choices: int = 1) -> Words:
    """A column for each feature, and a row for each of its nearest words."""
    words = vocabulary.quantise(features.descriptors, choices).T
    residuals = features.descriptors.astype(np.float32) - vocabulary.centroids(words)
    sizes = np.rint(np.log2(np.abs(features.frames)) * _SIZES_AN_OCTAVE).clip(0, 63).astype(int)
    keys = words << WORD_SHIFT | sizes << _SIZE_SHIFT | directions(features.frames, TURNS)
    places = np.rint(as_xy(features.points) / _PLACE_PX).astype(np.uint8).view("<u2").ravel()
    return Words(
        signatures=np.packbits(residuals @ _PROJECTION > 0, axis=2).view("<u8")[..., 0],
        keys=keys.astype(np.uint32),
        places=np.tile(places, (len(words), 1)),
    )
