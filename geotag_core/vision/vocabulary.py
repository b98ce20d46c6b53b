"""The vocabulary tree: hierarchical k-means, after Nistér and Stewénius (CVPR 2006)."""

import math
from collections.abc import Callable, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from geotag_core.arrays import Ints, compiled
from geotag_core.errors import BadSetting

Bytes = NDArray[np.uint8]

DIMENSIONS = 128
MIN_WORDS, MAX_WORDS = 16, 250_000
_MAX_BRANCHES = 64
_ROUNDS = 12
_AT_ONCE = 8192


@compiled
def _distances(
    descriptors: Bytes, nodes: Ints, children: Bytes, squares: NDArray[np.int32]
) -> None:
    """From each descriptor to the children of its nodes. In integers, so all machines agree."""
    for i in range(len(nodes)):
        descriptor = descriptors[i]
        for j in range(nodes.shape[1]):
            centroids = children[nodes[i, j]]
            for branch in range(len(centroids)):
                centroid, total = centroids[branch], np.int32(0)
                for d in range(DIMENSIONS):
                    gap = np.int32(descriptor[d]) - np.int32(centroid[d])
                    total = np.int32(total + gap * gap)
                squares[i, j, branch] = total


def _descend(descriptors: Bytes, nodes: Ints, children: Bytes, keep: int = 1) -> Ints:
    """The `keep` nearest among the children of each descriptor's row of nodes, nearest first."""
    branches = children.shape[1]
    below = np.empty((len(nodes), min(keep, nodes.shape[1] * branches)), np.int64)
    for start in range(0, len(nodes), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        squares = np.empty((*nodes[part].shape, branches), np.int32)
        _distances(descriptors[part], nodes[part], children, squares)
        rows, flat = np.arange(len(squares)), squares.reshape(len(squares), -1)
        for rank in range(below.shape[1]):
            best = flat.argmin(axis=1)
            below[part, rank] = nodes[part][rows, best // branches] * branches + best % branches
            flat[rows, best] = np.iinfo(np.int32).max
    return below


class Vocabulary:
    """A complete tree. Each level is an array of centroids: (nodes above, branches, 128)."""

    def __init__(self, levels: Sequence[Bytes]) -> None:
        self.words = 1
        for level in levels:
            if level.dtype != np.uint8 or level.ndim != 3:
                raise ValueError("a level must be a three-dimensional array of bytes")
            if level.shape[::2] != (self.words, DIMENSIONS):
                raise ValueError("the levels do not form a tree")
            self.words *= level.shape[1]
        if not 2 <= self.words <= MAX_WORDS:
            raise ValueError(f"it has {self.words:,} words; the limit is {MAX_WORDS:,}")
        self.levels = [np.array(level, order="C") for level in levels]
        content = b"".join(b"%d:" % level.shape[1] + level.tobytes() for level in self.levels)
        self.id = blake2b(content, digest_size=8).hexdigest()

    def quantise(self, descriptors: Bytes, choices: int = 1) -> Ints:
        """A row for each descriptor: its nearest words, by a beam search `choices` wide."""
        nodes = np.zeros((len(descriptors), 1), np.int64)
        for level in self.levels:
            nodes = _descend(descriptors, nodes, level, choices)
        return nodes

    def centroids(self, words: Ints) -> Bytes:
        return self.levels[-1].reshape(-1, DIMENSIONS)[words]


def tree_shape(words: int) -> list[int]:
    """Branches at each level of the shallowest even tree with at most this many leaves."""
    if not MIN_WORDS <= words <= MAX_WORDS:
        raise BadSetting(f"words must be between {MIN_WORDS} and {MAX_WORDS:,}, not {words:,}")
    shape: list[int] = []
    for remaining in range(math.ceil(math.log(words, _MAX_BRANCHES) - 1e-9), 0, -1):
        shape.append(int((words // math.prod(shape)) ** (1 / remaining) + 1e-9))
    return shape


def training_steps(words: int) -> int:
    """How many times `fit_vocabulary` reports progress."""
    return len(tree_shape(words)) * _ROUNDS


def fit_vocabulary(
    descriptors: Bytes, words: int, advance: Callable[[int], None] = lambda steps: None
) -> Vocabulary:
    """Lloyd's algorithm, on all the nodes of a level at once. Deterministic."""
    from scipy.sparse import csr_array

    rng, rows = np.random.default_rng(0), np.arange(len(descriptors))
    nodes, parents, levels = np.zeros(len(descriptors), np.int64), descriptors[:1], []
    for branches in tree_shape(words):
        # Seeds are a node's own members. Where they run out, copies of the parent fill the level.
        level = np.repeat(parents[:, None], branches, axis=1)
        order = np.lexsort((rng.random(len(nodes)), nodes))
        place = rows - np.searchsorted(nodes[order], nodes[order])
        seeds = order[place < branches]
        level[nodes[seeds], place[place < branches]] = descriptors[seeds]
        parents = level.reshape(-1, DIMENSIONS)
        for _ in range(_ROUNDS):
            below = _descend(descriptors, nodes[:, None], level).ravel()
            counts = np.bincount(below, minlength=len(parents))
            members = csr_array((np.ones(len(rows)), (below, rows)), (len(parents), len(rows)))
            for d in range(0, DIMENSIONS, 16):  # a slice at a time, as the sums need wide numbers
                sums = members @ descriptors[:, d : d + 16]
                parents[counts > 0, d : d + 16] = np.rint(
                    sums[counts > 0] / counts[counts > 0, None]
                )
            advance(1)
        nodes = _descend(descriptors, nodes[:, None], level).ravel()
        levels.append(level)
    return Vocabulary(levels)
