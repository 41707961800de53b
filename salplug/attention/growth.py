"""Grows a winner that lies on no known object, in a window round it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from salplug.attention.focus import Region
from salplug.frame import Box, Frame
from salplug.images import resize
from salplug.recipe import Recipe
from salplug.result import THRESHOLD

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
    box = _window(hill, frame)
    view = frame.window(box, _WINDOW)
    spot = np.s_[box[1] : box[1] + box[3], box[0] : box[0] + box[2]]
    hill = cv2.GaussianBlur(resize(hill[spot].astype(np.float32), view.size), (0, 0), _WINDOW / 16)

    def placed(values: np.ndarray, weights: Mapping[str, float] | None = None) -> Region | None:
        soft = np.zeros(frame.shape, np.float32)
        soft[spot] = resize(values, box[2:])
        _, parts = cv2.connectedComponents(((soft >= THRESHOLD) & ~taken).view(np.uint8))
        part = part_at(parts, point)
        return replace(Region.cut(soft, parts == part, winners), weights=weights) if part else None

    if closer := recipe.attention.closer:
        seen = closer(view.at(max(_WINDOW, *box[2:])))
        region = None if seen is None else placed(seen)
        if region or not guess:
            return region
    fused = recipe.attention.grow.fuse(view, hill / max(hill.max(), 1e-6), recipe.features)
    region = placed(fused.map, fused.weights)
    return region if region and _distinct(frame, region.mask, taken) else None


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


def _window(hill: np.ndarray, frame: Frame) -> Box:
    x, y, width, height = cv2.boundingRect(hill.view(np.uint8))
    margin = round(max(0.09 * max(frame.size), 0.6 * (width * height) ** 0.5))
    left, top = max(0, x - margin), max(0, y - margin)
    return (
        left,
        top,
        min(frame.size[0], x + width + margin) - left,
        min(frame.size[1], y + height + margin) - top,
    )


def _distinct(frame: Frame, mask: np.ndarray, taken: np.ndarray) -> bool:
    """Whether a region differs from its surround, which a patch of bare background does not."""
    inside, kernel = mask.view(np.uint8), np.ones((5, 5), np.uint8)
    free = 1 - cv2.dilate(taken.view(np.uint8), kernel)
    masks = inside & free, (cv2.dilate(inside, kernel, iterations=2) - inside) & free
    if not all(map(np.any, masks)):
        return False
    gap = np.subtract(*(cv2.meanStdDev(frame.bgr, mask=each) for each in masks))
    return bool(np.linalg.norm(gap) > _FAINTEST * np.ptp(frame.bgr))
