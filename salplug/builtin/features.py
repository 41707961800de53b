"""The four features of CGVS. Lengths are shares of the long side."""

from __future__ import annotations

import cv2
import numpy as np

from salplug import Frame
from salplug.builtin.edges import smoothed


def luminance(frame: Frame, *, blur: float = 0.005) -> np.ndarray:
    """The mean of red, green and blue."""
    return frame.shared(smoothed, blur=blur).mean(0)


def red_green(frame: Frame, *, blur: float = 0.005) -> np.ndarray:
    """Red minus green."""
    _, green, red = frame.shared(smoothed, blur=blur)
    return red - green


def blue_yellow(frame: Frame, *, blur: float = 0.005) -> np.ndarray:
    """Blue minus the mean of red and green."""
    blue, green, red = frame.shared(smoothed, blur=blur)
    return blue - (red + green) / 2


def edge_density(frame: Frame, *, window: float = 0.037) -> np.ndarray:
    """Texture, as the local mean of edge strength."""
    side = int(window * max(frame.size)) | 1
    return cv2.blur(frame.edges.strength, (side, side), borderType=cv2.BORDER_REPLICATE)
