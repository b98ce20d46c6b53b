"""Chooses the few photos worth verifying, by the visual words that they share with the query.

One quick scan rates every candidate. The best 200 are then rated again, counting only the
words that agree on a rough position, scale and rotation, as in Lowe's Hough transform (IJCV 2004).
"""

import math

import numpy as np
from numpy.typing import NDArray

from geotag_core.arrays import Floats, Ints, compiled
from geotag_core.vision.features import MAX_FEATURES
from geotag_core.vision.matching import Matching
from geotag_core.vision.vocabulary import MAX_WORDS
from geotag_core.vision.words import TURNS, WORD_SHIFT, Words

QUERY_CHOICES = 5
"""Words tried for a query's feature, since two views of it often fall in neighbouring ones."""
_MAX_HAMMING = 24
_WEIGHTS = np.exp(-((np.arange(_MAX_HAMMING + 1) / 14) ** 2))
_UPRIGHT_BONUS = 2.0
_FINALISTS = 200
_MAX_PAIRS = 2000  # of one photo; a tiled floor could give a million
_BINS, _BIN_PX, _BIN_OCTAVES = 8, 60, 0.4


@compiled
def _ones(bits: np.uint64) -> int:
    count = 0
    while bits:  # LLVM makes one instruction of this loop
        bits &= bits - np.uint64(1)
        count += 1
    return count


@compiled
def _scan(
    starts: NDArray[np.uint16],
    my_signatures: NDArray[np.uint64],
    my_keys: NDArray[np.uint32],
    signatures: NDArray[np.uint64],
    keys: NDArray[np.uint32],
    lengths: Ints,
    rows: Ints,
    votes: Floats,
    pairs: NDArray[np.int32],
) -> int:
    """Pair the features that have one word and close signatures, and vote for their rotation.

    Fills `pairs`, if it has room, with (photo, mine, theirs, distance, turn). Returns how many.
    """
    hits, filled = np.empty(keys.shape[1], np.int64), 0
    for photo in range(len(rows)):
        row, found = rows[photo], 0
        room = min(filled + _MAX_PAIRS, len(pairs))
        for theirs in range(lengths[row]):  # no branch here: most words miss, unpredictably
            word = keys[row, theirs] >> WORD_SHIFT
            hits[found] = theirs
            found += starts[word] != starts[word + 1]
        for hit in range(found):
            theirs = hits[hit]
            key, signature = np.int64(keys[row, theirs]), signatures[row, theirs]
            start, stop = (
                np.int64(starts[key >> WORD_SHIFT]),
                np.int64(starts[(key >> WORD_SHIFT) + 1]),
            )
            for mine in range(start, stop):
                distance = _ones(signature ^ my_signatures[mine])
                if distance > _MAX_HAMMING:
                    continue
                turn = (key - np.int64(my_keys[mine])) & (TURNS - 1)
                votes[photo, turn] += _WEIGHTS[distance] / (stop - start)
                if filled < room:
                    pair = pairs[filled]
                    pair[0], pair[1], pair[2], pair[3], pair[4] = (
                        photo,
                        mine,
                        theirs,
                        distance,
                        turn,
                    )
                    filled += 1
    return filled


def _pair_up(
    query: Words, table: Words, lengths: Ints, rows: Ints, room: int
) -> tuple[Floats, NDArray[np.int32]]:
    """Each row's votes for every rotation, and up to `room` pairs as `_scan` describes them."""
    order = np.argsort(query.keys, axis=None, kind="stable")
    signatures, keys = query.signatures.ravel()[order], query.keys.ravel()[order]
    per_word = np.bincount(keys >> WORD_SHIFT)
    starts = np.full(MAX_WORDS + 1, len(keys), np.uint16)
    starts[: len(per_word)] = per_word.cumsum() - per_word
    votes, pairs = np.zeros((len(rows), TURNS)), np.empty((room, 5), np.int32)
    filled = _scan(starts, signatures, keys, *table[:2], lengths, rows, votes, pairs)
    pairs[:filled, 1] = order[pairs[:filled, 1]] % query.keys.shape[1]
    votes = votes + np.roll(votes, 1, axis=1) + np.roll(votes, -1, axis=1)
    votes[:, 0] *= _UPRIGHT_BONUS
    return votes, pairs[:filled]


def shortlist(query: Words, table: Words, lengths: Ints, rows: Ints, matching: Matching) -> Ints:
    """Indices into `rows`, best first, and in a tie the earlier one.

    `query` is as `words_of` gives it. `table` has a photo a row, filled up to `lengths[row]`.
    """
    finalists, most = np.arange(len(rows)), max(_FINALISTS, matching.shortlist)
    if len(rows) > most:
        votes, _ = _pair_up(query.take(slice(1)), table, lengths, rows, 0)
        finalists = np.sort(np.argsort(-votes.max(axis=1), kind="stable")[:most])
    votes, pairs = _pair_up(query, table, lengths, rows[finalists], len(finalists) * _MAX_PAIRS)
    turns = votes.argmax(axis=1)
    pairs = pairs[((pairs[:, 4] - turns[pairs[:, 0]] + 1) & (TURNS - 1)) <= 2]
    if not len(pairs):
        return np.zeros(0, np.int64)

    photo, mine, theirs, distance, _ = pairs.T.astype(np.int64)
    weights = _unburst(_WEIGHTS[distance], photo, mine, theirs)
    poses = _poses(query.take(0), mine, table.take(rows[finalists][photo], theirs), turns[photo])
    scores, agreeing = _best_poses(photo, poses, weights, len(finalists))
    distinct = np.unique(photo[agreeing] * MAX_FEATURES + mine[agreeing]) // MAX_FEATURES
    passed = np.flatnonzero(np.bincount(distinct) >= matching.min_words)
    return finalists[passed[np.argsort(-scores[passed], kind="stable")[: matching.shortlist]]]


def _unburst(weights: Floats, photo: Ints, mine: Ints, theirs: Ints) -> Floats:
    """Damp a feature that pairs many times, in a photo or across them (Jégou et al., CVPR 2009).

    Across photos this does the work of idf, measured among the candidates themselves.
    """
    for feature in (mine, theirs):
        group = photo * MAX_FEATURES + feature
        weights = weights * np.sqrt(weights / np.bincount(group, weights)[group])
    damped: Floats = weights / np.sqrt(np.bincount(mine, weights)[mine] + 0.2)
    return damped


def _poses(query: Words, mine: Ints, theirs: Words, turns: Ints) -> Ints:
    """For each pair, the bins of its scale and of where it puts the query's middle."""
    points, zoom = query.points(), theirs.octaves() - query.octaves()[mine]
    rotations = np.exp(1j * math.tau * np.arange(TURNS) / TURNS)
    middle = theirs.points() - (points - points.mean())[mine] * np.exp2(zoom) * rotations[turns]
    pose = np.stack([zoom / _BIN_OCTAVES, middle.real / _BIN_PX, middle.imag / _BIN_PX])
    return np.asarray(np.floor(pose) % _BINS, np.int64)


def _best_poses(
    photo: Ints, poses: Ints, weights: Floats, photos: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each photo's heaviest block of 2 by 2 by 2 bins: its weight, and which pairs are in it."""
    shape = (_BINS, _BINS, _BINS, photos)
    bins = np.ravel_multi_index((*poses, photo), shape)
    totals = np.bincount(bins, weights, math.prod(shape)).astype(np.float32).reshape(shape)
    for axis in range(3):
        totals += np.roll(totals, -1, axis)
    blocks = totals.reshape(-1, photos)
    corners = np.array(np.unravel_index(blocks.argmax(axis=0), shape[:3]))
    return blocks.max(axis=0).astype(np.float64), ((poses - corners[:, photo]) % _BINS < 2).all(0)
