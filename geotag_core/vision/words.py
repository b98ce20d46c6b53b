"""A photo's visual words, and the shortlist of the photos that share most of them.

A word is shared only if the two features' Hamming signatures are close as well, and if it turns by
about the same angle as the photo's other shared words (Jégou, Douze and Schmid, ECCV 2008).
"""

from hashlib import shake_128
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geotag_core.arrays import Floats, Ints, compiled
from geotag_core.vision.features import Features, directions
from geotag_core.vision.vocabulary import DIMENSIONS, Vocabulary

Keys = NDArray[np.uint32]
Signatures = NDArray[np.uint64]

_TURN_BITS = 5
_TURNS = 1 << _TURN_BITS
_MAX_HAMMING = 22
_WEIGHTS = np.exp(-((np.arange(_MAX_HAMMING + 1) / 14) ** 2))


def _projection() -> NDArray[np.float32]:
    """64 orthogonal directions: Hadamard rows with fixed random signs. Stored words rest on it."""
    signs = np.frombuffer(shake_128(b"signature").digest(DIMENSIONS), np.uint8)
    parity = np.bitwise_count(np.arange(DIMENSIONS)[:, None] & np.arange(64)) + signs[:, None] % 2
    return np.where(parity % 2, -1, 1).astype(np.float32)


_PROJECTION = _projection()


class Words(NamedTuple):
    keys: Keys
    """For each feature, its word and then 5 bits for its direction."""
    signatures: Signatures
    """On which side of 64 planes through the word's centroid the feature lies."""

    def pack(self) -> bytes:
        return self.signatures.astype("<u8").tobytes() + self.keys.astype("<u4").tobytes()

    @classmethod
    def unpack(cls, data: bytes) -> "Words":
        count = len(data) // 12
        return cls(np.frombuffer(data, "<u4", count, 8 * count), np.frombuffer(data, "<u8", count))


def words_of(features: Features, vocabulary: Vocabulary) -> Words:
    words = vocabulary.quantise(features.descriptors)
    residuals = features.descriptors.astype(np.float32) - vocabulary.centroids(words)
    signatures = np.packbits(residuals @ _PROJECTION > 0, axis=1).view("<u8")[:, 0]
    keys = words << _TURN_BITS | directions(features.frames, _TURNS)
    return Words(keys.astype(np.uint32), signatures)


@compiled
def _bits(value: np.uint64) -> int:
    count = 0
    while value:  # LLVM makes one instruction of this loop
        value &= value - np.uint64(1)
        count += 1
    return count


@compiled
def _scan(
    starts: NDArray[np.uint16],
    my_keys: Keys,
    my_signatures: Signatures,
    keys: Keys,
    signatures: Signatures,
    lengths: Ints,
    rows: Ints,
    shared: Ints,
    scores: Floats,
) -> None:
    hits = np.empty(keys.shape[1], np.int64)
    used_by = np.full(len(my_keys), -1)
    counts, weights = np.zeros(_TURNS, np.int64), np.zeros(_TURNS, np.float64)
    for photo in range(len(rows)):
        row, found = rows[photo], 0
        for theirs in range(lengths[row]):  # no branch here: most words miss, unpredictably
            word = keys[row, theirs] >> _TURN_BITS
            hits[found] = theirs
            found += starts[word] != starts[word + 1]
        for hit in range(found):
            key, signature = keys[row, hits[hit]], signatures[row, hits[hit]]
            word, best, least = key >> _TURN_BITS, -1, _MAX_HAMMING + 1
            start, stop = np.int64(starts[word]), np.int64(starts[word + 1])
            for mine in range(start, stop):
                distance = _bits(signature ^ my_signatures[mine])
                # A feature pairs off once, or a row of windows would outvote everything else.
                if distance < least and used_by[mine] != photo:
                    best, least = mine, distance
            if best >= 0:
                used_by[best] = photo
                turn = (np.int64(key) - np.int64(my_keys[best])) & (_TURNS - 1)
                counts[turn] += 1
                weights[turn] += _WEIGHTS[least] / np.sqrt(stop - start)
        for turn in range(_TURNS):
            score = weights[turn] + 0.75 * (weights[turn - 1] + weights[(turn + 1) % _TURNS])
            if score > scores[photo]:
                scores[photo] = score
                shared[photo] = counts[turn] + counts[turn - 1] + counts[(turn + 1) % _TURNS]
        for turn in range(_TURNS):
            counts[turn], weights[turn] = 0, 0.0


def compare(
    query: Words, table: Words, lengths: Ints, rows: Ints, vocabulary_words: int
) -> tuple[Ints, Floats]:
    """For each of the table's `rows`, the words shared with the query, and their weighted sum.

    The table has one photo a row, of which `lengths[row]` columns are filled.
    """
    order = np.argsort(query.keys, kind="stable")
    keys = query.keys[order]
    starts = np.zeros(vocabulary_words + 1, np.uint16)
    starts[1:] = np.bincount(keys >> _TURN_BITS, minlength=vocabulary_words).cumsum()
    shared, scores = np.zeros(len(rows), np.int64), np.zeros(len(rows))
    _scan(starts, keys, query.signatures[order], *table, lengths, rows, shared, scores)
    return shared, scores
