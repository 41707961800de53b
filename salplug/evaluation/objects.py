"""Measures of a map against an object mask, by the conventions of PySODMetrics.

All but weighted F depend only on how often each of the 256 levels occurs inside and outside the
mask, so they are computed from histograms.
"""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from salplug.errors import InputError
from salplug.evaluation.scores import EPSILON, Scores, at_or_above, eight_bit, histogram

_BETA_SQUARED = 0.3
_BLUR_REACH = 3


def score_objects(saliency: np.ndarray, mask: np.ndarray) -> Scores:
    """Score a map (uint8, or floats in 0..1, of any size) against a mask (see `binary_mask`).

    The map is stretched to 0..1 first. The values are `mae`, `max_f`, `mean_f`, `adaptive_f`,
    `weighted_f`, `s_measure`, `max_e_measure`, `mean_e_measure` and `adaptive_e_measure`. The
    curves are `precision`, `recall`, `false_positive_rate`, `f` and `e_measure`.
    """
    truth = binary_mask(mask).view(np.uint8)
    levels = eight_bit(saliency, truth.shape)
    blocks = _block_histograms(levels, truth)
    outside, inside = blocks.sum(axis=0)
    stretched = _stretched_levels(outside + inside)

    bins = (stretched * 255).astype(np.intp)
    hits, alarms = (at_or_above(np.bincount(bins, side, 256)) for side in (inside, outside))
    curves = _threshold_measures(hits, alarms, inside.sum(), outside.sum())
    chosen = stretched >= min(2 * (outside + inside) @ stretched / truth.size, 1)
    adaptive = _threshold_measures(inside @ chosen, outside @ chosen, inside.sum(), outside.sum())

    values = {
        "mae": (outside @ stretched + inside @ (1 - stretched)) / truth.size,
        "weighted_f": _weighted_f(cv2.LUT(levels, stretched.astype(np.float32)), truth),
        "s_measure": _s_measure(blocks, stretched),
    }
    for name in ("f", "e_measure"):
        values[f"max_{name}"] = curves[name].max()
        values[f"mean_{name}"] = curves[name].mean()
        values[f"adaptive_{name}"] = adaptive[name]
    return Scores({name: float(value) for name, value in values.items()}, curves)


def binary_mask(mask: np.ndarray) -> np.ndarray:
    """The object's pixels: those above 128, or above 0 in a mask of labels such as 0 and 1."""
    if mask.ndim != 2 or not mask.size:
        raise InputError(f"a mask must have rows and columns only, not the shape {mask.shape}")
    if mask.dtype == bool:
        return np.ascontiguousarray(mask)
    return np.ascontiguousarray(mask > (128 if mask.max() > 128 else 0.5))


def _stretched_levels(counts: np.ndarray) -> np.ndarray:
    """What each level becomes when the map is stretched to 0..1. A constant map stays as it is."""
    levels = np.arange(256) / 255
    low, high = levels[counts > 0][[0, -1]]
    return levels if low == high else np.clip((levels - low) / (high - low), 0, 1)


def _block_histograms(levels: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Histograms of shape (4, 2, 256): each block round the mask's centroid, outside and inside."""
    moments = cv2.moments(truth)
    x, y = (round(moments[name] / max(moments["m00"], 1)) + 1 for name in ("m10", "m01"))
    blocks = []
    for block in np.s_[:y, :x], np.s_[:y, x:], np.s_[y:, :x], np.s_[y:, x:]:
        inside = histogram(levels[block], truth[block])
        blocks.append((histogram(levels[block]) - inside, inside))
    return np.array(blocks)


def _threshold_measures(
    hits: np.ndarray, alarms: np.ndarray, positives: float, negatives: float
) -> dict[str, np.ndarray]:
    """The measures of binary maps, from their true and false positives."""
    precision = hits / np.maximum(hits + alarms, 1)
    recall = hits / max(positives, 1)
    f = (1 + _BETA_SQUARED) * precision * recall / (_BETA_SQUARED * precision + recall + EPSILON)
    return {
        "precision": precision,
        "recall": recall,
        "false_positive_rate": alarms / max(negatives, 1),
        "f": f,
        "e_measure": _e_measure(hits, alarms, positives, negatives),
    }


def _e_measure(
    hits: np.ndarray, alarms: np.ndarray, positives: float, negatives: float
) -> np.ndarray:
    """Enhanced alignment (Fan et al., 2018). A pixel's term takes one of only four values."""
    size = positives + negatives
    if not positives or not negatives:
        return (hits + negatives - alarms) / max(size - 1, 1)
    total = np.zeros_like(hits)
    for count, found, true in (
        (hits, 1, 1),
        (alarms, 1, 0),
        (positives - hits, 0, 1),
        (negatives - alarms, 0, 0),
    ):
        a, b = found - (hits + alarms) / size, true - positives / size
        total = total + count * (1 + 2 * a * b / (a * a + b * b + EPSILON)) ** 2 / 4
    return total / (size - 1)


def _s_measure(blocks: np.ndarray, stretched: np.ndarray) -> float:
    """Structure measure (Fan et al., 2017)."""
    outside, inside = blocks.sum(axis=0)
    size = blocks.sum()
    share = inside.sum() / size
    if share in (0, 1):
        return (inside @ stretched + outside @ (1 - stretched)) / size
    objects = share * _evenness(inside, stretched) + (1 - share) * _evenness(outside, 1 - stretched)
    regions = sum(b.sum() / size * _similarity(b, stretched) for b in blocks if b.any())
    return max(0, (objects + regions) / 2)


def _mean_and_variance(counts: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    # Shares rather than counts, so that a constant block has a variance of exactly zero.
    mean = counts / counts.sum() @ values
    return mean, counts @ (values - mean) ** 2 / max(counts.sum() - 1, 1)


def _evenness(counts: np.ndarray, values: np.ndarray) -> float:
    mean, variance = _mean_and_variance(counts, values)
    return 2 * mean / (mean**2 + 1 + variance**0.5)


def _similarity(block: np.ndarray, stretched: np.ndarray) -> float:
    sides = np.array([0.0, 1.0])
    mean, variance = _mean_and_variance(block.sum(axis=0), stretched)
    true_mean, true_variance = _mean_and_variance(block.sum(axis=1), sides)
    covariance = (sides - true_mean) @ block @ (stretched - mean) / max(block.sum() - 1, 1)
    agreement = 4 * mean * true_mean * covariance
    scale = (mean**2 + true_mean**2) * (variance + true_variance)
    return agreement / (scale + EPSILON) if agreement else float(scale == 0)


def _weighted_f(saliency: np.ndarray, truth: np.ndarray) -> float:
    """Weighted F (Margolin et al., 2014), with beta squared 1."""
    positives = cv2.countNonZero(truth)
    if not positives:
        return 0.0
    # Only the object's box, and what the blur reaches from it, needs each pixel's nearest point.
    x, y, width, height = cv2.boundingRect(truth)
    box = np.s_[
        max(y - _BLUR_REACH, 0) : y + height + _BLUR_REACH,
        max(x - _BLUR_REACH, 0) : x + width + _BLUR_REACH,
    ]
    background = 1 - truth
    rows, columns = distance_transform_edt(
        background[box], return_distances=False, return_indices=True
    )
    missed = (1 - saliency[box]).take(rows * rows.shape[1] + columns)
    kernel = (2 * _BLUR_REACH + 1,) * 2
    blurred = cv2.GaussianBlur(missed, kernel, 5, borderType=cv2.BORDER_CONSTANT)
    recall = 1 - cv2.mean(cv2.min(missed, blurred), truth[box])[0]

    distance = cv2.distanceTransform(background, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # The cap keeps the exponential clear of denormal numbers, which are slow.
    penalty = 2 - cv2.exp(np.minimum(distance, 200) * np.float32(np.log(0.5) / 5))
    alarms = cv2.mean(saliency * penalty, background)[0] * (truth.size - positives)
    precision = recall * positives / (recall * positives + alarms + EPSILON)
    return 2 * precision * recall / (precision + recall + EPSILON)
