"""Confirms that two images show one thing: the ratio test, then a RANSAC geometry check."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from geotag_core.arrays import Ints
from geotag_core.vision.features import Features, Points, as_xy
from geotag_core.vision.matching import Matching
from geotag_core.vision.overlay import is_overlay

_TOLERANCE_PX = 3.0
_MAX_SEEDS = 48
_MAX_OVERLAYS = 4


class Verdict(NamedTuple):
    inliers: int
    """0 unless the images match."""
    overlay: Ints
    """The query's features that lie on a watermark, frame or stamp that both images carry."""


def correspondences(query: Features, other: Features, ratio: float) -> tuple[Ints, Ints]:
    """Indices of the mutual nearest neighbours that pass the ratio test, most distinct first."""
    # Whole numbers below 2²⁴ throughout, so float32 is exact and every BLAS gives the same pairs.
    mine, theirs = (np.ones((len(f.points), 130), np.float32) for f in (query, other))
    mine[:, :128], theirs[:, :128] = query.descriptors, other.descriptors
    mine[:, 128] = np.einsum("ij,ij->i", mine[:, :128], mine[:, :128])
    theirs[:, 129] = np.einsum("ij,ij->i", theirs[:, :128], theirs[:, :128])
    mine[:, :128] *= -2
    squares = mine @ theirs.T
    rows, nearest, least_for_theirs = np.arange(len(mine)), squares.argmin(1), squares.min(0)
    first = squares[rows, nearest]
    squares[rows, nearest] = np.inf
    ratios = (first + 1) / (squares.min(1) + 1)
    kept = np.flatnonzero((ratios < ratio**2) & (first == least_for_theirs[nearest]))
    kept = kept[np.argsort(ratios[kept], kind="stable")]
    # SIFT describes some points twice, in two directions. They are one piece of evidence.
    for points in (query.points, other.points[nearest]):
        kept = kept[np.sort(np.unique(points[kept], return_index=True)[1])]
    return kept, nearest[kept]


def _plausible(here: Points, there: Points, turns: Points) -> Ints:
    """The largest group that roughly follows one pair's own shift, scale and rotation."""
    seeds = slice(_MAX_SEEDS)
    expected = (here - here[seeds, None]) * turns[seeds, None]
    error = np.abs(there - there[seeds, None] - expected)
    agree = (error < 0.4 * np.abs(expected) + _TOLERANCE_PX) & _alike(turns, turns[seeds, None])
    return np.flatnonzero(agree[agree.sum(axis=1).argmax()])


def _alike(turns: Points, others: Points) -> NDArray[np.bool_]:
    """Within about 25 degrees, or a factor of 1.55 in scale."""
    alike: NDArray[np.bool_] = np.abs(turns - others) ** 2 < 0.2 * np.abs(turns * others)
    return alike


def _inliers(here: Points, there: Points, turns: Points, least: int) -> Ints:
    """The pairs that one homography explains."""
    if len(here) < least or len(group := _plausible(here, there, turns)) < least:
        return np.zeros(0, np.int64)
    source, target = as_xy(here[group]), as_xy(there[group])
    model, _ = cv2.findHomography(source, target, cv2.USAC_FAST, _TOLERANCE_PX, maxIters=500)
    if model is None:
        return np.zeros(0, np.int64)

    def project(points: Points) -> Points:
        flat = as_xy(points)[:, None]
        return np.asarray(cv2.perspectiveTransform(flat, model)).view(np.complex64).ravel()

    # Any four points fit a homography, but their sizes and directions seldom follow it by chance.
    moved = project(here)
    local = project(here + 1) - project(here - 1) - 1j * (project(here + 1j) - project(here - 1j))
    return np.flatnonzero((np.abs(moved - there) < _TOLERANCE_PX) & _alike(turns, local / 4))


def verify(query: Features, other: Features, matching: Matching) -> Verdict:
    """Count the inliers, leaving out those on anything that was drawn over both images."""
    mine, theirs = correspondences(query, other, matching.ratio)
    overlay, least = np.zeros(0, np.int64), matching.min_inliers
    for _ in range(_MAX_OVERLAYS):
        here, there = query.points[mine], other.points[theirs]
        found = _inliers(here, there, other.frames[theirs] / query.frames[mine], least)
        if len(found) < least:
            break
        if not is_overlay(here[found], there[found], query.thumbnail, other.thumbnail):
            return Verdict(len(found), overlay)
        overlay = np.concatenate([overlay, mine[found]])
        mine, theirs = np.delete(mine, found), np.delete(theirs, found)
        least = 2 * matching.min_inliers  # what is left of an overlay still pairs up here and there
    return Verdict(0, overlay)
