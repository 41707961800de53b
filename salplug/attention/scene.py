"""The step that search, conversion and video share: take the winner, grow it, inhibit it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import cv2
import numpy as np

from salplug.attention.focus import Focus, Region, numbered
from salplug.attention.growth import SPECK, grown, part_at
from salplug.errors import InputError
from salplug.images import reweighed
from salplug.result import THRESHOLD, Result

_MOST_PEAKS = 200
_SEARCH_FLOOR = 0.1
_DOMINANT = 0.85  # of all gaze, on one object
_NOTICED = 0.25  # of the peak of gaze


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


def search(result: Result, count: int) -> list[Focus]:
    if count < 0:
        raise InputError(f"count must not be negative, but it is {count}")
    scene = Scene.of(result)
    if result.recipe.attention.closer:
        scene = Scene(result, scene.winners, _thinned(scene))
    return numbered(list(islice(scene.regions(_SEARCH_FLOOR), count)), result)


def _thinned(scene: Scene) -> np.ndarray:
    """In a crowded scene, drop from the object map what nobody would look at.

    There the map runs neighbours together, with the table that they stand on. Where one object
    draws nearly all of the gaze, it stays whole.
    """
    if not scene.known or not scene.winners.any():
        return scene.objects
    lead = max(scene.winners[region.mask].sum() for region in scene.known.values())
    crowding = np.clip((_DOMINANT - lead / scene.winners.sum()) / 0.15, 0, 1)
    gaze = cv2.GaussianBlur(scene.winners, (0, 0), 0.027 * max(scene.frame.size))
    neglect = np.clip(4 * np.log(gaze / (_NOTICED * gaze.max()) + 1e-6), -6, 0)
    thinned = reweighed(scene.objects, crowding * neglect)
    _, pieces = cv2.connectedComponents((thinned >= THRESHOLD).view(np.uint8))
    for region in scene.known.values():
        areas = np.bincount(pieces[region.mask], minlength=2)[1:]
        crumbs = np.flatnonzero((areas > 0) & (areas < 0.12 * areas.max())) + 1
        thinned[np.isin(pieces, crumbs)] = 0
    return thinned
