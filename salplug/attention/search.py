"""Search through a still picture: each object once, in order of attention."""

from __future__ import annotations

from itertools import islice

import cv2
import numpy as np

from salplug.attention.focus import Focus, Region, numbered
from salplug.attention.scene import Scene
from salplug.errors import InputError
from salplug.images import reweighed
from salplug.result import THRESHOLD, Result

_FLOOR = 0.1  # of the first winner
_CROWDED = (0.26, 0.34)  # the area that the map is unsure of, against the leading object's
_LARGE = (0.12, 0.19)  # the leading object's share of the image, from one to maybe several
_SIZEABLE = (0.03, 0.08)  # the same for the other objects
_NOTICED = 0.33  # of the peak of gaze
_CRUMB = 0.12  # of the largest piece of an object


def search(result: Result, count: int) -> list[Focus]:
    if count < 0:
        raise InputError(f"count must not be negative, but it is {count}")
    scene = Scene.of(result)
    closer = result.recipe.attention.closer
    if closer and scene.known and scene.winners.any() and closer(result.frame) is not None:
        scene = Scene(result, scene.winners, _thinned(scene, closer(result.frame)))
    if scene.known and scene.winners.any():
        # The object that draws most gaze goes first, though a small one may have a sharper peak.
        lead = _lead(scene)
        if lead.score < scene.winners.max():
            others = scene.winners * np.float32(0.99 * lead.score / scene.winners.max())
            scene = Scene(result, np.where(lead.mask, scene.winners, others), scene.objects)
    return numbered(list(islice(scene.regions(_FLOOR), count)), result)


def _lead(scene: Scene) -> Region:
    return max(scene.known.values(), key=lambda region: scene.winners[region.mask].sum())


def _thinned(scene: Scene, chance: np.ndarray) -> np.ndarray:
    """In a crowded scene, drop from the object map what nobody would look at.

    There the map runs neighbours together, with the table that they stand on, and much of its
    `chance` is neither 0 nor 1. A clear leading object stays whole, and so does any small one.
    """
    lead = _lead(scene)
    crowding = np.interp((4 * chance * (1 - chance)).sum() / lead.area, _CROWDED, (0, 1))
    # Smoothing within like colours makes a cut follow the picture's edges.
    gaze = cv2.ximgproc.dtFilter(scene.frame.bgr, scene.winners, 0.06 * max(scene.frame.size), 150)
    neglect = np.clip(8 * np.log(np.maximum(gaze / (_NOTICED * gaze.max()), 1e-6)), -14, 0)
    thinned = scene.objects
    for region in scene.known.values():
        doubt = np.interp(region.mask.mean(), _LARGE if region is lead else _SIZEABLE, (0, 1))
        doubt *= crowding if region is lead else 1
        if doubt:
            near = cv2.dilate(region.mask.view(np.uint8), np.ones((5, 5), np.uint8))
            thinned = reweighed(thinned, doubt * neglect * near)
            _, pieces = cv2.connectedComponents((region.mask & (thinned >= THRESHOLD)).view("B"))
            areas = np.bincount(pieces.ravel(), minlength=2)[1:]
            crumbs = np.flatnonzero(areas < _CRUMB * areas.max()) + 1
            noticed = pieces[scene.winners > _NOTICED * scene.winners.max()]
            thinned[np.isin(pieces, np.setdiff1d(crumbs, noticed))] = 0
    return thinned
