"""Priors on superpixels."""

from __future__ import annotations

import cv2
import numpy as np

from salplug import Frame, stretch
from salplug.builtin.superpixels import distances, superpixels


def ranking(
    frame: Frame, *, regions: int = 200, falloff: float = 10.0, alpha: float = 0.99
) -> np.ndarray:
    """How weakly each region is tied to the image's four sides, by chains of like colours.

    This is manifold ranking (Yang, Zhang, Lu, Ruan and Yang, 2013).
    """
    parts = frame.shared(superpixels, count=regions)
    steps, border = parts.adjacent.astype(np.float32), parts.sides.any(0)
    # OpenCV's algebra, because numpy's starts threads that cost more than these small matrices.
    linked = (cv2.gemm(steps, steps, 1, steps, 1) > 0) | np.outer(border, border)
    np.fill_diagonal(linked, False)
    a, b = np.nonzero(linked)
    ties = np.zeros(linked.shape)
    ties[a, b] = np.exp(-falloff * stretch(parts.contrast(a, b)))
    _, spread = cv2.invert(np.diag(ties.sum(1) + 1e-9) - alpha * ties, flags=cv2.DECOMP_CHOLESKY)
    np.fill_diagonal(spread, 0)
    apart = np.prod([1 - stretch(spread[side].sum(0)) for side in parts.sides], 0)
    return parts.painted(stretch(spread[apart >= apart.mean()].sum(0)))


def geodesic(frame: Frame, *, regions: int = 200, noise: float = 3.0) -> np.ndarray:
    """How much colour must change on the easiest way from each region to the border.

    Steps below `noise`, in Lab units, are free (Wei, Wen, Zhu and Sun, 2012).
    """
    parts = frame.shared(superpixels, count=regions)
    a, b = np.nonzero(parts.adjacent)
    costs = np.maximum(parts.contrast(a, b) - noise, 0)
    starts = np.searchsorted(a, np.arange(len(parts.areas)))
    way = np.where(parts.sides.any(0), 0, np.inf)
    while len(a) and ((shorter := np.minimum.reduceat(way[b] + costs, starts)) < way).any():
        way = np.minimum(way, shorter)
    return parts.painted(stretch(np.sqrt(way)))


def compactness(frame: Frame, *, regions: int = 200, tolerance: float = 6.0) -> np.ndarray:
    """How closely the regions of each colour gather round the centre."""
    parts = frame.shared(superpixels, count=regions)
    alike = np.exp(-distances(parts.mean_lab, parts.mean_lab) / tolerance) * parts.areas
    apart = ((parts.position / frame.shape - 0.5) ** 2).sum(1)
    return parts.painted(stretch(-np.sqrt((alike * apart).sum(1) / alike.sum(1))))


def redness(frame: Frame, *, regions: int = 200) -> np.ndarray:
    """How far each region leans from green to red, as objects do more often than backgrounds."""
    parts = frame.shared(superpixels, count=regions)
    return parts.painted(stretch(parts.mean_lab[:, 1]))
