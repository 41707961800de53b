"""Converting image files with whatever says where people looked: maps, a model or a study."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from salplug.detector import Detector, create
from salplug.drawing import draw_regions
from salplug.errors import InputError
from salplug.gaze.conversion import convert
from salplug.gaze.maps import read_map
from salplug.media.stills import imread
from salplug.registry import installed
from salplug.views import render

if TYPE_CHECKING:
    from salplug.attention.conversion import Conversion
    from salplug.gaze.outlines import Regions
    from salplug.gaze.study import Gaze, Study


@dataclass(frozen=True)
class Converted:
    """One image's conversion, with its fixations, and any regions that replace its structures."""

    source: Path
    conversion: Conversion
    gaze: Gaze | None
    drawn: dict[str, np.ndarray] | None

    @cached_property
    def regions(self) -> dict[str, np.ndarray]:
        if self.drawn is not None:
            return self.drawn
        return {str(focus.id): focus.mask for focus in self.conversion.structures}

    def picture(self, view: str) -> np.ndarray:
        """The view of the structures. Drawn regions are always shown as an overlay."""
        if self.drawn is None:
            return render(self.conversion, view)
        return draw_regions(self.conversion.image, self.drawn, self.conversion.maps.prior)

    def summary(self) -> str:
        shapes = self.conversion.structures if self.drawn is None else self.drawn
        text = f"{self.source}: {_counted(len(shapes), 'structure')}"
        if self.gaze is None:
            return text
        text += f", {_counted(len(self.gaze.fixations), 'fixation')}"
        text += f", {_counted(len(self.gaze.viewers), 'viewer')}"
        dropped = self.gaze.dropped
        return f"{text}; dropped {dropped} off the image or without a position" if dropped else text


@dataclass(frozen=True)
class Converter:
    """Give one of `maps` (a file for each image), `model` and `study`.

    `stimuli` and `only` are as in `Study.on`; `single` and `sigma` as in `salplug.convert`.
    """

    detector: Detector
    maps: Mapping[Path, Path] = field(default_factory=dict)
    model: Detector | None = None
    study: Study | None = None
    stimuli: Sequence[str] = ()
    regions: Regions | None = None
    only: bool = True
    single: bool = False
    sigma: float | None = None

    def convert(self, source: Path) -> Converted:
        image = imread(source)
        size = image.shape[1], image.shape[0]
        gaze = drawn = None
        try:
            if self.study:
                gaze = self.study.on(source.name, size, stimuli=self.stimuli, only=self.only)
            if self.regions:
                drawn = self.regions.on(source.name, size, only=self.only)
            return Converted(source, self._conversion(source, image, gaze), gaze, drawn)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    def _conversion(self, source: Path, image: np.ndarray, gaze: Gaze | None) -> Conversion:
        if self.model:
            return self.detector.structures(
                image, self.model.detect(image).small, single=self.single
            )
        return convert(
            image,
            read_map(self.maps[source]) if self.maps else None,
            points=gaze.fixations if gaze else None,
            recipe=self.detector,
            single=self.single,
            sigma=self.sigma,
        )


def fixation_model(name: str) -> Detector:
    """The recipe of this name or file; failing that, the prior of this name on its own."""
    if name in installed().names("prior") and name not in installed().names("recipe"):
        return create({"priors": [name], "fusion": "none"})
    return create(name)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
