"""Where the maps come from: a recipe, or another tool's files."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from salplug.errors import InputError
from salplug.evaluation.datasets import Sample, frame_files
from salplug.evaluation.scores import eight_bit
from salplug.gaze.maps import MAP_SUFFIXES, read_map
from salplug.gaze.names import files_by_stem

if TYPE_CHECKING:
    from salplug import Detector, Stream


class Prediction(NamedTuple):
    """An 8-bit map of the image's size, and the seconds that it took if they are known."""

    levels: np.ndarray
    seconds: float | None = None


class Method(Protocol):
    def predict(self, sample: Sample) -> Prediction:
        """Called with a video's frames in order. Raises `InputError` if it has no map."""


class Detecting:
    """A detector. Video goes through its stream, unless `frame_by_frame`."""

    def __init__(self, detector: Detector, *, frame_by_frame: bool = False) -> None:
        self._detector = detector
        self._frame_by_frame = frame_by_frame
        self._stream: Stream | None = None

    def predict(self, sample: Sample) -> Prediction:
        if sample.index == 0 and not self._frame_by_frame:
            self._stream = self._detector.stream()
        started = time.perf_counter()
        if self._stream is None:
            saliency = self._detector.detect(sample.image).saliency
        else:
            saliency = self._stream.push(sample.image, time=sample.time).saliency
        seconds = time.perf_counter() - started
        return Prediction(eight_bit(saliency, sample.image.shape[:2]), seconds)


class Saved:
    """Maps in a folder: `NAME.png` for an image, `NAME/00000.png` for a frame."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._images = files_by_stem(folder, MAP_SUFFIXES)
        self._frames: dict[int, Path] = {}

    def predict(self, sample: Sample) -> Prediction:
        if sample.index == 0:
            video = self._folder / sample.name
            self._frames = frame_files(video, MAP_SUFFIXES) if video.is_dir() else {}
        index = sample.index
        path = self._images.get(sample.name) if index is None else self._frames.get(index)
        if path is None:
            raise InputError(f"{self._folder} has no map for {sample.label}")
        values = read_map(path)
        if values.dtype != np.uint8:
            # Zero stays zero, since SIM and KL take the map as a density.
            values = values.astype(np.float64) - min(values.min(), 0)
            values /= values.max() or 1
        return Prediction(eight_bit(values, sample.image.shape[:2]))
