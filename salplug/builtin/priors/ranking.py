"""Manifold ranking (Yang, Zhang, Lu, Ruan and Yang, 2013)."""

from __future__ import annotations

import cv2
import numpy as np

from salplug import Frame, stretch
from salplug.builtin.superpixels import superpixels


def ranking(
    frame: Frame, *, regions: int = 200, falloff: float = 10.0, alpha: float = 0.99
) -> np.ndarray:
    """How weakly each region is tied to the image's four sides, by chains of like colours."""
    parts = frame.shared(superpixels, count=regions)
    steps, border = parts.adjacent.astype(np.float32), parts.sides.any(0)
    # OpenCV's algebra, because numpy's starts threads that cost more than these small matrices.
    linked = (cv2.gemm(steps, steps, 1, steps, 1) > 0) | (border & border[:, None])
    np.fill_diagonal(linked, False)
    a, b = np.nonzero(linked)
    ties = np.zeros(linked.shape)
    ties[a, b] = np.exp(
        -falloff * stretch(np.linalg.norm(parts.mean_lab[a] - parts.mean_lab[b], axis=1))
    )
    _, spread = cv2.invert(np.diag(ties.sum(1) + 1e-9) - alpha * ties, flags=cv2.DECOMP_CHOLESKY)
    np.fill_diagonal(spread, 0)
    apart = np.prod([1 - stretch(spread[side].sum(0)) for side in parts.sides], 0)
    return parts.painted(stretch(spread[apart >= apart.mean()].sum(0)))
