"""The step that search, conversion and video share: take the winner, grow it, inhibit it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np

from salplug.attention.focus import Region
from salplug.attention.growth import SPECK, grown, part_at
from salplug.result import THRESHOLD, Result

_MOST_PEAKS = 200


class Scene:
    """A map of winners, and a map whose connected parts are the objects known so far."""

    def __init__(self, result: Result, winners: np.ndarray, objects: np.ndarray) -> None:
        self.frame, self.recipe = result.frame, result.recipe
        self.winners, self.objects = winners, objects

    @classmethod
    def of(cls, result: Result) -> Scene:
        """Use the maps that the recipe's `[attention]` table names."""
        settings, nothing = result.recipe.attention, np.zeros_like(result.small)
        if result.maps.blank:
            return cls(result, nothing, nothing)
        winners = settings.winners(result.frame) if settings.winners else None
        if winners is None:
            # Blurring puts a flat-topped object's winner in its middle.
            side = max(result.frame.size) // 16 | 1
            winners = cv2.blur(result.small, (side, side))
        if isinstance(settings.objects, bool):
            objects = result.small if settings.objects else None
        else:
            objects = settings.objects(result.frame)
        return cls(result, winners, nothing if objects is None else objects)

    @cached_property
    def parts(self) -> np.ndarray:
        """A label image of the known objects."""
        return cv2.connectedComponents((self.objects >= THRESHOLD).view(np.uint8))[1]

    @cached_property
    def known(self) -> dict[int, Region]:
        """The known objects by label, without specks."""
        areas = np.bincount(self.parts.ravel())
        labels = np.flatnonzero(areas[1:] >= SPECK * self.parts.size) + 1
        return {int(n): Region.cut(self.objects, self.parts == n, self.winners) for n in labels}

    def regions(
        self, floor: float, guess: bool = True, grow_most: int = _MOST_PEAKS
    ) -> Iterator[Region]:
        """Yield objects in order of attention, growing winners above `floor` times the first.

        Only true peaks can win, so the slope round an inhibited object never does.
        """
        waiting = dict(self.known)
        taken = np.isin(self.parts, list(waiting))
        for point, score in peaks(self.winners, floor):
            label = part_at(self.parts, point)
            for ahead in sorted(waiting, key=lambda n: -waiting[n].score):
                if ahead == label or waiting[ahead].score >= score:
                    yield waiting.pop(ahead)
            if label in self.known or part_at(taken.view(np.uint8), point) or not grow_most:
                continue
            grow_most -= 1
            if region := grown(self.frame, self.recipe, self.winners, point, taken, guess):
                taken = taken | region.mask
                yield region
        yield from sorted(waiting.values(), key=lambda region: -region.score)


def peaks(values: np.ndarray, floor: float) -> list[tuple[tuple[int, int], float]]:
    """Return each local maximum above `floor` times the highest, from the highest down."""
    side = max(values.shape) // 24 | 1
    nearby = cv2.dilate(values, np.ones((side, side), np.uint8))
    tops = values >= np.maximum(nearby, max(floor * values.max(), 1e-3))
    _, plateaus = cv2.connectedComponents(tops.view(np.uint8))
    y, x = np.nonzero(tops)
    first = np.unique(plateaus[y, x], return_index=True)[1]
    order = first[np.argsort(-values[y, x][first], kind="stable")][:_MOST_PEAKS]
    return [((int(x[i]), int(y[i])), float(values[y[i], x[i]])) for i in order]
