"""Synthetic landmark photos: `view(scene, shot)` matches other shots of its scene, and no other."""

import functools

import cv2
import numpy as np

_WIDTH, _HEIGHT = 800, 600


@functools.lru_cache(maxsize=32)
def _wall(scene):
    """Overlapping shapes of every size, which have the corners and blobs of a real facade."""
    rng = np.random.default_rng([1, scene])
    wall = np.full((_HEIGHT, _WIDTH, 3), 128, np.uint8)
    for size in np.sort(5 / rng.uniform(0.0015, 1, 2500) ** 0.55)[::-1]:
        centre = rng.uniform(0, [_WIDTH, _HEIGHT])
        corners = centre + rng.uniform(-size, size, (rng.integers(3, 6), 2))
        colour = np.clip(rng.uniform(20, 235) + rng.normal(0, 20, 3), 0, 255)
        cv2.fillPoly(wall, [corners.astype(np.int32)], colour.tolist(), cv2.LINE_AA)
    return wall


def view(scene, shot=0, size=(640, 480)):
    """An RGB array of `size` (width, height). Each shot has its own viewpoint, light and noise."""
    rng = np.random.default_rng([2, scene, shot])
    unit = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    seen = (0.12 + 0.76 * unit + rng.uniform(-0.1, 0.1, (4, 2))) * [_WIDTH, _HEIGHT]
    camera = cv2.getPerspectiveTransform(np.float32(seen), np.float32(unit * size))
    pixels = cv2.warpPerspective(_wall(scene), camera, size) * rng.uniform(0.75, 1.05)
    return np.clip(pixels + rng.normal(0, 2, (*size[::-1], 1)), 0, 255).astype(np.uint8)


def jpeg(pixels):
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def write_view(folder, scene, shot=0):
    """Save a view in `folder`, and return its name there: an event's `image`."""
    name = f"scene{scene}-shot{shot}.jpg"
    (folder / name).write_bytes(jpeg(view(scene, shot)))
    return name
