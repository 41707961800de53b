"""Made-up scenes whose right answer is known."""

import cv2
import numpy as np

from salplug import builtin

RECIPES = list(builtin.salplug_recipes())
RED, GREEN, BLUE, YELLOW = (30, 30, 220), (40, 170, 40), (220, 90, 30), (30, 220, 240)


def wall(level=120, noise=0, size=(320, 240), seed=0):
    values = np.random.default_rng(seed).normal(level, noise, (*size[::-1], 3))
    return values.clip(0, 255).astype(np.uint8)


def cloth(size=(320, 240), seed=0):
    """A faint grey texture, in which optical flow finds a hold."""
    return cv2.GaussianBlur(wall(120, 25, size, seed)[..., [0, 0, 0]].copy(), (0, 0), 2)


def discs(*each, size=(320, 240)):
    """Cloth with a disc for each (x, y, radius, colour)."""
    image = cloth(size)
    for x, y, radius, colour in each:
        cv2.circle(image, (round(x), round(y)), radius, colour, -1, cv2.LINE_AA)
    return image


def disc_mask(x, y, radius, size=(320, 240)):
    return cv2.circle(np.zeros(size[::-1], np.uint8), (round(x), round(y)), radius, 255, -1)


def photo(name):
    from skimage import data

    return cv2.cvtColor(getattr(data, name)(), cv2.COLOR_RGB2BGR)


def overlap(a, b):
    """Intersection over union."""
    return np.count_nonzero((a > 0) & (b > 0)) / max(1, np.count_nonzero((a > 0) | (b > 0)))
