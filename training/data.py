"""The training pictures, their public labels, and the validation split."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

GAZE_SIZE = 80
GAZE_SIGMA = 0.03  # of the long side: one degree of visual angle in OSIE
VIDEO_STEP = 4


@dataclass
class Sample:
    """One picture with a mask, fixations (x and y in 0..1), or both."""

    source: str
    name: str
    bgr: np.ndarray
    mask: np.ndarray | None = None
    points: np.ndarray | None = None

    @property
    def held_out(self) -> bool:
        share = 25 if self.points is None else 10
        return self.source != "davis" and zlib.crc32(self.name.encode()) % share == 0

    def density(self) -> np.ndarray:
        """Return the blurred fixations on a square grid, with a mean of 1."""
        assert self.points is not None
        counts = np.histogram2d(*self.points.T[::-1], bins=GAZE_SIZE, range=[(0, 1)] * 2)[0]
        height, width = self.bgr.shape[:2]
        sigma = GAZE_SIGMA * max(height, width) * GAZE_SIZE
        blurred = cv2.GaussianBlur(
            counts, (0, 0), sigma / width, sigmaY=sigma / height, borderType=cv2.BORDER_CONSTANT
        )
        return (blurred / blurred.mean()).astype(np.float32)


def load(data: Path) -> list[Sample]:
    samples = [s for path in sorted(data.glob("train/*.zip")) for s in _archive(path)]
    clips = sorted(data.glob("davis/*.mp4"))
    # Every third sequence stays unseen, so that video scores can be reported on it.
    return samples + [s for i, clip in enumerate(clips) if i % 3 != 2 for s in _clip(clip)]


def _archive(path: Path) -> Iterator[Sample]:
    source = "duts" if path.stem.startswith("duts") else path.stem.removeprefix("gaze-")
    with zipfile.ZipFile(path) as archive:

        def picture(name: str, flags: int) -> np.ndarray:
            return np.asarray(cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), flags))

        for name in sorted(n for n in archive.namelist() if n.endswith(".webp")):
            sample = Sample(source, Path(name).stem, picture(name, cv2.IMREAD_COLOR))
            if source == "duts":
                sample.mask = picture(f"masks/{sample.name}.png", cv2.IMREAD_GRAYSCALE)
            else:
                table = io.BytesIO(archive.read(f"fixations/{sample.name}.csv"))
                points = np.loadtxt(table, delimiter=",", skiprows=1, usecols=(2, 3))
                sample.points = np.clip(points / sample.bgr.shape[1::-1], 0, 0.9999)
            yield sample


def _clip(path: Path) -> Iterator[Sample]:
    capture = cv2.VideoCapture(str(path))
    for index, mask_path in enumerate(sorted(path.with_suffix("").glob("*.png"))):
        _, bgr = capture.read()
        if index % VIDEO_STEP == 0:
            mask = np.asarray(cv2.imread(str(mask_path), cv2.IMREAD_GRAYSCALE))
            bgr, mask = (
                cv2.resize(a, (384, 216), interpolation=cv2.INTER_AREA) for a in (bgr, mask)
            )
            yield Sample("davis", f"{path.stem}-{index}", bgr, mask)
