"""Reading a folder of images with masks or fixations, or of videos with a mask for each frame."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from salplug.errors import InputError, one_line
from salplug.evaluation.objects import binary_mask
from salplug.gaze.names import files_by_stem, listing
from salplug.images import Size
from salplug.media import VIDEO_SUFFIXES
from salplug.media.stills import IMAGE_SUFFIXES, imread

Complain = Callable[[str], None]

_MOST_ELSEWHERE = 50_000  # negatives for shuffled AUC; more would only cost time
_T = TypeVar("_T")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    """An image, or frame `index` of the video `name`, with its truth."""

    name: str
    image: np.ndarray
    mask: np.ndarray | None = None
    points: np.ndarray | None = None
    elsewhere: np.ndarray | None = None
    index: int | None = None
    time: float = 0.0

    @property
    def label(self) -> str:
        return self.name if self.index is None else f"{self.name}/{self.index:05}"


def open_dataset(folder: Path, complain: Complain, only: Sequence[str] = ()) -> Images | Videos:
    """`complain` hears of each file that is left out. `only` has names or shell patterns."""
    if (folder / "images").is_dir():
        return Images(folder, complain, only)
    if files_by_stem(folder, VIDEO_SUFFIXES):
        return Videos(folder, complain, only)
    raise InputError(
        f"{folder} is no data set: it needs images/ with masks/ or fixations/, "
        "or videos NAME.mp4 with masks NAME/00000.png"
    )


class Images:
    """`images/NAME.jpg` with `masks/NAME.png`, `fixations/NAME.csv` or both."""

    def __init__(self, folder: Path, complain: Complain, only: Sequence[str]) -> None:
        self._complain = complain
        images = files_by_stem(folder / "images", IMAGE_SUFFIXES)
        self._truths = {
            kind: files_by_stem(folder / kind, suffixes)
            for kind, suffixes in (("masks", IMAGE_SUFFIXES), ("fixations", {".csv", ".tsv"}))
            if (folder / kind).is_dir()
        }
        if not self._truths:
            raise InputError(f"{folder} has images/ but neither masks/ nor fixations/")
        self.has_masks = "masks" in self._truths
        self._images = {name: images[name] for name in _chosen(images, only)}
        for kind, files in self._truths.items():
            for name in [] if only else sorted(files.keys() - images.keys()):
                complain(f"{files[name]} has no image")
            for name in sorted(self._images.keys() - files.keys()):
                complain(f"{self._images.pop(name)} has nothing in {folder / kind}")

    def __len__(self) -> int:
        return len(self._images)

    def __iter__(self) -> Iterator[Sample]:
        looks = dict(self._each(self._fixations)) if "fixations" in self._truths else {}
        # Fixations as fractions of their image, and the image that each belongs to.
        pool = np.vstack([np.empty((0, 2)), *(points / size for points, size in looks.values())])
        owners = np.repeat(list(looks), [len(points) for points, _ in looks.values()])
        kept = np.random.default_rng(0).permutation(len(pool))[:_MOST_ELSEWHERE]
        pool, owners = pool[kept], owners[kept]

        def sample(name: str, image: np.ndarray) -> Sample:
            mask = _read_mask(self._truths["masks"][name], image) if self.has_masks else None
            if not looks:
                return Sample(name, image, mask)
            points, size = looks[name]
            return Sample(name, image, mask, points, pool[owners != name] * size)

        yield from (made for _, made in self._each(sample))

    def _each(self, read: Callable[[str, np.ndarray], _T]) -> Iterator[tuple[str, _T]]:
        """Read something of each image. One that fails is named once, and dropped for good."""
        for name, path in list(self._images.items()):
            try:
                yield name, read(name, imread(path))
            except (InputError, OSError) as error:
                self._complain(one_line(error))
                del self._images[name]

    def _fixations(self, name: str, image: np.ndarray) -> tuple[np.ndarray, Size]:
        from salplug.gaze.study import Study

        path, size = self._truths["fixations"][name], (image.shape[1], image.shape[0])
        gaze = Study(path).on(self._images[name].name, size)
        if gaze.fixations.is_empty():
            raise InputError(f"{path}: no fixation lies on the image")
        if gaze.dropped:
            _log.warning("%s: dropped %d fixations that are not on the image", path, gaze.dropped)
        return gaze.fixations.select("x", "y").to_numpy(), size


class Videos:
    """`NAME.mp4` with `NAME/00000.png` and so on, named by the frame's index from 0."""

    has_masks = True

    def __init__(self, folder: Path, complain: Complain, only: Sequence[str]) -> None:
        self._complain = complain
        videos = files_by_stem(folder, VIDEO_SUFFIXES)
        self._masks: dict[Path, dict[int, Path]] = {}
        for name in _chosen(videos, only):
            if (folder / name).is_dir():
                self._masks[videos[name]] = frame_files(folder / name, IMAGE_SUFFIXES)
            else:
                complain(f"{videos[name]} has no folder of masks {folder / name}")
        for path in [] if only else sorted(folder.iterdir()):
            if path.is_dir() and path.name not in videos and frame_files(path, IMAGE_SUFFIXES):
                complain(f"{path} has no video")

    def __len__(self) -> int:
        return sum(map(len, self._masks.values()))

    def __iter__(self) -> Iterator[Sample]:
        """Every frame, since a stream needs them all. One whose mask is unusable has none."""
        for video, masks in self._masks.items():
            try:
                yield from self._frames(video, dict(masks))
            except (InputError, OSError) as error:
                self._complain(one_line(error))

    def _frames(self, video: Path, masks: dict[int, Path]) -> Iterator[Sample]:
        from salplug.media.reader import VideoReader

        with VideoReader(video) as reader:
            for index, frame in enumerate(reader):
                mask = None
                try:
                    if index not in masks:
                        raise InputError(f"frame {index} of {video} has no mask")
                    mask = _read_mask(masks.pop(index), frame.image)
                except InputError as error:
                    self._complain(one_line(error))
                yield Sample(video.stem, frame.image, mask, index=index, time=frame.time)
        for path in masks.values():
            self._complain(f"{path} has no frame in {video}")


def frame_files(folder: Path, suffixes: Collection[str]) -> dict[int, Path]:
    """The files whose name is a frame's index."""
    files = files_by_stem(folder, suffixes)
    return {int(stem): path for stem, path in files.items() if stem.isdecimal()}


def _chosen(names: Collection[str], patterns: Sequence[str]) -> list[str]:
    chosen = set() if patterns else set(names)
    for pattern in patterns:
        if not (found := {n for n in names if n == pattern or fnmatchcase(n, pattern)}):
            raise InputError(f"nothing is named {pattern!r}; there are {listing(names)}")
        chosen |= found
    return sorted(chosen)


def _read_mask(path: Path, image: np.ndarray) -> np.ndarray:
    pixels = imread(path, alpha=True)
    if pixels.shape[:2] != image.shape[:2]:
        sizes = (f"{array.shape[1]}x{array.shape[0]}" for array in (pixels, image))
        raise InputError("{}: the mask is {} but its image is {}".format(path, *sizes))
    blue, green, red, *alpha = cv2.split(pixels)
    if alpha and np.ptp(alpha[0]):
        return binary_mask(alpha[0])
    brightest = cv2.max(cv2.max(blue, green), red)
    # A palette gives each object a colour of its own, on black.
    coloured = cv2.absdiff(brightest, cv2.min(cv2.min(blue, green), red)).max() > 64
    return brightest > 64 if coloured else binary_mask(brightest)
