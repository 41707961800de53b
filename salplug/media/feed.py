"""Any source of video behind one interface: a recording in full, or a live one at its newest."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from functools import partial

from salplug.errors import InputError
from salplug.media import names
from salplug.media.camera import Camera
from salplug.media.frames import Size
from salplug.media.live import Arrival, Capture, Connection, Newest
from salplug.media.reader import TIMEOUT, VideoReader
from salplug.media.threads import Ahead, within


class Recording:
    """Gives every frame, decoded and shrunk a little ahead on another thread."""

    def __init__(self, reader: VideoReader) -> None:
        self.reader = reader
        self.name, self.rate = reader.name, reader.rate
        self._ahead: Ahead[Arrival] | None = None

    def arrivals(self, duration: float | None, long_side: int) -> Iterator[Arrival]:
        self._ahead = Ahead(self._read(duration, long_side))
        return iter(self._ahead)

    def close(self) -> None:
        # Once the thread runs, it alone may close the reader: it may be in the middle of a read.
        (self._ahead or self.reader).close()

    def _read(self, duration: float | None, long_side: int) -> Generator[Arrival, None, None]:
        with self.reader:
            for frame in self.reader:
                if duration is not None and frame.time >= duration - 1e-6:
                    return
                frame.shrunk(long_side)
                yield Arrival(frame, frame.time, time.monotonic())


class Live:
    """Gives the newest frame whenever one is asked for, and a gap when input is lost."""

    def __init__(self, slot: Newest, capture: Capture | None = None, rate: float = 30.0) -> None:
        self.name, self.rate = slot.name, rate
        self._slot, self._capture = slot, capture

    def arrivals(self, duration: float | None, long_side: int) -> Iterator[Arrival]:
        """Nothing is shrunk ahead here, since most frames may never be used."""
        return self._slot.arrivals(duration)

    def close(self) -> None:
        if self._capture:
            self._capture.close()


def open_feed(
    source: names.Source | Newest,
    *,
    live: bool = False,
    timeout: float = TIMEOUT,
    camera_size: Size | None = None,
    camera_rate: float | None = None,
) -> Recording | Live:
    """Open a source, or fail within `timeout`. `live` treats even a recording as a camera."""
    if isinstance(source, Newest):
        return Live(source)
    slot = Newest(names.label(source), timeout)
    path = names.local_file(source)

    def connect() -> Connection:
        if isinstance(source, int) or names.is_camera(source):
            return Camera(source, camera_size, camera_rate)
        return VideoReader(source, timeout=timeout, live=live)

    try:
        connection = within(None if path and path.is_file() else timeout, connect)
    except TimeoutError:
        raise InputError(f"{slot.name}: no picture within {timeout:g} s") from None
    capture = partial(Capture, slot, connection)
    if not isinstance(connection, VideoReader):
        return Live(slot, capture(connect), camera_rate or 30.0)
    if connection.endless:
        return Live(slot, capture(connect, paced=connection.segmented), connection.rate)
    if live:
        paced = path.is_file() if path else connection.duration is not None
        return Live(slot, capture(None, paced=paced), connection.rate)
    return Recording(connection)
