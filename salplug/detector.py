"""The detector: a resolved recipe with every way of running it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from salplug.attention.conversion import Conversion, convert
from salplug.attention.focus import Focus
from salplug.attention.search import search
from salplug.attention.stream import Stream
from salplug.errors import InputError
from salplug.images import Picture
from salplug.profiling import Profile
from salplug.recipe import Recipe, RecipeSource, resolve
from salplug.registry import installed
from salplug.result import Result, binary, compute, framed


@dataclass(frozen=True, repr=False)
class Detector:
    """Holds no history, so threads may share one.

    Images follow OpenCV: BGR, BGRA or grey; uint8, uint16, or float in 0..1.
    """

    recipe: Recipe

    def __repr__(self) -> str:
        return f"<salplug.Detector {self.recipe.name}>"

    def detect(self, image: Any, inputs: Mapping[str, np.ndarray] | None = None) -> Result:
        """Find what stands out. Parts see `inputs`, such as a depth map, as `frame.inputs`."""
        picture = Picture.of(image)
        frame = framed(picture, self.recipe, inputs)
        return Result(picture, frame, self.recipe, compute(picture, frame, self.recipe))

    def search(self, image: Any, count: int = 5) -> list[Focus]:
        """Return up to `count` objects that do not overlap, in order of attention."""
        return search(self.detect(image), count)

    def structures(
        self,
        image: Any,
        density: np.ndarray | None = None,
        points: np.ndarray | None = None,
        *,
        single: bool = False,
        sigma: float | None = None,
    ) -> Conversion:
        """Grow objects from a fixation map or from points. `salplug.convert` checks them first."""
        return convert(Picture.of(image), self.recipe, density, points, single, sigma)

    def stream(
        self, dwell: float | None = None, inhibition: float | None = None, track: bool = False
    ) -> Stream:
        """Start a video. Times are in seconds, and `track` adds an event for every frame."""
        return Stream(self.recipe, dwell, inhibition, track)

    def computeSaliency(self, image: Any, saliencyMap: Any = None) -> tuple[bool, Any]:
        """As in `cv2.saliency`: success, and a float32 map in 0..1 of the image's size."""
        pixels = _array(image)
        if pixels is None:
            return False, None
        return True, _delivered(self.detect(pixels).saliency, saliencyMap, image)

    def computeBinaryMap(self, _saliencyMap: Any, _binaryMap: Any = None) -> tuple[bool, Any]:
        """As in `cv2.saliency`: success, and a uint8 mask that is 255 from 0.5 upwards."""
        values = _array(_saliencyMap)
        if values is None:
            return False, None
        if not isinstance(values, np.ndarray) or values.dtype.kind != "f":
            found = getattr(values, "dtype", type(values).__name__)
            raise TypeError(f"a saliency map must be a float array in 0..1, not {found}")
        if values.ndim < 2 or values.shape[2:] not in ((), (1,)):
            raise InputError(f"a saliency map must be H x W, not {values.shape}")
        return True, _delivered(binary(values.reshape(values.shape[:2])), _binaryMap, _saliencyMap)


def create(recipe: RecipeSource = "objects", *, profile: Profile | None = None) -> Detector:
    """Build a detector from a recipe's name, a TOML file or a dict."""
    return Detector(resolve(recipe, installed(), profile))


def _array(value: Any) -> Any:
    value = value.get() if isinstance(value, cv2.UMat) else value
    return None if isinstance(value, np.ndarray) and not value.size else value


def _delivered(values: np.ndarray, out: Any, source: Any) -> Any:
    """Hand a result over as OpenCV does: in `out` if that fits, and as a UMat for a UMat."""
    if isinstance(source, cv2.UMat):
        return cv2.UMat(values)
    if isinstance(out, np.ndarray) and (out.shape, out.dtype) == (values.shape, values.dtype):
        np.copyto(out, values)
        return out
    return values
