"""What the object and fixation measures share: 8-bit maps, their histograms, and averaging."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from salplug.errors import InputError

EPSILON = float(np.spacing(1))

# The field reports the peak of the mean curve, not the mean of each image's peak.
_PEAKS = {"max_f": "f", "max_e_measure": "e_measure"}


@dataclass(frozen=True)
class Scores:
    """Measures by name, and curves with one point for each threshold from 255 down to 0."""

    values: dict[str, float]
    curves: dict[str, np.ndarray]


class Tally:
    """Averages scores image by image, in constant memory."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[float, int]] = {}
        self._curves: dict[str, np.ndarray] = {}
        self.count = 0

    def add(self, scores: Scores) -> None:
        self.count += 1
        for name, value in scores.values.items():
            total, count = self._values.get(name, (0.0, 0))
            self._values[name] = total + value, count + 1
        for name, curve in scores.curves.items():
            self._curves[name] = self._curves.get(name, 0) + curve

    def mean(self) -> Scores:
        """Each value's mean over the images that have it."""
        values = {name: total / count for name, (total, count) in self._values.items()}
        curves = {name: total / self.count for name, total in self._curves.items()}
        values |= {peak: float(curves[of].max()) for peak, of in _PEAKS.items() if of in curves}
        return Scores(values, curves)


def eight_bit(saliency: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The map as it would be saved and then resized to `shape`, which is how papers score it."""
    if saliency.ndim != 2 or not saliency.size:
        raise InputError(f"a map must have rows and columns only, not the shape {saliency.shape}")
    if saliency.dtype != np.uint8:
        if not 0 <= saliency.min() <= saliency.max() <= 1:
            raise InputError("a map must be uint8, or have all its values in 0..1")
        saliency = cv2.convertScaleAbs(saliency.astype(np.float32, copy=False), alpha=255)
    return saliency if saliency.shape == shape else cv2.resize(saliency, shape[::-1])


def histogram(levels: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    """Count each of the 256 levels, where a uint8 mask is set."""
    if not levels.size:
        return np.zeros(256)
    return cv2.calcHist([levels], [0], where, [256], [0, 256]).ravel().astype(np.float64)


def at_or_above(counts: np.ndarray) -> np.ndarray:
    """Turn a histogram into the count that passes each threshold, from the highest down."""
    return np.cumsum(counts[::-1])
