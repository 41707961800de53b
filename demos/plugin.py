"""A prior of your own on a video, with no package: python demos/plugin.py VIDEO

`salplug new-plugin NAME` makes such a function installable.
"""

import sys

import numpy as np

import salplug
import salplug.testing
from salplug.profiling import Profile


def warm(frame: salplug.Frame, *, gain: float = 1.0) -> np.ndarray:
    """Favour red over blue."""
    blue, _, red = np.moveaxis(frame.bgr / np.float32(255), 2, 0)
    return np.clip(gain * (red - blue), 0, 1)


salplug.testing.check_prior(warm)
profile = Profile()
recipe = {"priors": [{"name": warm, "gain": 2, "weight": 3}, "center"]}
for step in salplug.stream(sys.argv[1], salplug.create(recipe, profile=profile)):
    for event in step.events:
        print(event)
print(profile.table())
