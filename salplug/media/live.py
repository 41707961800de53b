"""Live sources: only the newest frame is kept, and a lost connection is made again."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Protocol

from salplug.errors import InputError
from salplug.media.frames import VideoFrame
from salplug.media.threads import GRACE, POLL

_PATIENCE = 1.5  # seconds of silence that count as a gap, unless the source is always slow
_FIRST_RETRY, _LONGEST_RETRY = 0.25, 5.0


@dataclass(frozen=True)
class Arrival:
    """A frame, or with `frame` None the start of a gap. `clock` is `time.monotonic()`."""

    frame: VideoFrame | None
    time: float
    clock: float


class Newest:
    """A slot that one thread fills with frames and another iterates, skipping those it missed.

    Frames are timed by their arrival, since live sources state their rate wrongly or not at all.
    """

    def __init__(self, name: str, timeout: float) -> None:
        self.name, self._timeout = name, timeout
        self._changed = threading.Condition()
        self._waiting: Arrival | None = None
        self._start: float | None = None
        self._last = time.monotonic()
        self._patience = _PATIENCE
        self._lost = self._gap_due = self._ended = False
        self._error: BaseException | None = None

    def put(self, frame: VideoFrame) -> None:
        with self._changed:
            now = time.monotonic()
            if self._start is None:
                self._start = self._last = now
            self._notice_silence(now)
            self._patience = max(_PATIENCE, min(2 * (now - self._last), self._timeout))
            self._last, self._lost = now, False
            frame.time = now - self._start
            self._waiting = Arrival(frame, frame.time, now)
            self._changed.notify()

    def lose(self) -> None:
        """Note that the input is interrupted. One outage makes one gap."""
        with self._changed:
            if not self._lost and self._start is not None:
                self._lost = self._gap_due = True
                self._waiting = None
                self._changed.notify()

    def end(self, error: BaseException | None = None) -> None:
        with self._changed:
            self._ended, self._error = True, error
            self._changed.notify()

    def arrivals(self, duration: float | None = None) -> Iterator[Arrival]:
        """Frames and gaps, for `duration` seconds from the first frame, outages included."""
        while (arrival := self._next(duration)) is not None:
            yield arrival

    def _next(self, duration: float | None) -> Arrival | None:
        with self._changed:
            while True:
                now = time.monotonic()
                if self._start is not None:
                    if duration is not None and now - self._start >= duration:
                        return None
                    if self._waiting is None and not self._ended:
                        self._notice_silence(now)
                    if self._gap_due:
                        self._gap_due = False
                        elapsed = self._waiting.time if self._waiting else now - self._start
                        return Arrival(None, elapsed, self._start + elapsed)
                elif now - self._last > self._timeout:
                    raise InputError(f"{self.name}: no picture within {self._timeout:g} s")
                if self._waiting is not None:
                    arrival, self._waiting = self._waiting, None
                    return arrival
                if self._error is not None:
                    raise self._error
                if self._ended:
                    return None
                self._changed.wait(POLL)

    def _notice_silence(self, now: float) -> None:
        if now - self._last > self._patience:
            self.lose()


class Connection(Protocol):
    def __iter__(self) -> Iterator[VideoFrame]: ...

    def close(self) -> None: ...


class Capture:
    """Keeps a slot filled from a connection, on a thread of its own.

    When the connection ends, `reconnect` is tried ever more slowly until it gives another. Without
    `reconnect`, the slot ends too. `paced` holds frames back until their time, for a source that
    delivers faster than it plays.
    """

    def __init__(
        self,
        slot: Newest,
        connection: Connection,
        reconnect: Callable[[], Connection] | None,
        *,
        paced: bool = False,
    ) -> None:
        self._slot, self._reconnect, self._paced = slot, reconnect, paced
        self._closed = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=[connection], name="salplug-capture", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(GRACE)

    def _run(self, connection: Connection) -> None:
        try:
            if self._reconnect is None:
                self._drain(connection)
            else:
                with suppress(InputError):
                    self._drain(connection)
                self._keep_reconnecting(self._reconnect)
        except BaseException as error:
            self._slot.end(error)
        else:
            self._slot.end()

    def _keep_reconnecting(self, reconnect: Callable[[], Connection]) -> None:
        delay = _FIRST_RETRY
        while True:
            self._slot.lose()
            if self._closed.wait(delay):
                return
            delay = min(2 * delay, _LONGEST_RETRY)
            with suppress(InputError):
                connection = reconnect()
                delay = _FIRST_RETRY
                self._drain(connection)

    def _drain(self, connection: Connection) -> None:
        pace = Pace()
        with closing(connection):
            for frame in connection:
                if self._closed.wait(pace.delay(frame.time) if self._paced else 0):
                    return
                self._slot.put(frame)


class Pace:
    """How long to wait before each frame so that video plays at its own speed."""

    def __init__(self) -> None:
        self._zero = float("-inf")

    def delay(self, frame_time: float) -> float:
        now = time.monotonic()
        if now - (self._zero + frame_time) > 0.25:  # after a hold-up, go on rather than rush
            self._zero = now - frame_time
        return max(0.0, self._zero + frame_time - now)
