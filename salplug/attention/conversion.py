"""From a fixation map, or fixations, to the objects that were looked at."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from salplug.attention.focus import Focus, Region, numbered
from salplug.attention.growth import around, spot
from salplug.attention.scene import Scene, peaks
from salplug.frame import Frame
from salplug.hookspecs import Fused
from salplug.images import Picture, resize, stretch
from salplug.recipe import Recipe, resolve
from salplug.registry import installed
from salplug.result import THRESHOLD, Maps, Result, compute, framed

SIGMA = 0.03  # of the long side: about one degree of visual angle on a desktop screen
_FLOOR = 0.15  # of the highest peak, for a mode to get a structure
_VIEW = 96  # long side of the view of one mode
_MOST_VIEWS = 16  # modes that get a closer look
_PAPER = {"priors": [{"name": "gaussian-fit", "of": "given"}]}


class Conversion(Result):
    """A result whose map holds only what was looked at, as `structures` that do not overlap."""

    def __init__(self, base: Result, density: np.ndarray, regions: list[Region]) -> None:
        self.structures: list[Focus] = numbered(regions, base)
        saliency = np.zeros(base.frame.shape, np.float32)
        for region in regions:
            reach = cv2.dilate(region.mask.view(np.uint8), np.ones((5, 5), np.uint8))
            saliency = np.maximum(saliency, region.soft * reach)
        super().__init__(base.picture, base.frame, base.recipe, Maps(density, Fused(saliency)))

    @property
    def density(self) -> np.ndarray:
        """The fixation map, in 0..1 at the image's size."""
        return self.prior

    @cached_property
    def labels(self) -> np.ndarray:
        """Each pixel's structure id, or 0."""
        labels = np.zeros(self.picture.size[::-1], np.int32)
        for structure in reversed(self.structures):
            labels[structure.mask > 0] = structure.id
        return labels

    @cached_property
    def mask(self) -> np.ndarray:
        return (self.labels > 0) * np.uint8(255)


def convert(
    picture: Picture,
    recipe: Recipe,
    density: np.ndarray | None,
    points: np.ndarray | None,
    single: bool,
    sigma: float | None,
) -> Conversion:
    frame = framed(picture, recipe, None)
    base = Result(picture, frame, recipe, compute(picture, frame, recipe))
    if points is not None:
        x, y = (points * np.divide(frame.size, picture.size)).astype(np.int32).T
        cells = np.ravel_multi_index((y, x), frame.shape, mode="clip")
        density = np.bincount(cells, minlength=math.prod(frame.shape)).reshape(frame.shape)
    elif density is None:
        density = base.small
    density = stretch(cv2.resize(stretch(density), frame.size, interpolation=cv2.INTER_AREA))
    # A map may hold the fixations as single dots, which a slight blur flattens.
    if points is not None or cv2.blur(density, (5, 5)).max() < 0.35:
        share = min(1, sigma / max(picture.size)) if sigma else SIGMA
        density = stretch(cv2.GaussianBlur(density, (0, 0), share * max(frame.size)))
    if base.maps.blank or not density.any():
        return Conversion(base, density, [])
    if single:
        return Conversion(base, density, _single(picture, frame, density))
    scene = Scene(base, density, _looked_at(base, density))
    scene.parts = _shared_out(scene.parts, density, frame)
    regions = [
        region for region in scene.regions(_FLOOR, grow_most=_MOST_VIEWS) if region.score >= _FLOOR
    ]
    return Conversion(base, density, regions)


def _single(picture: Picture, frame: Frame, density: np.ndarray) -> list[Region]:
    """The paper's conversion: one Gaussian fitted to the map is the prior of CGVS."""
    paper = resolve(_PAPER, installed())
    fused = compute(picture, framed(picture, paper, {"map": density}), paper).fused
    values = resize(fused.map, frame.size)
    mask = values >= THRESHOLD
    return [replace(Region.cut(values, mask, density), weights=fused.weights)] if mask.any() else []


def _shared_out(parts: np.ndarray, density: np.ndarray, frame: Frame) -> np.ndarray:
    """Split each object that holds several separate modes between them, along colour edges."""
    modes = cv2.connectedComponents((density > _FLOOR).view(np.uint8))[1]
    owners: dict[int, set[int]] = defaultdict(set)
    for (x, y), _ in peaks(density, 2 * _FLOOR)[:_MOST_VIEWS]:
        owners[parts[y, x]].add(modes[y, x])
    parts = parts.copy()
    for part, held in owners.items():
        if part and len(held) > 1:
            inside, claims = parts == part, []
            for mode in sorted(held):
                seed = ((modes == mode) & inside).astype(np.float32)
                reach = cv2.ximgproc.dtFilter(frame.bgr, seed, max(frame.size) / 2, 250)
                away = cv2.distanceTransform((seed == 0).view(np.uint8), cv2.DIST_L2, 3)
                reach = cv2.GaussianBlur(reach / reach.max(), (0, 0), 1.5)
                claims.append(np.log(reach + 1e-4) - 10 * away / max(frame.size))
            parts[inside] = parts.max() + 1 + np.argmax(claims, 0)[inside]
    return parts


def _looked_at(base: Result, density: np.ndarray) -> np.ndarray:
    """Return the chance that each pixel belongs to an object that was looked at."""
    if base.recipe.attention.objects is False:
        return np.zeros_like(density)
    looked = density > _FLOOR
    odds = (_odds_closer if base.recipe.attention.closer else _odds_by_mode)(base, looked)
    odds += np.minimum(5 * np.sqrt(density) - 0.7, 3)
    return (1 + np.tanh(odds)) / 2


def _odds_closer(base: Result, looked: np.ndarray) -> np.ndarray:
    """A closer look finds the object that a stronger one outshines in the whole picture."""
    frame, closer = base.frame, base.recipe.attention.closer
    assert closer
    box = around(looked, 0.12 * max(frame.size), frame)
    whole, near = closer(frame), closer(frame.window(box, base.recipe.size))
    odds = _log_odds(base.small if whole is None else whole)
    if near is not None:
        window = np.zeros(frame.shape, np.uint8)
        window[spot(box)] = 1
        depth = cv2.distanceTransform(window, cv2.DIST_L2, 3)[spot(box)] / max(frame.size)
        trust = 0.6 * np.minimum(depth, 0.05) / 0.05  # fades out, or the window would leave a seam
        odds[spot(box)] += trust * (_log_odds(resize(near, box[2:])) - odds[spot(box)])
    return odds


def _odds_by_mode(base: Result, looked: np.ndarray) -> np.ndarray:
    """A training-free recipe finds one central object, so each mode gets a view of its own."""
    frame, chance = base.frame, np.zeros_like(base.small)
    _, modes, sizes, _ = cv2.connectedComponentsWithStats(looked.view(np.uint8))
    for mode in np.argsort(-sizes[1:, cv2.CC_STAT_AREA])[:_MOST_VIEWS] + 1:
        box = around(modes == mode, 0.09 * max(frame.size), frame)
        near = compute(base.picture, frame.window(box, _VIEW), base.recipe).fused.map
        chance[spot(box)] = np.maximum(chance[spot(box)], resize(near, box[2:]))
    return _log_odds(chance)


def _log_odds(chance: np.ndarray) -> np.ndarray:
    return 2 * np.arctanh(2 * chance.clip(1e-3, 1 - 1e-3) - 1)
