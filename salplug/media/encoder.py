"""Encoding BGR frames into one video file."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from salplug.errors import InputError
from salplug.media.colors import Colors, to_palette
from salplug.media.reader import VideoReader
from salplug.media.sound import Soundtrack
from salplug.media.threads import codec_threads


@dataclass(frozen=True)
class Format:
    container: str
    codec: str
    options: Mapping[str, str] = field(default_factory=dict)
    pixels: str = "yuv420p"
    even_sides: bool = False
    shortest_frame: float = 0.001
    sound_codec: str | None = None
    copied_sound: tuple[str, ...] = ()


_MP4 = Format(
    "mp4",
    "libx264",
    # With B-frames, MP4 gets the length of a variable-rate video wrong.
    {"preset": "veryfast", "crf": "21", "bf": "0"},
    even_sides=True,
    sound_codec="aac",
    copied_sound=("aac", "mp3"),  # what browsers play
)
_FORMATS = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".mov": replace(_MP4, container="mov"),
    ".mkv": replace(_MP4, container="matroska"),
    ".webm": Format(
        "webm",
        "libvpx-vp9",
        {"deadline": "realtime", "cpu-used": "8", "row-mt": "1", "crf": "28", "b": "0"},
        sound_codec="libopus",
        copied_sound=("opus", "vorbis"),
    ),
    # Players show a GIF frame of less than 0.02 s for 0.1 s.
    ".gif": Format("gif", "gif", pixels="pal8", shortest_frame=0.02),
}


def format_of(path: Path) -> Format:
    try:
        return _FORMATS[path.suffix.lower()]
    except KeyError:
        raise InputError(f"{path}: a video's name must end in {', '.join(_FORMATS)}") from None


class Encoder:
    """Holds each frame until the next arrives, since only then is its duration known."""

    def __init__(self, path: Path, form: Format, rate: float, like: VideoReader | None) -> None:
        self._form = form
        self._colors = like.colors if like else Colors()
        self._tick = Fraction(1, 100) if form.container == "gif" else _fine_tick(like)
        self._held: av.VideoFrame | None = None
        self._held_at = 0
        self._durations: dict[int | None, int] = {}
        # An index at the front lets a browser start early. Moving it there rewrites the file,
        # which after a live recording of hours would hold up the exit.
        options = {"movflags": "+faststart"} if like and form.container in ("mp4", "mov") else {}
        self._output = av.open(path, "w", form.container, container_options=options)
        stream = self._output.add_stream(
            form.codec, Fraction(rate).limit_denominator(1001), dict(form.options)
        )
        assert isinstance(stream, av.VideoStream)
        self._stream = stream
        self._sound = None
        if like and like.sound and like.sound.codec_context and form.sound_codec:
            self._sound = Soundtrack(like, self._output, form.sound_codec, form.copied_sound)

    def add(self, bgr: np.ndarray, time: float) -> None:
        pts = round(time / self._tick)
        if self._held is None:
            self._configure(bgr.shape[1], bgr.shape[0])
        else:
            earliest = self._held_at + max(1, round(self._form.shortest_frame / self._tick))
            if pts < earliest and self._form.container == "gif":
                return
            pts = max(pts, earliest)
            self._encode(self._held, until=pts)
        self._held = self._convert(self._fit(bgr))
        self._held_at = pts
        if self._sound:
            self._sound.write_until(time)

    def finish(self, end: float, sound_end: float) -> None:
        """Show the last frame until `end`, and write the file's index."""
        assert self._held is not None
        shortest = round(self._form.shortest_frame / self._tick)
        self._encode(self._held, until=max(round(end / self._tick), self._held_at + shortest))
        self._mux(self._stream.encode(None))
        if self._sound:
            self._sound.finish(sound_end)
        self._output.close()

    def abandon(self) -> None:
        self._output.close()

    def _configure(self, width: int, height: int) -> None:
        self._size = width, height
        step = 2 if self._form.even_sides else 1
        codec = self._stream.codec_context
        codec.width, codec.height = width + width % step, height + height % step
        codec.pix_fmt = self._form.pixels
        codec.time_base = self._stream.time_base = self._tick
        codec.thread_type, codec.thread_count = "AUTO", codec_threads()
        codec.colorspace, codec.color_primaries, codec.color_trc = self._colors
        codec.color_range = ColorRange.MPEG
        self._output.start_encoding()

    def _fit(self, bgr: np.ndarray) -> np.ndarray:
        """Letterbox a frame whose size has changed, and repeat the edge to make a side even."""
        width, height = self._size
        if bgr.shape[:2] != (height, width):
            scale = min(width / bgr.shape[1], height / bgr.shape[0])
            inner = max(1, round(bgr.shape[1] * scale)), max(1, round(bgr.shape[0] * scale))
            left, top = (width - inner[0]) // 2, (height - inner[1]) // 2
            scaled = cv2.resize(bgr, inner, interpolation=cv2.INTER_AREA)
            bgr = np.zeros((height, width, 3), np.uint8)
            bgr[top : top + inner[1], left : left + inner[0]] = scaled
        codec = self._stream.codec_context
        if (codec.width, codec.height) == self._size:
            return bgr
        below, right = codec.height - height, codec.width - width
        return cv2.copyMakeBorder(bgr, 0, below, 0, right, cv2.BORDER_REPLICATE)

    def _convert(self, bgr: np.ndarray) -> av.VideoFrame:
        return to_palette(bgr) if self._form.pixels == "pal8" else self._colors.to_yuv420(bgr)

    def _encode(self, frame: av.VideoFrame, until: int) -> None:
        frame.pts, frame.time_base = self._held_at, self._tick
        self._durations[frame.pts] = until - frame.pts
        self._mux(self._stream.encode(frame))

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts)  # encoders do not pass it through
            self._output.mux(packet)


def _fine_tick(like: VideoReader | None) -> Fraction:
    """A unit of time that holds the source's own stamps exactly, and any others closely."""
    if like is None or like.time_base < Fraction(1, 120000):
        return Fraction(1, 90000)
    return like.time_base / math.ceil(like.time_base * 10000)
