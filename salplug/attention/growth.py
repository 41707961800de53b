"""Grows a winner that lies on no known object, in a window round it."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from salplug.attention.focus import Region
from salplug.frame import Box, Frame
from salplug.images import resize, stretch
from salplug.recipe import Recipe
from salplug.result import THRESHOLD

SPECK = 0.001  # of the image: a smaller region is no object
_WINDOW = 64  # long side at which features are compared
_FAINTEST = 0.06  # of the image's range, between an object's colours and those around it


def grown(
    frame: Frame,
    recipe: Recipe,
    winners: np.ndarray,
    point: tuple[int, int],
    taken: np.ndarray,
    guess: bool,
) -> Region | None:
    """Return the object at a winner, apart from what is taken, or `None` if nothing is there.

    The recipe's `closer` prior looks first. If it sees nothing, features decide, given `guess`.
    """
    hill = _hill(winners, point, taken)
    rims = cv2.dilate(taken.view(np.uint8), np.ones((7, 7), np.uint8))

    def placed(values: np.ndarray, box: Box) -> Region | None:
        soft = np.zeros(frame.shape, np.float32)
        soft[spot(box)] = resize(values, box[2:])
        _, parts = cv2.connectedComponents(((soft >= THRESHOLD) & ~taken).view(np.uint8))
        part = part_at(parts, point)
        mask = parts == part
        # What clings to a known object's outline is its rim, and no object of its own.
        if not part or np.mean(mask > rims) < max(SPECK, 0.6 * mask.mean()):
            return None
        return Region.cut(soft, mask, winners)

    def look(box: Box) -> Region | None:
        view = frame.window(box, _WINDOW)
        if closer := recipe.attention.closer:
            seen = closer(view.at(max(_WINDOW, *box[2:])))
            region = None if seen is None else placed(seen, box)
            if region or not guess:
                return region
        prior = resize(hill[spot(box)].astype(np.float32), view.size)
        prior = stretch(cv2.GaussianBlur(prior, (0, 0), _WINDOW / 16))
        fused = recipe.attention.grow.fuse(view, prior, recipe.features)
        region = placed(fused.map, box)
        if region and _distinct(frame, region.mask, taken):
            return replace(region, weights=fused.weights)
        return None

    width, height = cv2.boundingRect(hill.view(np.uint8))[2:]
    margin, found = max(0.09 * max(frame.size), 0.6 * (width * height) ** 0.5), None
    for box in dict.fromkeys(around(hill, wider * margin, frame) for wider in (1, 2.5)):
        found = look(box) or found
        if (found and not _overflows(found.mask, box)) or not (found or guess):
            break
    return found


def _overflows(mask: np.ndarray, box: Box) -> bool:
    """Whether the window's edge, and not the image's, cuts through an object."""
    window = np.zeros(mask.shape, np.uint8)
    window[spot(box)] = 1
    rim = window > cv2.erode(window, np.ones((3, 3), np.uint8))
    return bool(np.count_nonzero(mask & rim) > 0.1 * np.count_nonzero(rim))


def part_at(parts: np.ndarray, point: tuple[int, int]) -> int:
    """Return the label at a point, or the commonest one close by, or 0."""
    x, y = point
    reach = max(parts.shape) // 60
    near = parts[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1]
    return int(parts[y, x] or np.bincount(near[near > 0], minlength=1).argmax())


def _hill(winners: np.ndarray, point: tuple[int, int], taken: np.ndarray) -> np.ndarray:
    """Return where the winner's own peak is above half its height."""
    high = (winners >= winners[point[::-1]] / 2) & ~taken
    _, parts = cv2.connectedComponents(high.view(np.uint8))
    return parts == parts[point[::-1]]


def around(mask: np.ndarray, margin: float, frame: Frame) -> Box:
    """Return a mask's box with a margin, as far as the frame allows."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    left, top = max(0, x - round(margin)), max(0, y - round(margin))
    right = min(frame.size[0], x + width + round(margin))
    bottom = min(frame.size[1], y + height + round(margin))
    return left, top, right - left, bottom - top


def spot(box: Box) -> tuple[slice, slice]:
    return np.s_[box[1] : box[1] + box[3], box[0] : box[0] + box[2]]


def _distinct(frame: Frame, mask: np.ndarray, taken: np.ndarray) -> bool:
    """Whether a region differs from its surround, which a patch of bare background does not."""
    kernel = np.ones((5, 5), np.uint8)
    free = cv2.dilate(taken.view(np.uint8), kernel) == 0
    surround = cv2.dilate(mask.view(np.uint8), kernel, iterations=2) > mask
    if not (mask & free).any() or not (surround & free).any():
        return False
    inside, outside = (
        np.array(cv2.meanStdDev(frame.bgr, mask=(each & free).view(np.uint8)))
        for each in (mask, surround)
    )
    return bool(np.linalg.norm(inside - outside) > _FAINTEST * np.ptp(frame.bgr))
