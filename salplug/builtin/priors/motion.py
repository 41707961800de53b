"""Motion in a video, with the camera's own movement taken out."""

from __future__ import annotations

import cv2
import numpy as np

from salplug import Frame, resize

_STEP = 4  # pixels between the flow vectors that are used
_FINEST = 0.0006  # of the long side: the least shift that flow tells from noise


def motion(frame: Frame, *, slowest: float = 0.03) -> np.ndarray | None:
    """What moves against the background. It abstains in a still scene.

    `slowest` is the least speed that counts, in long sides a second.
    """
    if frame.flow is None or frame.previous is None or frame.time is None:
        return None
    elapsed = frame.time - (frame.previous.time or 0)
    return frame.shared(_moving, least=max(_FINEST, slowest * elapsed) * max(frame.size))


def _moving(frame: Frame, *, least: float) -> np.ndarray | None:
    assert frame.flow is not None and frame.previous is not None
    grid = max(4, frame.size[0] // _STEP), max(4, frame.size[1] // _STEP)
    x, y = (
        (np.arange(cells) + 0.5) * side / cells - 0.5
        for cells, side in zip(grid, frame.size, strict=True)
    )
    now = np.dstack(np.meshgrid(x, y)).astype(np.float32)
    before = now + resize(frame.flow, grid)
    sample = np.s_[:: 1 + grid[1] // 9, :: 1 + grid[0] // 12]
    camera, _ = cv2.findHomography(
        now[sample].reshape(-1, 2), before[sample].reshape(-1, 2), cv2.RANSAC, 0.3, maxIters=40
    )
    rigid = now if camera is None else cv2.perspectiveTransform(now, camera)
    seen = cv2.inRange(rigid, (0, 0), frame.size) > 0  # flow is a guess where the view is new
    speed = np.nan_to_num(np.hypot(*cv2.split(before - rigid))) * seen
    usual, fastest = np.sort(speed, None)[[speed.size // 2, speed.size * 199 // 200]]
    floor = max(least, 2 * usual)
    if fastest < 2 * floor:
        return None
    moving = np.clip((speed - floor) / (0.65 * fastest - floor), 0, 1)

    # Flow invents movement on bare walls, so it must explain the picture better than the camera.
    here, with_flow, with_camera = (
        cv2.remap(grey, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
        for grey, places in (
            (frame.grey, now),
            (frame.previous.grey, before),
            (frame.previous.grey, rigid),
        )
    )
    errors = [np.average(cv2.absdiff(here, x), weights=moving) for x in (with_flow, with_camera)]
    return resize(moving, frame.size) if errors[1] > 1.1 * errors[0] + 0.5 else None
