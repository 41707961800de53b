"""Training-free priors that take the image's border for background."""

from __future__ import annotations

import cv2
import numpy as np

from salplug import Frame, resize, stretch
from salplug.builtin.superpixels import superpixels


def barrier(frame: Frame, *, regions: int = 200) -> np.ndarray:
    """Minimum barrier distance (Zhang et al., 2015): the least range of colour on a way out."""
    parts = frame.shared(superpixels, count=regions)
    colour, count = parts.mean_lab.T.astype(np.float32), len(parts.areas)
    # Each region's neighbours, padded with the region itself.
    order = np.argsort(~parts.adjacent, axis=1, kind="stable")[:, : parts.adjacent.sum(1).max() + 1]
    own = np.arange(count)[:, None]
    near = np.where(parts.adjacent[own, order], order, own)
    near = (near + count * np.arange(3)[:, None, None]).reshape(3 * count, -1)
    border, colour = np.tile(parts.sides.any(0), 3), colour.reshape(-1, 1)
    high, low = np.where(border, colour[:, 0], 1e4), np.where(border, colour[:, 0], -1e4)
    rows = np.arange(3 * count)
    for _ in range(count):
        highs, lows = np.maximum(high[near], colour), np.minimum(low[near], colour)
        best = (highs - lows).argmin(1)
        settled = (high - low).sum()
        high, low = highs[rows, best], lows[rows, best]
        if (high - low).sum() > 0.999 * settled:
            break
    return parts.painted(stretch((high - low).reshape(3, count).sum(0)))


def ranking(
    frame: Frame, *, regions: int = 200, falloff: float = 10.0, alpha: float = 0.99
) -> np.ndarray:
    """Manifold ranking (Yang et al., 2013): how weakly each region is tied to the four sides."""
    parts = frame.shared(superpixels, count=regions)
    steps, border = parts.adjacent.astype(np.float32), parts.sides.any(0)
    linked = (steps @ steps + steps > 0) | (border & border[:, None])
    np.fill_diagonal(linked, False)
    a, b = np.nonzero(linked)
    ties = np.zeros(linked.shape, np.float32)
    ties[a, b] = np.exp(
        -falloff * stretch(np.linalg.norm(parts.mean_lab[a] - parts.mean_lab[b], axis=1))
    )
    spread = np.linalg.inv(np.diag(ties.sum(1) + 1e-6) - alpha * ties)
    np.fill_diagonal(spread, 0)
    apart = np.prod([1 - stretch(spread @ side) for side in parts.sides], 0)
    return parts.painted(stretch(spread @ (apart >= apart.mean())))


def border_colors(frame: Frame, *, strip: float = 0.1) -> np.ndarray:
    """How far each pixel's colour lies from those in strips along the sides (Zhang et al., 2015)."""
    colours = frame.at(max(frame.size) // 2).bgr.astype(np.float32)
    rows, columns = (max(1, round(strip * side)) for side in colours.shape[:2])
    maps = []
    for band in (colours[:rows], colours[-rows:], colours[:, :columns], colours[:, -columns:]):
        samples = band.reshape(-1, 3)
        variances, axes = np.linalg.eigh(np.cov(samples.T) + 50 * np.eye(3))
        whitening = axes.T / np.sqrt(variances)[:, None]
        whitened = cv2.transform(colours, np.c_[whitening, -whitening @ samples.mean(0)])
        maps.append(stretch(cv2.transform(np.abs(whitened), np.ones((1, 3)))))
    # Leaving out the largest forgives one side on which the object lies.
    return resize(stretch(np.sum(maps, 0) - np.max(maps, 0)), frame.size)
