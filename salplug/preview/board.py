"""The newest moment of a run, drawn only when a tab asks for it, and once for all tabs."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from dataclasses import replace
from typing import Any

import cv2

import salplug
from salplug.runner import Moment

VIEWS = ("overlay", "map", "prior")

_LONG_SIDE = 960
_SHORTEST_INTERVAL = 1 / 40  # seconds between drawings of one view


class Board:
    """`post` may be called from any thread. All else happens on the server's loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._posted = asyncio.Event()
        self._moment: Moment | None = None
        self._serial = 0
        self._clocks: deque[float] = deque(maxlen=30)
        self._events: deque[dict[str, Any]] = deque(maxlen=7)
        self._drawn: dict[str, tuple[int, Moment, asyncio.Future[bytes]]] = {}
        self._drawn_at = dict.fromkeys(VIEWS, 0.0)

    def post(self, moment: Moment, since: float) -> None:
        """Lag is counted from `since`, a `time.monotonic()`."""
        moment = replace(moment, arrival=replace(moment.arrival, clock=since))
        self._loop.call_soon_threadsafe(self._take, moment, time.monotonic())

    async def newer_than(self, seen: int, view: str) -> tuple[int, dict[str, Any], bytes]:
        """Wait for a moment after number `seen`. Returns its number, its facts and its JPEG."""
        while self._serial <= seen:
            await self._posted.wait()
        await asyncio.sleep(self._drawn_at[view] + _SHORTEST_INTERVAL - time.monotonic())
        assert self._moment is not None
        serial, _, jpeg = self._drawn.get(view, (0, None, None))
        if jpeg is None or serial <= seen or (jpeg.done() and serial < self._serial):
            jpeg = self._loop.run_in_executor(None, _jpeg, self._moment, view)
            self._drawn[view] = self._serial, self._moment, jpeg
            self._drawn_at[view] = time.monotonic()
        serial, moment, jpeg = self._drawn[view]
        picture = await asyncio.shield(jpeg)  # other tabs may be waiting for it too
        return serial, self._facts(moment) | {"view": view}, picture

    def _take(self, moment: Moment, clock: float) -> None:
        self._moment = moment
        self._serial += 1
        if moment.step is None:
            self._clocks.clear()
        else:
            self._clocks.append(clock)
        self._events.extend(event for event in moment.events if event["event"] != "track")
        self._posted.set()
        self._posted.clear()

    def _facts(self, moment: Moment) -> dict[str, Any]:
        facts: dict[str, Any] = {"events": list(self._events)}
        step, frame = moment.step, moment.arrival.frame
        if step is None or frame is None:
            return facts | {"gap": True}
        span = self._clocks[-1] - self._clocks[0] if self._clocks else 0
        focus = step.focus
        if focus is not None:
            facts["focus"] = {"id": focus.id, "x": focus.x, "y": focus.y, "box": focus.box}
            facts["focus"]["score"] = focus.score
        return facts | {
            "size": frame.size,
            "time": moment.arrival.time,
            "fps": (len(self._clocks) - 1) / span if span else 0,
            "lag": time.monotonic() - moment.arrival.clock,
            "weights": dict(step.weights if focus is None else focus.weights),
            "path": step.path,
        }


def _jpeg(moment: Moment, view: str) -> bytes:
    step, frame = moment.step, moment.arrival.frame
    if step is None or frame is None:
        return b""
    if view == "overlay":
        picture = salplug.draw(frame.shrunk(_LONG_SIDE), step)
    else:
        picture = cv2.convertScaleAbs(step.small if view == "map" else step.maps.prior, alpha=255)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
