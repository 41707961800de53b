"""Bayes' rule, evened out over neighbouring regions of like colour."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from salplug import Frame, Fused, stretch
from salplug.builtin.fusions.bayes import bayes
from salplug.builtin.superpixels import superpixels


def region_bayes(
    frame: Frame,
    prior: np.ndarray,
    features: Mapping[str, np.ndarray],
    *,
    regions: int = 200,
    evidence: float = 0.35,
    cohesion: float = 18.0,
    tolerance: float = 4.0,
    detail: float = 0.2,
    blur: float = 0.009,
    level: float = 0.33,
    follow: float = 0.8,
    slope: float = 20.0,
) -> Fused:
    """Add one pass of `bayes` to the prior, let like neighbours agree, and sharpen the result.

    Neighbours pull with `cohesion`, which falls by e for each `tolerance` of Lab distance. `detail`
    keeps a share of the unsmoothed map. The sum is blurred by a share of the long side, and a
    sigmoid of this `slope` cuts it at `level` plus `follow` times its mean.
    """
    first = bayes(frame, prior, features, passes=1)
    belief = stretch(prior) + np.float32(evidence) * first.map
    parts = frame.shared(superpixels, count=regions)
    a, b = np.nonzero(parts.adjacent)
    ties = np.zeros(parts.adjacent.shape)
    ties[a, b] = cohesion * np.exp(-parts.contrast(a, b) / tolerance)
    _, agreed = cv2.solve(
        np.diag(ties.sum(1) + 1) - ties, parts.mean(belief)[:, None], flags=cv2.DECOMP_CHOLESKY
    )
    smooth = stretch(parts.painted(agreed[:, 0]) + detail * belief)
    if blur:
        smooth = cv2.GaussianBlur(smooth, (0, 0), blur * max(frame.size))
    sharp = np.tanh(slope / 2 * (smooth - level - follow * smooth.mean()))
    return Fused(stretch(sharp), first.weights, [first.map, smooth])
