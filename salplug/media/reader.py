"""Reading video from a file, a URL or standard input."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Self

import av
from av.stream import Disposition

from salplug.errors import InputError
from salplug.media import names
from salplug.media.colors import Colors
from salplug.media.frames import VideoFrame, from_decoded
from salplug.media.threads import codec_threads
from salplug.media.truncation import is_cut_off

TIMEOUT = 10.0

# Left alone, FFmpeg studies a stream for five seconds, and loses RTSP packets over UDP.
_LIVE_OPTIONS = {"analyzeduration": "500000", "fpsprobesize": "0", "rtsp_flags": "prefer_tcp"}
# These state their length in a header. For other formats FFmpeg estimates it from what is there.
_STATE_THEIR_LENGTH = {"matroska", "avi", "flv", "asf"}
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_LONGEST_JUMP = 10.0  # seconds; in a transport stream, more than this is a splice, not a pause


class VideoReader:
    """The frames of a video, in order, each with `.image`, `.time` and `.size`.

        with VideoReader("clip.mp4") as video:
            for frame in video:
                print(frame.time, frame.image.shape)

    `source` is a path, a URL, or "-" for standard input. A reader is iterated once. Damaged or
    truncated video gives every frame that can be decoded, and then raises `InputError`. With
    `live`, a pipe is read for the least delay rather than the highest rate.

    Attributes: `size` (width, height as shown), `rate` (frames a second), `duration` (seconds) and
    `frame_count` (both None if not stated), and `endless` (a network stream of no stated length).
    """

    def __init__(
        self, source: str | os.PathLike[str], *, timeout: float = TIMEOUT, live: bool = False
    ) -> None:
        self._live = live
        self.name = names.label(source)
        self.path = names.local_file(source)
        self.last_time: float | None = None  # of the last frame, once it has been read
        self.end_time = 0.0  # when the newest frame stops showing
        self._damaged = False
        self._packets, self._packets_end = 0, 0.0
        self._early_sound: list[av.Packet] = []
        self._on_sound: Callable[[av.Packet, float], None] | None = None
        self._origin: float | None = None
        self._container = self._open(source, timeout)
        try:
            self._start(network=names.is_url(source) and self.path is None)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    def listen(self, on_sound: Callable[[av.Packet, float], None]) -> None:
        """Pass on each packet of sound as it is read, with the time that counts as zero."""
        self._on_sound = on_sound

    def __iter__(self) -> Iterator[VideoFrame]:
        aspect = float(self._stream.sample_aspect_ratio or 1)
        count, time = 0, None
        for decoded in self._decoded:
            frame = from_decoded(decoded, aspect)
            frame.time = time = self._time_of(decoded, previous=time)
            self.end_time = time + (float(decoded.duration * self.time_base) or 1 / self.rate)
            while self._early_sound:
                self._hear(self._early_sound.pop(0))
            count += 1
            yield frame
        self.last_time = time
        if self._ended_early():
            raise InputError(f"{self.name}: the video is cut short; it ends after {count} frames")
        if self._damaged:
            raise InputError(f"{self.name}: the video is damaged; {count} frames could be read")

    def _open(self, source: str | os.PathLike[str], timeout: float) -> av.container.InputContainer:
        try:
            if self.path is not None:  # absolute, or FFmpeg takes "a:b.mp4" for a URL
                options = {"pattern_type": "none"}
                return av.open(Path.cwd() / self.path, options=options)
            if source == names.STDIN:
                return av.open("fd:", options=_LIVE_OPTIONS if self._live else {})
            return av.open(str(source), options=_LIVE_OPTIONS, timeout=timeout)
        except av.FFmpegError as error:
            # Not chained, because FFmpeg's own message repeats the URL with its password.
            raise InputError(f"{self.name}: {_reason(error, timeout)}") from None

    def _start(self, *, network: bool) -> None:
        """Choose the streams and decode the first frame, which alone tells the true size."""
        container = self._container
        self.format = container.format.name.split(",")[0]
        stream = container.streams.best("video")
        if (
            not isinstance(stream, av.VideoStream)
            or stream.codec_context is None
            or stream.disposition & Disposition.attached_pic
            or self.format in _TEXT_FORMATS
        ):
            raise InputError(f"{self.name}: holds no video that can be decoded")
        self._stream = stream
        self.sound = container.streams.best("audio")
        self.time_base = Fraction(stream.time_base.numerator, stream.time_base.denominator)
        self.rate = float(stream.guessed_rate or stream.average_rate or 25)
        self.frame_count = stream.frames or None
        self.duration = container.duration / av.time_base if container.duration else None
        self.segmented = self.format in ("hls", "dash")  # these arrive some seconds at a time
        whole_file = (container.size or 0) > 0 and not self.segmented
        self.endless = network and self.duration is None and not whole_file
        # Each frame thread holds one frame back, which a live stream would feel as lag.
        live, large = self._live or self.endless, stream.codec_context.height > 1200
        stream.codec_context.thread_type = "SLICE" if live and not large else "AUTO"
        stream.codec_context.thread_count = 2 if live else codec_threads()

        decoded = self._decode()
        first = next(decoded, None)
        if first is None:
            piped_mp4 = self.format == "mov" and not whole_file
            hint = "; an MP4 with its index at the end cannot be piped" if piped_mp4 else ""
            raise InputError(f"{self.name}: holds no frame that can be decoded{hint}")
        self._damaged = False  # a broadcast recording may well begin between key frames
        self._decoded = chain([first], decoded)
        self.size = from_decoded(first, float(stream.sample_aspect_ratio or 1)).size
        self.colors = Colors.kept_from(first)

    def _decode(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._container.demux():
                self._packets += packet.stream is self._stream and packet.dts is not None
                if packet.size == 0:
                    continue
                # A transport stream flags every splice so. Its decoder finds the real damage.
                self._damaged |= packet.is_corrupt and self.format != "mpegts"
                if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = float((start + (packet.duration or 0)) * packet.time_base)
                    self._packets_end = max(self._packets_end, end)
                if packet.stream is self._stream:
                    yield from self._frames_in(packet)
                elif packet.stream is self.sound:
                    self._hear(packet)
        except av.FFmpegError:
            self._damaged = True
        yield from self._frames_in(None)

    def _frames_in(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            self._damaged = True
            return []
        self._damaged |= any(frame.is_corrupt or frame.decode_error_flags for frame in frames)
        return frames

    def _hear(self, packet: av.Packet) -> None:
        if self._origin is None:
            self._early_sound.append(packet)
        elif self._on_sound is not None and packet.pts is not None:
            time = float(packet.pts * packet.time_base) - self._origin
            if not self._is_splice(time):  # sound may cross one before the picture moves the origin
                self._on_sound(packet, self._origin)

    def _is_splice(self, time: float) -> bool:
        return self.format == "mpegts" and time > self.end_time + _LONGEST_JUMP

    def _time_of(self, frame: av.VideoFrame, previous: float | None) -> float:
        """Seconds since the start: rising always, though stamps may be missing or jump."""
        # AVI stores no time of showing, and FFmpeg's guess at it stumbles over B-frames.
        ticks = frame.dts if self.format == "avi" else frame.best_effort_timestamp
        stamp = None if ticks is None else float(ticks * self.time_base)
        if self._origin is None:
            start = self._container.start_time
            self._origin = stamp or 0.0
            if start is not None and start / av.time_base < self._origin - 1e-5:
                self._origin = start / av.time_base
        if stamp is None:
            return self.end_time
        time = stamp - self._origin
        if previous is None:
            return time
        if time < previous - 0.5 or self._is_splice(time):
            self._origin = stamp - self.end_time
            return self.end_time
        return max(time, previous + 1e-4)

    def _ended_early(self) -> bool:
        if self.format == "mov":  # and MP4
            return self._packets < len(self._stream.index_entries)
        if self.path and self.path.is_file() and is_cut_off(self.path, self.format):
            return True
        if self.duration is None or self.format not in _STATE_THEIR_LENGTH:
            return False
        return self._packets_end < self.duration - max(0.5, 3 / self.rate)


def _reason(error: av.FFmpegError, timeout: float) -> str:
    if isinstance(error, TimeoutError | av.ExitError):
        return f"no answer within {timeout:g} s"
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "not a video, or too damaged to open"
    return str(error.strerror)
