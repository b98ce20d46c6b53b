"""RootSIFT features of one image, and the compact form in which they are stored."""

import math
import struct
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from geotag_core.vision.vocabulary import DIMENSIONS, Bytes

Points = NDArray[np.complex64]

MAX_FEATURES = 1000
# SIFT doubles an image first, so its finest features are those of 800 by 600 pixels.
WORKING_PIXELS = 120_000
THUMBNAIL_STEP = 4
_MAX_SIDE = 1600
_CONTRAST = 0.01  # low, so that a dim photo fills its quota too; the strongest are kept
_HEADER = struct.Struct("<HHH")
_KEYPOINT = np.dtype([("xy", "<u2", 2), ("size", "<f2"), ("angle", "u1")])
_SUBPIXELS = 32


class Features(NamedTuple):
    points: Points
    """Positions in working pixels, as x + iy."""
    frames: Points
    """Each feature's diameter and direction, as one vector."""
    descriptors: Bytes
    """RootSIFT times 480. Storing rounds each value to a multiple of 8, and caps it at 120."""
    thumbnail: Bytes


def working_size(width: int, height: int) -> tuple[int, int]:
    """The size to describe an image at. Small images are enlarged, but at most twofold."""
    scale = min(math.sqrt(WORKING_PIXELS / (width * height)), _MAX_SIDE / max(width, height), 2)
    across, down = (max(1, int(side * scale / THUMBNAIL_STEP + 1e-6)) for side in (width, height))
    return across * THUMBNAIL_STEP, down * THUMBNAIL_STEP


def extract(grey: Bytes) -> Features:
    """The strongest features of an image that is already at its `working_size`."""
    sift = cv2.SIFT.create(MAX_FEATURES, contrastThreshold=_CONTRAST, enable_precise_upscale=True)
    keypoints, found = sift.detectAndCompute(grey, None)
    table = np.array([(*k.pt, k.size, k.angle, -k.response) for k in keypoints]).reshape(-1, 5)
    order = np.lexsort(table.T)[:MAX_FEATURES]  # OpenCV returns more when responses tie
    x, y, size, degrees, _ = table[order].T
    counts = np.asarray(found)[order] if keypoints else np.zeros((0, DIMENSIONS))
    roots = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    small = (grey.shape[1] // THUMBNAIL_STEP, grey.shape[0] // THUMBNAIL_STEP)
    return Features(
        points=(x + 1j * y).astype(np.complex64),
        frames=(size * np.exp(1j * np.radians(degrees))).astype(np.complex64),
        descriptors=np.minimum(np.rint(roots * 480), 255).astype(np.uint8),
        thumbnail=np.asarray(cv2.resize(grey, small, interpolation=cv2.INTER_AREA), np.uint8),
    )


def as_xy(points: Points) -> NDArray[np.float32]:
    """The points as rows of x and y, which is how OpenCV takes them."""
    return np.ascontiguousarray(points).view(np.float32).reshape(-1, 2)


def directions(frames: Points, steps: int) -> Bytes:
    """Each frame's direction, to the nearest of `steps` around the circle."""
    turns: Bytes = (np.rint(np.angle(frames) * steps / math.tau) % steps).astype(np.uint8)
    return turns


def pack(features: Features) -> bytes:
    """71 bytes a feature and the thumbnail: under 79,000 bytes."""
    keypoints = np.empty(len(features.points), _KEYPOINT)
    keypoints["xy"] = np.rint(as_xy(features.points) * _SUBPIXELS)
    keypoints["size"] = np.abs(features.frames)
    keypoints["angle"] = directions(features.frames, 256)
    nibbles = (np.minimum(features.descriptors, 120) + 4) >> 3
    return b"".join(
        (
            _HEADER.pack(len(keypoints), *features.thumbnail.shape),
            keypoints.tobytes(),
            (nibbles[:, :64] << 4 | nibbles[:, 64:]).tobytes(),
            features.thumbnail.tobytes(),
        )
    )


def unpack(data: bytes) -> Features:
    count, height, width = _HEADER.unpack_from(data)
    keypoints = np.frombuffer(data, _KEYPOINT, count, _HEADER.size)
    rest = np.frombuffer(data, np.uint8, offset=_HEADER.size + keypoints.nbytes)
    pairs = rest[: count * 64].reshape(count, 64)
    turns = np.exp(keypoints["angle"] * (1j * math.tau / 256))
    return Features(
        points=(keypoints["xy"].astype(np.float32) / _SUBPIXELS).view(np.complex64)[:, 0],
        frames=(keypoints["size"] * turns).astype(np.complex64),
        descriptors=(np.hstack([pairs >> 4, pairs & 15]) << 3).astype(np.uint8),
        thumbnail=rest[count * 64 :].reshape(height, width),
    )
