"""The array contract, and the resizing that keeps cost independent of an image's size."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from salplug.errors import InputError

BACKDROP = 128  # behind transparency; both black and white artwork show on mid-grey
MIN_SIDE = 16  # of a working image, so that no part has to handle slivers
Size = tuple[int, int]  # width and height, as in OpenCV


class Picture:
    """An input image, or a reduced copy of one whose full pixels are fetched only if read."""

    def __init__(self, small: np.ndarray, size: Size, load: Callable[[], np.ndarray]) -> None:
        self.small, self.size, self._load = small, size, load

    @classmethod
    def of(cls, image: Any) -> Picture:
        if isinstance(image, Picture):
            return image
        pixels = eight_bit(image)
        return cls(as_bgr(pixels), (pixels.shape[1], pixels.shape[0]), lambda: pixels)

    @cached_property
    def pixels(self) -> np.ndarray:
        """The full image in 8 bits, with the channels that it came with."""
        return self._load()

    @cached_property
    def bgr(self) -> np.ndarray:
        return as_bgr(self.pixels)


def eight_bit(image: Any) -> np.ndarray:
    """Check an image against the contract, and return it as uint8."""
    if isinstance(image, cv2.UMat):
        image = image.get()
    if not isinstance(image, np.ndarray):
        hint = ": read files with salplug.imread" if isinstance(image, str) else ""
        raise TypeError(f"an image must be a numpy array, not {type(image).__name__}{hint}")
    if image.size == 0 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"an image must be H x W with 1, 3 or 4 channels, not {image.shape}")
    if image.dtype == np.uint8:
        return image
    if image.dtype.kind == "u" and image.dtype.itemsize == 2:
        return cv2.convertScaleAbs(image.astype(np.uint16, copy=False), alpha=1 / 257)
    if image.dtype.kind != "f":
        raise TypeError(f"an image must be uint8, uint16 or float, not {image.dtype}")
    low, high = image.min(), image.max()
    if not (low >= -0.001 and high <= 1.001):
        found = "NaN" if np.isnan(low) else f"{low:g} to {high:g}"
        raise InputError(f"a float image must lie in 0..1, but this one holds {found}")
    return cv2.convertScaleAbs(image.astype(np.float32, copy=False), alpha=255)


def as_bgr(pixels: np.ndarray) -> np.ndarray:
    if pixels.shape[2:] == (3,):
        return np.ascontiguousarray(pixels)
    if pixels.shape[2:] != (4,):
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    cover = cv2.cvtColor(cv2.extractChannel(pixels, 3), cv2.COLOR_GRAY2BGR)
    shown = cv2.multiply(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR), cover, scale=1 / 255)
    return cv2.addWeighted(shown, 1, cover, -BACKDROP / 255, BACKDROP)


def fitted(size: Size, long_side: int) -> Size:
    """Return the size of that shape with this long side."""
    scale = long_side / max(size)
    return max(MIN_SIDE, round(size[0] * scale)), max(MIN_SIDE, round(size[1] * scale))


def resize(image: np.ndarray, size: Size) -> np.ndarray:
    """Return a new image or map of (width, height), at a cost set by that size alone.

    In shrinking, each pixel is the mean of sixteen samples, which is enough to prevent aliasing.
    """
    width, height = size
    if image.shape[1] < 1.5 * width and image.shape[0] < 1.5 * height:
        return cv2.resize(image, size)
    return cv2.resize(
        cv2.resize(image, (2 * width, 2 * height)), size, interpolation=cv2.INTER_AREA
    )


def stretch(values: np.ndarray) -> np.ndarray:
    """Scale to 0..1 as float32. Values that differ only by rounding give zeros."""
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-6 * max(abs(low), abs(high)) + 1e-30:
        return np.zeros(values.shape, np.float32)
    shifted = np.subtract(values, low, dtype=np.result_type(values, np.float32))
    return (shifted / shifted.max()).astype(np.float32, copy=False)


def reweighed(chance: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """Add `evidence` to the log odds of a map in 0..1."""
    favoured = chance * np.exp(evidence, dtype=np.float32)
    return favoured / (favoured + (1 - chance))
