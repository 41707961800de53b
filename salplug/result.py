"""The one computation behind every recipe, and its result."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from salplug.contrast import shows_something
from salplug.errors import InputError
from salplug.frame import Frame
from salplug.hookspecs import Fused
from salplug.images import Picture, fitted, resize, stretch
from salplug.parts import Features
from salplug.recipe import Recipe

THRESHOLD = 0.5
_WEIGHING_SIDE = 112  # means over a region need no more detail


class Maps(NamedTuple):
    """What a recipe made of a frame, at working size."""

    prior: np.ndarray
    fused: Fused
    blank: bool = False


def framed(
    picture: Picture, recipe: Recipe, inputs: Mapping[str, Any] | None, **history: Any
) -> Frame:
    maps = {name: np.asarray(value, np.float32) for name, value in (inputs or {}).items()}
    for name, value in maps.items():
        if value.ndim != 2 or not value.size:
            raise InputError(f"the input {name!r} must be a 2-D map, not of shape {value.shape}")
    return Frame(picture.small, fitted(picture.size, recipe.size), recipe.edges, maps, **history)


def compute(picture: Picture, frame: Frame, recipe: Recipe) -> Maps:
    """saliency = fusion(weighted mean of priors, features) x product of gates"""
    nothing = np.zeros(frame.shape, np.float32)
    if not shows_something(picture.small):
        return Maps(nothing, Fused(nothing), blank=True)
    voters = [part for part in recipe.priors if part.weight and part(frame) is not None]
    if not voters:
        return Maps(nothing, Fused(nothing))
    total = sum(part.weight for part in voters)
    prior = np.minimum(sum(part.weight / total * part(frame) for part in voters), 1)
    prior.flags.writeable = False
    fused = recipe.fusion.fuse(frame, prior, recipe.features)
    for gate in recipe.gates:
        if (values := gate(frame)) is not None:
            fused = fused._replace(map=fused.map * values)
    return Maps(prior, fused)


def binary(saliency: np.ndarray) -> np.ndarray:
    mask = np.greater_equal(saliency, THRESHOLD).view(np.uint8)
    return np.multiply(mask, 255, out=mask)


def feature_weights(frame: Frame, recipe: Recipe, mask: np.ndarray) -> dict[str, float]:
    """Return each feature's share of the difference between a region and the rest."""
    small = frame.at(min(_WEIGHING_SIDE, max(frame.size)))
    features = Features(small, recipe.features)
    inside = cv2.resize(mask.view(np.uint8), small.size, interpolation=cv2.INTER_NEAREST)
    gaps = {}
    for name in features:
        values = stretch(features[name])
        gaps[name] = abs(cv2.mean(values, inside)[0] - cv2.mean(values, 1 - inside)[0])
    total = sum(gaps.values())
    return {name: gap / total if total else 1 / len(gaps) for name, gap in gaps.items()}


class Result:
    """What stands out in one image. Full-size arrays are made when they are first read."""

    def __init__(self, picture: Picture, frame: Frame, recipe: Recipe, maps: Maps) -> None:
        self.picture, self.frame, self.recipe, self.maps = picture, frame, recipe, maps

    @property
    def image(self) -> np.ndarray:
        """The input, as uint8 BGR."""
        return self.picture.bgr

    @property
    def small(self) -> np.ndarray:
        """The saliency map at working size."""
        return self.maps.fused.map

    @cached_property
    def saliency(self) -> np.ndarray:
        """float32 in 0..1."""
        return self._enlarged(self.small)

    @cached_property
    def mask(self) -> np.ndarray:
        """uint8, 255 on all that stands out and 0 elsewhere."""
        return binary(self.saliency)

    @cached_property
    def prior(self) -> np.ndarray:
        """The weighted mean of the priors."""
        return self._enlarged(self.maps.prior)

    @cached_property
    def weights(self) -> dict[str, float]:
        """The importance of each feature, from the fusion or else measured on the mask."""
        if self.maps.fused.weights or self.small.max() < THRESHOLD:
            return dict(self.maps.fused.weights)
        return feature_weights(self.frame, self.recipe, self.small >= THRESHOLD)

    def _enlarged(self, values: np.ndarray) -> np.ndarray:
        # Interpolation can round a hair past 1, and clipping the small map is the cheaper cure.
        return resize(np.minimum(values, np.float32(1 - 1e-6)), self.picture.size)
