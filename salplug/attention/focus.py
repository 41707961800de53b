"""One attended object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from salplug.images import resize
from salplug.result import THRESHOLD, Result, feature_weights

_JUST_BELOW = THRESHOLD - 1e-6


@dataclass(frozen=True, eq=False)
class Region:
    """An object at working size. Its `soft` map reaches the threshold on the object alone."""

    soft: np.ndarray
    point: tuple[int, int]
    score: float
    weights: Mapping[str, float] | None = None

    @classmethod
    def cut(cls, values: np.ndarray, mask: np.ndarray, winners: np.ndarray) -> Region:
        """Take a mask, with the outline that `values` gives it, at its strongest winner."""
        soft = cv2.threshold(values, _JUST_BELOW, 0, cv2.THRESH_TOZERO_INV)[1]
        cv2.copyTo(np.maximum(values, THRESHOLD + 0.01), mask.view(np.uint8), soft)
        _, score, _, (x, y) = cv2.minMaxLoc(winners, mask.view(np.uint8))
        return cls(soft, (x, y), score)

    @cached_property
    def mask(self) -> np.ndarray:
        return self.soft >= THRESHOLD

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))


class Focus:
    """An object in pixels of the input: its `id`, a point (`x`, `y`) on it, and a `score`."""

    def __init__(self, id: int, region: Region, result: Result) -> None:
        self.id, self.score, self.region = id, region.score, region
        self._frame, self._recipe, self._size = result.frame, result.recipe, result.picture.size
        self.x, self.y = (
            int((at + 0.5) * full / small)
            for at, full, small in zip(region.point, self._size, result.frame.size, strict=True)
        )

    def __repr__(self) -> str:
        return f"<salplug.Focus {self.id} at ({self.x}, {self.y}), score {self.score:.2f}>"

    @cached_property
    def mask(self) -> np.ndarray:
        """uint8, 255 on this object and 0 elsewhere."""
        mask = resize(cv2.convertScaleAbs(self.region.soft, alpha=255), self._size)
        cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY, mask)
        mask[self.y, self.x] = 255
        return mask

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """x, y, width and height."""
        x, y, width, height = cv2.boundingRect(self.mask)
        return x, y, width, height

    @cached_property
    def weights(self) -> dict[str, float]:
        """How much each feature sets this object apart. They sum to 1."""
        return dict(
            self.region.weights or feature_weights(self._frame, self._recipe, self.region.mask)
        )

    def as_dict(self) -> dict[str, Any]:
        """Everything but the mask, ready for JSON."""
        place = {"id": self.id, "x": self.x, "y": self.y, "box": list(self.box)}
        weights = {name: round(weight, 3) for name, weight in self.weights.items()}
        return {**place, "score": round(self.score, 3), "weights": weights}


def numbered(regions: Sequence[Region], result: Result) -> list[Focus]:
    """Make foci that count from 1, and stay apart when they are enlarged."""
    taken = np.any([region.mask for region in regions], 0)
    return [
        Focus(number, replace(region, soft=region.soft * (region.mask | ~taken)), result)
        for number, region in enumerate(regions, 1)
    ]
