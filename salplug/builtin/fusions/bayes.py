"""The fusion of CGVS: size search, feature weights, Bayes' rule and iteration."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from salplug import Frame, Fused, stretch

_LEVELS = 256


def none(frame: Frame, prior: np.ndarray, features: Mapping[str, np.ndarray]) -> Fused:
    """The prior as it is."""
    return Fused(prior)


def bayes(
    frame: Frame,
    prior: np.ndarray,
    features: Mapping[str, np.ndarray],
    *,
    passes: int = 3,
    smallest: float = 0.1,
    largest: float = 0.5,
    sizes: int = 21,
    bins: int = 21,
    median: float = 0.07,
) -> Fused:
    """Learn the object's features from the prior's top, and apply Bayes' rule, in several passes.

    The top is sought among `sizes` shares of the image. Between passes, a median filter
    `median` long sides wide makes the next prior.
    """
    if passes < 1 or sizes < 1 or not 2 <= bins <= 256 or not 0 < smallest <= largest < 1:
        raise ValueError("passes and sizes start at 1, bins lie in 2..256, and shares within 0..1")
    binned = [cv2.convertScaleAbs(stretch(values), alpha=bins - 1) for values in features.values()]
    weights = np.full(len(binned), 1 / max(1, len(binned)))
    shares = np.linspace(smallest, largest, sizes)
    posterior, maps = stretch(prior), []
    levels = cv2.convertScaleAbs(posterior, alpha=255)
    for index in range(passes):
        if index:
            levels = _median(cv2.convertScaleAbs(posterior, alpha=255), median)
        joint = np.array([
            cv2.calcHist([levels, values], [0, 1], None, [_LEVELS, bins], [0, _LEVELS, 0, bins])
            for values in binned
        ])  # fmt: skip
        if binned and (split := best_split(joint, weights, shares)):
            weights, tables = split
            evidence = sum(
                cv2.LUT(v, np.resize(table, 256)) for v, table in zip(binned, tables, strict=True)
            )
            chance = levels * np.float32(1 / 255) if index else posterior
            object_side = chance * np.exp(evidence)
            posterior = stretch(object_side / (object_side + (1 - chance)))
        maps.append(posterior)
    return Fused(posterior, dict(zip(features, weights.tolist(), strict=True)), maps)


def best_split(
    joint: np.ndarray, weights: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Cut the prior where its top differs most from the rest.

    `joint` counts pixels by feature, prior level and bin. Returns the new weights, and each bin's
    weighted log likelihood ratio, or `None` if no cut tells the two apart.
    """
    from_top = joint[:, ::-1].cumsum(1)
    counts = from_top[0, :-1].sum(1)  # as in the authors' code, shares are of the non-zero pixels
    cuts = np.searchsorted(counts, shares * counts[-1]).clip(max=len(counts) - 1)
    inside = from_top[:, cuts]
    outside = from_top[:, -1:] - inside
    usable = (inside[0].sum(1) > 0) & (outside[0].sum(1) > 0)
    inside, outside = (h / np.maximum(h.sum(2, keepdims=True), 1) for h in (inside, outside))
    gaps = np.abs((inside - outside) @ np.linspace(0, 1, joint.shape[2])) * usable
    best = np.argmax(weights @ gaps**2)
    if gaps[:, best].sum() < 1e-6:
        return None
    weights = gaps[:, best] / gaps[:, best].sum()
    ratios = np.log(inside[:, best] + 1e-9) - np.log(outside[:, best] + 1e-9)
    return weights, (weights[:, None] * ratios).astype(np.float32)


def _median(levels: np.ndarray, window: float) -> np.ndarray:
    reach = min(127, int(window * max(levels.shape) / 2))
    padded = cv2.copyMakeBorder(levels, reach, reach, reach, reach, cv2.BORDER_CONSTANT)
    height, width = levels.shape
    return cv2.medianBlur(padded, 2 * reach + 1)[reach : reach + height, reach : reach + width]
