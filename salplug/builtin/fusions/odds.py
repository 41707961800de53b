"""For a prior that is a probability already, such as a network's."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from salplug import Frame, Fused

_SUREST = 1e-3  # how near to 0 or 1 a prior is believed


def odds(
    frame: Frame,
    prior: np.ndarray,
    features: Mapping[str, np.ndarray],
    *,
    cue: str = "motion",
    reward: float = 2.5,
    penalty: float = 3.5,
    sharpness: float = 1.5,
) -> Fused:
    """Let one feature in 0..1 shift the prior's log odds, and scale them by `sharpness`.

    They rise by `reward` where the `cue` is 1, and fall by `penalty` where it is 0. If it abstains
    or is not in the recipe, they stay.
    """
    chance = prior.clip(_SUREST, 1 - _SUREST)
    logit = np.log(chance / (1 - chance))
    if cue in features:
        logit += (reward + penalty) * features[cue] - penalty
    return Fused((1 + np.tanh(sharpness / 2 * logit)) / 2)
