"""One frame of video, turned into BGR only when and as large as it is needed."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from salplug.media import hdr

Size = tuple[int, int]


@dataclass
class VideoFrame:
    """A frame as a player shows it: upright, with square pixels, in ordinary colours.

    `size` is (width, height). `time` is in seconds from the start of the video.
    """

    size: Size
    _convert: Callable[[Size], np.ndarray] = field(repr=False)
    time: float = 0.0
    _made: dict[Size, np.ndarray] = field(default_factory=dict, repr=False)

    @property
    def image(self) -> np.ndarray:
        """The whole frame as uint8 BGR."""
        return self._at(self.size)

    def shrunk(self, long_side: int) -> np.ndarray:
        """A BGR copy that is at most `long_side` long, made without the full-size `image`."""
        scale = min(1, long_side / max(self.size))
        width, height = self.size
        return self._at((max(1, round(width * scale)), max(1, round(height * scale))))

    def _at(self, size: Size) -> np.ndarray:
        if size not in self._made:
            self._made[size] = self._convert(size)
        return self._made[size]


def from_array(bgr: np.ndarray) -> VideoFrame:
    size = bgr.shape[1], bgr.shape[0]
    return VideoFrame(
        size, partial(cv2.resize, bgr, interpolation=cv2.INTER_AREA), _made={size: bgr}
    )


def from_decoded(frame: av.VideoFrame, pixel_aspect: float) -> VideoFrame:
    turn = _Turn.of(frame)
    size = turn.size((max(1, round(frame.width * pixel_aspect)), frame.height))
    return VideoFrame(size, partial(_to_bgr, frame, turn))


@dataclass(frozen=True)
class _Turn:
    """A display matrix as an optional transposition followed by optional flips."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> _Turn:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def size(self, size: Size) -> Size:
        return (size[1], size[0]) if self.transpose else size

    def apply(self, image: np.ndarray) -> np.ndarray:
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip_x:
            image = cv2.flip(image, 1)
        return cv2.flip(image, 0) if self.flip_y else image


class _Scalers(threading.local):
    """Setting a scaler up costs more than running it, so each thread keeps its own."""

    def __init__(self) -> None:
        self.full, self.sampler, self.small = (VideoReformatter() for _ in range(3))


_scalers = _Scalers()


def _to_bgr(frame: av.VideoFrame, turn: _Turn, size: Size) -> np.ndarray:
    width, height = turn.size(size)
    full = height == frame.height
    scaler = _scalers.full if full else _scalers.small
    source = frame
    if 3 * width < frame.width and 3 * height < frame.height:
        # Four samples for each pixel do, so that the cost does not grow with the video's size.
        source = _scalers.sampler.reformat(
            frame, 2 * width, 2 * height, interpolation="POINT", threads=1
        )
    # FFmpeg's route to four channels is quicker, and rounds better, than its route to three.
    bgra = scaler.reformat(
        source, width, height, "bgra", interpolation="BICUBIC" if full else "AREA", threads=1
    )
    image = cv2.cvtColor(bgra.to_ndarray(), cv2.COLOR_BGRA2BGR)
    if full and frame.interlaced_frame:
        image = cv2.GaussianBlur(image, (1, 3), 0)  # blends the two fields
    if frame.color_trc in (hdr.PQ, hdr.HLG):
        image = hdr.tone_map(image, frame.color_trc)
    return turn.apply(image)
