"""Turns labelled photos into the scenes that a camera meets: off-centre, crowded, empty, dim."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from training.models import HINTS
from training.teacher import Labelled, chances, square


@dataclass
class Scene:
    """A square picture and its targets, all of one size except the coarse hints."""

    bgr: np.ndarray
    mask: np.ndarray
    gaze: np.ndarray
    hints: np.ndarray
    weights: tuple[float, float, float]  # of mask, gaze and hints in the loss


class Studio:
    """Draws random scenes of one size."""

    def __init__(self, photos: list[Labelled]) -> None:
        self.photos = photos
        self.odds = np.cumsum(chances([photo.source for photo in photos]))
        self.objects = [photo for photo in photos if photo.source == "duts"]

    def scene(self, rng: np.random.Generator, side: int) -> Scene:
        kinds = (self.photo, self.pasted, self.pair, self.empty, self.shapes)
        scene = kinds[rng.choice(5, p=[0.80, 0.08, 0.06, 0.03, 0.03])](rng, side)
        scene.bgr = _degraded(rng, scene.bgr)
        return scene

    def photo(self, rng: np.random.Generator, side: int) -> Scene:
        return _view(rng, self.photos[np.searchsorted(self.odds[:-1], rng.random())], side)

    def _object(self, rng: np.random.Generator, side: int) -> Scene:
        return _view(rng, self.objects[rng.integers(len(self.objects))], side)

    def pair(self, rng: np.random.Generator, side: int) -> Scene:
        a, b = self._object(rng, side), self._object(rng, side)
        axis = int(rng.random() < 0.8)
        layers = ((a.bgr, b.bgr), (a.mask, b.mask), (a.gaze, b.gaze))
        bgr, mask, gaze = (square(np.concatenate(both, axis), side) for both in layers)
        return Scene(bgr, mask, gaze, a.hints, (1, 0.1, 0))

    def pasted(self, rng: np.random.Generator, side: int) -> Scene:
        bare = rng.random() < 0.6
        scene = self.empty(rng, side) if bare else self._object(rng, side)
        for _ in range(rng.integers(1, 4) if bare else 1):
            small = int(side * rng.uniform(0.18, 0.55))
            thing = self._object(rng, side)
            bgr, mask, gaze = (
                cv2.resize(layer, (small, small), interpolation=cv2.INTER_AREA)
                for layer in (thing.bgr, thing.mask, thing.gaze)
            )
            x, y = rng.integers(-side // 8, side - small + side // 8, 2).clip(0, side - small)
            spot = np.s_[y : y + small, x : x + small]
            scene.bgr[spot] = cv2.blendLinear(bgr, scene.bgr[spot], mask, 1 - mask)
            scene.mask[spot] = np.maximum(scene.mask[spot], mask)
            scene.gaze[spot] += gaze * mask * (side / small) ** 2 * (3 if bare else 0.7)
        scene.weights = (1, 0.1, 0)
        return scene

    def empty(self, rng: np.random.Generator, side: int) -> Scene:
        """A piece of some photo's background, or a plain wall."""
        wall = rng.uniform(0, 255, 3) + rng.normal(0, rng.uniform(0, 14), (3, 3, 1))
        bgr = cv2.resize(wall, (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 255)
        for _ in range(40 * (rng.random() < 0.7)):
            photo = self.objects[rng.integers(len(self.objects))]
            extent = (rng.uniform(0.35, 0.7, 2) * photo.mask.shape).astype(int)
            y, x = rng.integers(0, photo.mask.shape - extent)
            spot = np.s_[y : y + extent[0], x : x + extent[1]]
            if not photo.mask[spot].any():
                bgr = square(photo.bgr[spot], side)
                break
        nothing = np.zeros((side, side), np.float32)
        hints = np.zeros((side // 16, side // 16, HINTS), np.float32)
        return Scene(bgr.astype(np.uint8), nothing, nothing + 1, hints, (1, 0, 0))

    def shapes(self, rng: np.random.Generator, side: int) -> Scene:
        """A few plain shapes, which all stand out, or a crowd in which only the odd one does."""
        scene = self.empty(rng, side)
        crowd, cells = rng.random() < 0.5, int(rng.integers(3, 7))
        stretch, corners = rng.uniform(0.55, 1.1), rng.choice([3, 4, 40, 40])
        colours = [scene.bgr.mean((0, 1))]
        while len(colours) < 6:
            colour = rng.uniform(-60, 315, 3).clip(0, 255)
            if all(np.linalg.norm(colour - other) > 90 for other in (*colours[:2], colours[-1])):
                colours.append(colour)
        count = int(cells**2 * rng.uniform(0.7, 1)) if crowd else rng.integers(1, 5)
        radius = side / cells * rng.uniform(0.2, 0.42)
        for index, cell in enumerate(rng.permutation(cells**2)[:count]):
            if not crowd:
                radius, corners = side * rng.uniform(0.03, 0.18), rng.choice([3, 4, 4, 40, 40])
            centre = (np.array(divmod(cell, cells)) + rng.uniform(0.4, 0.6, 2)) * side / cells
            turn = (np.arange(corners) + 0.5) * 2 * np.pi / corners
            outline = centre + radius * np.c_[stretch * np.cos(turn), np.sin(turn)]
            points = [(16 * outline).astype(np.int32)]
            colour = colours[1 + (min(index, 1) if crowd else index)]
            cv2.fillPoly(scene.bgr, points, colour.tolist(), cv2.LINE_AA, 4)
            cv2.fillPoly(scene.mask, points, float(not crowd or index == 0), cv2.LINE_8, 4)
        scene.gaze = cv2.GaussianBlur(scene.mask, (0, 0), side / 30) + np.float32(1e-4)
        scene.weights = (1, 0.2, 0)
        return scene


def _view(rng: np.random.Generator, photo: Labelled, side: int) -> Scene:
    """Crop, tilt and mirror a photo with its targets."""
    extent = np.minimum(1, rng.uniform(0.68, 1.15) * rng.uniform(0.85, 1.15, 2))
    centre = 0.5 + (1 - extent) * rng.uniform(-0.5, 0.5, 2)
    tilt = rng.normal(0, 0.12) * (rng.random() < 0.35)
    axes = np.array([[1, -tilt], [tilt, 1]]) * extent * [rng.choice([-1, 1]), 1]

    def warp(layer: np.ndarray, size: int) -> np.ndarray:
        scale = np.array(layer.shape[1::-1])
        start = scale * (centre + axes.sum(1) * (0.5 / size - 0.5)) - 0.5
        matrix = np.c_[scale[:, None] * axes / size, start]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(layer, matrix, (size, size), None, flags, cv2.BORDER_REFLECT)

    weights = {"duts": (1, 0.2, 1), "davis": (1, 0.1, 1), "osie": (0.4, 0.6, 1)}
    return Scene(
        warp(photo.bgr, side),
        warp(photo.mask, side) / np.float32(255),
        warp(photo.gaze, side),
        warp(photo.hints.astype(np.float32), side // 16),
        weights.get(photo.source, (0.2, 0.3, 1)),
    )


def _degraded(rng: np.random.Generator, bgr: np.ndarray) -> np.ndarray:
    """Shift the colours, and sometimes add a webcam's blur, dim light or noise."""
    colourful = 0 if rng.random() < 0.06 else rng.uniform(0.6, 1.35)
    matrix = colourful * np.eye(3) + (1 - colourful) / 3
    gain = rng.uniform(0.12, 0.6) if rng.random() < 0.07 else rng.uniform(0.75, 1.25)
    matrix *= gain * rng.uniform(0.92, 1.08, (3, 1))
    bgr = cv2.transform(bgr, np.c_[matrix, np.full(3, gain * rng.uniform(-20, 20))])
    if rng.random() < 0.1:
        bgr = cv2.GaussianBlur(bgr, (0, 0), rng.uniform(0.5, 1.6))
    if rng.random() < 0.12:
        noise = rng.standard_normal(bgr.shape, np.float32) * np.float32(rng.uniform(1, 9))
        bgr = cv2.add(bgr, noise, dtype=cv2.CV_8U)
    return bgr
