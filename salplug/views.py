"""A result as a picture, by the names that `--as` takes."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from salplug.attention.conversion import Conversion
from salplug.cutout import cutout
from salplug.drawing import draw
from salplug.errors import InputError
from salplug.figures import explain
from salplug.images import resize
from salplug.registry import unknown
from salplug.result import Result


def _grey(values: np.ndarray, result: Result) -> np.ndarray:
    return resize(cv2.convertScaleAbs(values, alpha=255), result.picture.size)


def _labels(result: Result) -> np.ndarray:
    if not isinstance(result, Conversion):
        raise InputError("only a conversion has labels")
    return result.labels.astype(np.uint8 if len(result.structures) < 256 else np.uint16)


_VIEWS: dict[str, Callable[[Result], np.ndarray]] = {
    "map": lambda result: _grey(result.small, result),
    "prior": lambda result: _grey(result.maps.prior, result),
    "mask": lambda result: result.mask,
    "overlay": lambda result: draw(result.image, result),
    "cutout": cutout,
    "explain": explain,
    "labels": _labels,
}


def render(result: Result, view: str) -> np.ndarray:
    """Return the map, prior, mask, overlay, cutout (BGRA), explain figure or labels, to save."""
    if view not in _VIEWS:
        raise InputError(unknown("view", view, _VIEWS))
    return _VIEWS[view](result)
