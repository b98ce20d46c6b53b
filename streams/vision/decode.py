"""Turns an image file's bytes into upright grey pixels at the size that features are found at."""

import io
import math
import threading
import warnings
from contextlib import nullcontext, suppress

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from geotag_core.vision.features import WORKING_PIXELS, working_size
from geotag_core.vision.vocabulary import Bytes
from streams.vision.limits import Limits, UnusableImage

pillow_heif.register_heif_opener()
# Our own pixel limit applies, and is lower than the one at which Pillow raises an error.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "TIFF")
# Large images take turns, so that peak memory does not grow with the number of cores.
_LARGE_PIXELS = 16_000_000
_large_turn = threading.Lock()


def decode(data: bytes, limits: Limits) -> Bytes:
    """Raises `UnusableImage`. The size is checked from the header, before any pixel is decoded."""
    limits.check_bytes(len(data))
    too_large = f"the image is over the limit of {limits.max_megapixels:g} megapixels"
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            pixels = image.width * image.height
            if pixels > limits.max_megapixels * 1e6:
                raise UnusableImage(too_large)
            # A JPEG can skip its colour and most of its detail while decoding.
            scale = math.sqrt(WORKING_PIXELS / pixels)
            image.draft("L", (math.ceil(image.width * scale), math.ceil(image.height * scale)))
            with _large_turn if image.width * image.height > _LARGE_PIXELS else nullcontext():
                image.load()
                with suppress(Exception):  # damaged EXIF is no reason to give up sound pixels
                    ImageOps.exif_transpose(image, in_place=True)
                return _small_grey(image)
    except UnusableImage:
        raise
    except Image.DecompressionBombError:
        raise UnusableImage(too_large) from None
    except UnidentifiedImageError:
        raise UnusableImage("the image is not a readable JPEG, PNG, WebP, HEIC or TIFF") from None
    except Exception as error:  # each decoder has its own errors for a damaged file
        raise UnusableImage(f"the image is broken: {error!s:.100}") from None


def _small_grey(image: Image.Image) -> Bytes:
    size = working_size(*image.size)
    if image.mode.startswith(("I", "F")):
        # Over 8 bits a sample, which a plain conversion would clip to white.
        deep = np.asarray(image.convert("F").resize(size, Image.Resampling.HAMMING))
        deep = np.nan_to_num(deep, posinf=0, neginf=0).astype(np.float64)
        return np.asarray(np.rint((deep - deep.min()) * 255 / (np.ptp(deep) or 1)), np.uint8)
    grey = image.getchannel("L") if image.mode == "LAB" else image.convert("L")
    return np.asarray(grey.resize(size, Image.Resampling.LANCZOS, reducing_gap=3))
