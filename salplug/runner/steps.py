"""From a source's frames to steps of attention."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import salplug
from salplug.detector import Detector
from salplug.media.feed import Live, Recording, open_feed
from salplug.media.frames import VideoFrame
from salplug.media.live import Arrival, Newest
from salplug.media.names import Source

if TYPE_CHECKING:
    from salplug.attention.stream import Step

Event = dict[str, Any]

_SMALL_SIDE = 320


def stream(source: Source, recipe: Any = "objects", **options: Any) -> Generator[Step, None, None]:
    """Yield a step of attention for each frame of a file, a camera (by index) or a URL.

    A file gives every frame. A live source gives its newest, and reconnects when it is lost.
    `recipe` is whatever `create` takes, or a detector. Options:

    - `dwell`, `inhibition` (seconds) and `track`, as for `Detector.stream`
    - `duration` (seconds) and `frames` end the run
    - `timeout`: seconds to wait for the source
    - `camera_size` (width, height) and `camera_rate`
    - `live`: treat a file or a pipe as a camera, skipping the frames that there is no time for

    Raises `InputError` if the source cannot be opened, and after the last frame of a damaged file.
    """
    gaps: list[Event] = []
    with Run(source, recipe, **options) as run:
        for moment in run:
            if moment.step is None:
                gaps += moment.events
            else:
                moment.step.events[:0] = gaps
                gaps = []
                yield moment.step


@dataclass(frozen=True)
class Moment:
    """What came of one arrival. At a gap there is no step, only its event."""

    arrival: Arrival
    step: Step | None
    events: list[Event]


class Run:
    """An open source and the detector that watches it. Takes the options of `stream`.

    Another thread may set `detector`; attention then starts afresh, as after a cut.
    """

    def __init__(
        self,
        source: Source | Newest,
        recipe: Any = "objects",
        *,
        dwell: float | None = None,
        inhibition: float | None = None,
        track: bool = False,
        duration: float | None = None,
        frames: int | None = None,
        **capture: Any,
    ) -> None:
        self.detector: Detector = recipe if isinstance(recipe, Detector) else salplug.create(recipe)
        self._timing = dwell, inhibition, track
        self._first = self.detector, self.detector.stream(*self._timing)
        self._duration, self._frames = duration, frames
        self.feed = open_feed(source, **capture)
        self.live = isinstance(self.feed, Live)
        self.reader = self.feed.reader if isinstance(self.feed, Recording) else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.feed.close()

    @property
    def expected_frames(self) -> int | None:
        counts = [self._frames]
        if self.reader:
            counts.append(self.reader.frame_count)
            if self._duration:
                counts.append(round(self._duration * self.reader.rate))
        return min(filter(None, counts), default=None)

    def __iter__(self) -> Iterator[Moment]:
        detector, attention = self._first
        index = 0
        if self._frames is not None and self._frames < 1:
            return
        for arrival in self.feed.arrivals(self._duration, _long_side(detector)):
            if arrival.frame is None:
                attention.reset()
                yield self._moment(arrival, index, None, [{"event": "gap"}])
                continue
            switched = self.detector is not detector
            if switched:
                detector = self.detector
                attention = detector.stream(*self._timing)
            step = attention.push(_picture(arrival.frame, detector), time=arrival.time)
            cut = [{"event": "cut"}] if switched else []
            yield self._moment(arrival, index, step, cut + step.events)
            index += 1
            if index == self._frames:
                return

    def _moment(
        self, arrival: Arrival, index: int, step: Step | None, events: list[Event]
    ) -> Moment:
        for event in events:
            event.setdefault("time", round(arrival.time, 3))
            event["frame"] = index  # a stream's own count restarts with each detector
            if self.live:
                event["wall_time"] = round(time.time() - time.monotonic() + arrival.clock, 3)
        return Moment(arrival, step, events)


def _long_side(detector: Detector) -> int:
    return max(_SMALL_SIDE, detector.recipe.size)


def _picture(frame: VideoFrame, detector: Detector) -> salplug.Picture:
    small = frame.shrunk(_long_side(detector))
    return salplug.Picture(small, size=frame.size, load=lambda: frame.image)
