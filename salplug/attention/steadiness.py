"""What changes between two frames: scene cuts, and how far to trust the last map."""

from __future__ import annotations

import math

import cv2
import numpy as np

from salplug.flow import carried
from salplug.frame import Frame
from salplug.images import reweighed

_THUMBNAIL = (48, 32)
_PULL = 6  # in log odds, at most


def is_cut(frame: Frame) -> bool:
    """Whether most of the picture has changed in a way that neither motion nor light explains."""
    assert frame.previous is not None
    now, before = (each.at(_THUMBNAIL).bgr for each in (frame, frame.previous))
    if np.mean(cv2.inRange(cv2.absdiff(now, before), (0, 0, 0), (12, 12, 12)) == 0) < 0.5:
        return False
    assert frame.flow is not None
    details = [
        grey - cv2.blur(grey, (15, 15), borderType=cv2.BORDER_REPLICATE)
        for grey in (each.astype(np.float32) for each in (frame.grey, frame.shared(_expected)))
    ]
    energies = [float(np.mean(detail**2)) + 4 for detail in details]
    return (float(np.mean(details[0] * details[1])) + 4) / math.sqrt(math.prod(energies)) < 0.45


def steadied(
    frame: Frame, fresh: np.ndarray, before: np.ndarray, elapsed: float, memory: float
) -> np.ndarray:
    """Pull a fresh map towards the last one, already carried along the flow.

    The pull acts on the odds, so it settles the doubtful pixels that flicker and cannot overrule
    sure ones, which would leave a trail. Where the flow does not explain the picture, something is
    new or uncovered, and there is no pull at all.
    """
    if not memory:
        return fresh
    surprise = cv2.blur(cv2.absdiff(frame.grey, frame.shared(_expected)), (7, 7)).astype(np.float32)
    keep = math.exp(-elapsed / memory) * np.clip(1.5 - surprise / 60, 0, 1)
    return reweighed(fresh, _PULL * keep * (before - fresh))


def _expected(frame: Frame) -> np.ndarray:
    assert frame.previous is not None and frame.flow is not None
    return carried(frame.previous.grey, frame.flow)
