"""For a prior that is a probability already, such as a network's."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from salplug import Frame, Fused

_SUREST = 1e-3  # how near to 0 or 1 a prior is believed


def odds(
    frame: Frame,
    prior: np.ndarray,
    features: Mapping[str, np.ndarray],
    *,
    cue: str = "motion",
    reward: float = 1.8,
    penalty: float = 4.5,
    sharpness: float = 1.5,
) -> Fused:
    """Let one feature in 0..1 shift the prior's log odds, and scale them by `sharpness`.

    They rise by `reward` where the `cue` is 1, and fall by `penalty` where it is 0. If it abstains
    or is not in the recipe, they stay.
    """
    chance = prior.clip(_SUREST, 1 - _SUREST)
    logit = np.log(chance / (1 - chance))
    if cue in features:
        logit += reward * features[cue] - penalty * _neglect(prior, features[cue])
    return Fused((1 + np.tanh(sharpness / 2 * logit)) / 2)


def _neglect(prior: np.ndarray, cue: np.ndarray) -> np.ndarray:
    """How far each pixel's object lacks the cue, provided that some other object has it.

    So a person stays whole when an arm moves, and rippling water takes nothing from a statue.
    """
    parts = cv2.connectedComponents((prior > 0.5).view(np.uint8))[1]
    inside = parts > 0
    labels = parts[inside]
    shares = np.bincount(labels, cue[inside]) / np.bincount(labels).clip(1)
    lack = 1 - cue
    lack[inside] = np.minimum(lack[inside], 1 - (2.4 * shares).clip(0, 0.8)[labels])
    return lack * min(1, 2.5 * float((cue * prior).sum() / max(cue.sum(), 1e-6)))
