"""Bayes' rule with likelihoods from a convex hull of corners (Xie, Lu and Yang, 2013)."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from salplug import Frame, Fused, stretch
from salplug.builtin.superpixels import superpixels


def hull_bayes(
    frame: Frame,
    prior: np.ndarray,
    features: Mapping[str, np.ndarray],
    *,
    regions: int = 200,
    corners: int = 30,
    margin: float = 0.065,
    bins: int = 16,
) -> Fused:
    """Compare Lab colours inside and outside the hull of the strongest colour corners."""
    parts = frame.shared(superpixels, count=regions)
    points = _corners(frame, corners, margin)
    if len(points) < 3:
        inside = (prior > prior.mean()).astype(np.uint8)
    else:
        inside = cv2.fillConvexPoly(np.zeros(frame.shape, np.uint8), cv2.convexHull(points), 1)
    ratio = np.ones(frame.shape, np.float32)
    for plane in cv2.split(parts.lab):
        binned = cv2.convertScaleAbs(stretch(plane), alpha=bins - 1)
        within, without = (
            cv2.calcHist([binned], [0], mask, [bins], [0, bins]).ravel() + 1
            for mask in (inside, 1 - inside)
        )
        ratio *= (within / within.sum() / (without / without.sum()))[binned]
    posterior = parts.painted(parts.mean(prior * ratio / (prior * ratio + (1 - prior))))
    return Fused(posterior, {}, [posterior])


def _corners(frame: Frame, count: int, margin: float) -> np.ndarray:
    """Return (x, y) of the strongest Harris corners, with rare colour changes boosted."""
    long_side = max(frame.size)
    smooth = cv2.GaussianBlur(frame.bgr.astype(np.float32), (0, 0), long_side * 1.5 / 400)
    dx, dy = (cv2.Sobel(smooth, -1, x, 1 - x, ksize=1) for x in (1, 0))
    changes = np.concatenate([dx[::2, ::2], dy[::2, ::2]]).reshape(-1, 3).astype(float)
    variances, axes = np.linalg.eigh(changes.T @ changes / len(changes))
    whitening = axes.T / np.sqrt(variances + 1e-3 * variances.max() + 1e-6)[:, None]
    dx, dy = cv2.transform(dx, whitening), cv2.transform(dy, whitening)
    xx, xy, yy = (
        cv2.GaussianBlur(cv2.transform(product, np.ones((1, 3))), (0, 0), long_side * 5 / 400)
        for product in (dx * dx, dx * dy, dy * dy)
    )
    response = xx * yy - xy**2 - 0.04 * (xx + yy) ** 2
    y, x = np.nonzero(
        (response >= cv2.dilate(response, np.ones((3, 3), np.uint8))) & (response > 0)
    )
    points = np.column_stack([x, y])[np.argsort(-response[y, x], kind="stable")[:count]]
    edge = margin * long_side
    return points[((points >= edge) & (points < np.subtract(frame.size, edge))).all(1)].astype(
        np.int32
    )
