"""Motion in a video, with the camera's own movement taken out."""

from __future__ import annotations

import cv2
import numpy as np

from salplug import Frame, resize

_STEP = 4  # pixels between the flow vectors that are used


def motion(frame: Frame, *, slowest: float = 0.03) -> np.ndarray | None:
    """What moves against the background. It abstains in a still scene.

    `slowest` is the least speed that counts, in long sides a second.
    """
    speed = frame.shared(_own_speed)
    if speed is None:
        return None
    usual, fastest = np.quantile(speed, [0.5, 0.995])
    floor = max(slowest, 2 * usual)
    if fastest < 2 * floor:
        return None
    return resize(np.clip((speed - floor) / (0.6 * fastest - floor), 0, 1), frame.size)


def _own_speed(frame: Frame) -> np.ndarray | None:
    if frame.flow is None or frame.previous is None or frame.time is None:
        return None
    width, height = frame.size
    grid = max(4, width // _STEP), max(4, height // _STEP)
    x, y = (
        (np.arange(cells) + 0.5) * side / cells
        for cells, side in zip(grid, frame.size, strict=True)
    )
    now = np.dstack(np.meshgrid(x, y)).astype(np.float32)
    before = now + resize(frame.flow, grid)
    sample = np.s_[:: 1 + grid[1] // 12, :: 1 + grid[0] // 14]
    camera, _ = cv2.findHomography(
        now[sample].reshape(-1, 2), before[sample].reshape(-1, 2), cv2.RANSAC, 0.3, maxIters=40
    )
    own = before - (now if camera is None else cv2.perspectiveTransform(now, camera))
    elapsed = max(frame.time - (frame.previous.time or 0), 1e-3)
    return np.nan_to_num(np.hypot(own[..., 0], own[..., 1]) / np.float32(max(frame.size) * elapsed))
