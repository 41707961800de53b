"""Measures of a map against human fixations."""

from __future__ import annotations

import cv2
import numpy as np

from salplug.errors import InputError
from salplug.evaluation.scores import EPSILON, Scores, at_or_above, eight_bit, histogram

# About one degree of visual angle in the usual laboratory: 24 px on a picture 800 px wide.
_SIGMA_OF_LONG_SIDE = 0.03


def score_fixations(
    saliency: np.ndarray,
    points: np.ndarray,
    *,
    elsewhere: np.ndarray | None = None,
    sigma: float | None = None,
) -> Scores:
    """Score a map (uint8, or floats in 0..1) against (N, 2) fixations, x and y in its pixels.

    The values are `auc_judd`, `nss`, `cc`, `sim` and `kl`, and the curves `fixated` and
    `unfixated`, the shares of such pixels that pass each threshold. `elsewhere`, the fixations on
    other images scaled to this one, adds `shuffled_auc`. `sigma` blurs the fixations for CC, SIM
    and KL; by default it is 3% of the long side. Points off the map are left out.
    """
    levels = eight_bit(saliency, saliency.shape)
    pixels = _pixels(points, levels.shape)
    if not pixels.size:
        raise InputError("no fixation lies on the image")
    fixated = np.bincount(levels.take(np.unique(pixels)), minlength=256)
    everywhere = histogram(levels)
    unfixated = everywhere - fixated

    centred = np.arange(256) - everywhere / levels.size @ np.arange(256)
    deviation = np.sqrt(everywhere @ centred**2 / levels.size)
    values = {
        "auc_judd": _auc_judd(fixated, unfixated),
        "nss": fixated @ centred / fixated.sum() / deviation if deviation else 0.0,
        **_compare_densities(levels, _density(pixels, levels.shape, sigma)),
    }
    if elsewhere is not None and (others := _pixels(elsewhere, levels.shape)).size:
        positives, negatives = (
            np.bincount(levels.take(p), minlength=256) for p in (pixels, others)
        )
        beaten = np.cumsum(negatives) - negatives / 2
        values["shuffled_auc"] = positives @ beaten / (pixels.size * others.size)
    curves = {
        "fixated": at_or_above(fixated) / fixated.sum(),
        "unfixated": at_or_above(unfixated) / max(unfixated.sum(), 1),
    }
    return Scores({name: float(value) for name, value in values.items()}, curves)


def _pixels(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The flat index of each point that lies on the image."""
    x, y = np.asarray(points, np.float64).T
    on = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    return y[on].astype(np.intp) * shape[1] + x[on].astype(np.intp)


def _auc_judd(fixated: np.ndarray, unfixated: np.ndarray) -> float:
    """The mean of what breaking ties at random gives, so that the score is the same each time."""
    level = np.repeat(np.arange(256), fixated[::-1])
    rank = np.arange(1, len(level) + 1)
    # The k fixations of a level split its unfixated pixels into k + 1 runs of equal mean length.
    runs_left = at_or_above(fixated)[level] - rank + 1
    not_passed = unfixated[::-1][level] * runs_left / (fixated[::-1][level] + 1)
    alarms = (at_or_above(unfixated)[level] - not_passed) / max(unfixated.sum(), 1)
    return float(np.trapezoid(np.r_[0, rank / len(rank), 1], np.r_[0, alarms, 1]))


def _density(pixels: np.ndarray, shape: tuple[int, ...], sigma: float | None) -> np.ndarray:
    counts = np.zeros(shape, np.float32)
    np.add.at(counts.reshape(-1), pixels, np.float32(1))
    sigma = sigma or _SIGMA_OF_LONG_SIDE * max(shape)
    density = cv2.GaussianBlur(counts, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)
    return density / np.float32(cv2.sumElems(density)[0])


def _compare_densities(levels: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    total = cv2.sumElems(levels)[0]
    predicted = levels * np.float32(1 / total) if total else np.full_like(truth, 1 / truth.size)
    correlation = 0.0
    if np.ptp(levels) and np.ptp(truth):
        a, b = predicted - predicted.mean(), truth - truth.mean()
        correlation = cv2.sumElems(a * b)[0] / (cv2.norm(a) * cv2.norm(b))
    return {
        "cc": correlation,
        "sim": cv2.sumElems(cv2.min(predicted, truth))[0],
        "kl": cv2.sumElems(truth * np.log(EPSILON + truth / (predicted + EPSILON)))[0],
    }
