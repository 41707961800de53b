"""Optical flow between two frames, and carrying a map along it."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

# One fixed grid, whatever the frame's shape: the cost is constant, and DIS crashes on slivers.
_GRID = (192, 128)


def backward_flow(grey: np.ndarray, before: np.ndarray, state: dict[Any, Any]) -> np.ndarray:
    """Return each pixel's offset to where it was before. `state` keeps the estimator's buffers."""
    if backward_flow not in state:
        estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        estimator.setFinestScale(1)
        estimator.setPatchStride(4)
        state[backward_flow] = estimator
    height, width = grey.shape
    grid = _GRID if width >= height else _GRID[::-1]
    flow = state[backward_flow].calc(cv2.resize(grey, grid), cv2.resize(before, grid), None)
    return cv2.resize(
        cv2.transform(flow, np.diag([width / grid[0], height / grid[1]])), (width, height)
    )


def carried(values: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Move a map of the previous frame to where its pixels are now."""
    x, y = cv2.split(flow + _positions(*flow.shape[:2]))
    return cv2.remap(values, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def camera_shift(flow: np.ndarray) -> np.ndarray:
    """Return the median offset, which is the background's."""
    samples = np.sort(flow[::12, ::12].reshape(-1, 2), 0)
    return samples[len(samples) // 2]


@lru_cache(4)
def _positions(height: int, width: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
