"""Carrying a reader's sound over to a writer."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from typing import cast

import av

from salplug.media.reader import VideoReader

_LEAD_IN = 0.1  # seconds before zero that are kept, because a decoder needs them to warm up


class Soundtrack:
    """Collects sound on the reading thread, and writes it on the encoding thread.

    Sound in one of the `copied` codecs passes untouched. Any other is encoded as `codec`.
    """

    def __init__(
        self,
        reader: VideoReader,
        output: av.container.OutputContainer,
        codec: str,
        copied: Collection[str],
    ) -> None:
        source = reader.sound
        assert isinstance(source, av.AudioStream)
        self._output = output
        self._waiting: deque[tuple[float, av.Packet | av.AudioFrame]] = deque()
        self._written_to = float("-inf")
        self._copy = source.codec_context.codec.canonical_name in copied
        if self._copy:
            self._stream = output.add_stream_from_template(source)
        else:
            layout = "mono" if source.codec_context.channels == 1 else "stereo"
            self._stream = cast(av.AudioStream, output.add_stream(codec, 48000, layout=layout))
        reader.listen(self._collect)

    def write_until(self, time: float) -> None:
        while self._waiting and self._waiting[0][0] < time:
            start, piece = self._waiting.popleft()
            if start <= self._written_to:  # a muxer refuses time that runs backwards
                continue
            self._written_to = start
            if isinstance(piece, av.Packet):
                self._output.mux(piece)
            else:
                self._output.mux(self._stream.encode(piece))

    def finish(self, time: float) -> None:
        self.write_until(time)
        if not self._copy:
            self._output.mux(self._stream.encode(None))

    def _collect(self, packet: av.Packet, origin: float) -> None:
        assert packet.pts is not None
        packet.pts = packet.dts = packet.pts - round(origin / float(packet.time_base))
        start = float(packet.pts * packet.time_base)
        if start < -_LEAD_IN:
            return
        if self._copy:
            packet.stream = self._stream
            self._waiting.append((start, packet))
            return
        with suppress(av.FFmpegError):  # a damaged packet becomes a moment of silence
            for frame in packet.decode():
                self._waiting.append((start, frame))
                start += frame.samples / frame.sample_rate
