"""How much a mask changes from frame to frame, beyond what the picture's own motion explains."""

from __future__ import annotations

import cv2
import numpy as np

from salplug.flow import carried

# The flow is finer than the stream's own, which would flatter a mask that is carried along it.
_GRID = (640, 360)


class Flicker:
    """Follows one video. Give it each frame, and then each method's map of that frame."""

    def __init__(self) -> None:
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._grey: np.ndarray | None = None
        self._flow: np.ndarray | None = None
        self._before: dict[str, np.ndarray] = {}
        self._now: dict[str, np.ndarray] = {}

    def advance(self, image: np.ndarray) -> None:
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), _GRID)
        if self._grey is not None:
            self._flow = self._estimator.calc(grey, self._grey, None)  # type: ignore[call-overload]
        self._grey, self._before, self._now = grey, self._now, {}

    def change(self, method: str, levels: np.ndarray) -> float | None:
        """The share of pixels whose mask differs from the last one moved along the flow."""
        now = self._now[method] = cv2.resize(levels, _GRID)
        if self._flow is None or method not in self._before:
            return None
        return float(np.mean((now >= 128) != (carried(self._before[method], self._flow) >= 128)))
