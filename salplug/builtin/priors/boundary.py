"""Boundary and centre priors (Jiang, Zhong and Lin, 2017)."""

from __future__ import annotations

import numpy as np

from salplug import Frame, stretch
from salplug.builtin.priors.layout import center
from salplug.builtin.superpixels import distances, superpixels


def boundary(frame: Frame, *, regions: int = 200, a: float = 0.2, b: float = 10.0) -> np.ndarray:
    """How unlike all four sides of the image each region's colour is."""
    parts = frame.shared(superpixels, count=regions)
    lab = np.column_stack([stretch(channel) for channel in parts.mean_lab.T]).astype(float)
    unlike = [
        stretch((1 / (np.exp(-distances(lab, lab[side]) / (2 * a**2)) + b)).mean(1))
        for side in parts.sides
    ]
    return parts.painted(stretch(np.prod(unlike, 0)))


def center_contrast(frame: Frame, *, regions: int = 200, sigma: float = 1 / 3) -> np.ndarray:
    """Distance from the border's regions in colour and place, weighted towards the centre."""
    parts = frame.shared(superpixels, count=regions)
    border = parts.sides.any(0)
    contrast = parts.mean(center(frame, sigma=sigma))
    for values in (parts.mean_bgr, parts.mean_lab):
        contrast *= distances(values, values[border]).mean(1)
    return parts.painted(stretch(contrast))
