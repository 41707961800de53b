"""Attention on a video. A `Stream` owns all history."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from salplug.attention.focus import Focus, Region
from salplug.attention.prominence import apart, prominent
from salplug.attention.scene import Scene
from salplug.attention.steadiness import is_cut, steadied
from salplug.attention.tracking import Tracker
from salplug.attention.turns import Turns
from salplug.errors import InputError
from salplug.flow import camera_shift, carried
from salplug.frame import Frame
from salplug.images import Picture, fitted, resize
from salplug.recipe import Recipe, seconds
from salplug.result import Maps, Result, compute, framed

_ASSUMED_RATE = 30  # frames a second, where `push` gets no time
_KEPT_SIDE = 320  # of the copy that a frame keeps, since callers reuse their buffers
_FLOOR = 0.5  # of the strongest winner, for one off the object map to get a turn
_PATH = 5


class Step(Result):
    """A frame's result, with the `focus` (or `None`), its `events` and the `path` so far."""

    time: float
    index: int
    focus: Focus | None
    events: list[dict[str, Any]]
    path: tuple[tuple[int, int], ...]


@dataclass
class _Shot:
    """All that a cut forgets."""

    turns: Turns
    tracker: Tracker = field(default_factory=Tracker)
    state: dict[Any, Any] = field(default_factory=dict)
    path: deque[tuple[float, tuple[int, int]]] = field(default_factory=lambda: deque(maxlen=_PATH))
    last: Step | None = None
    computed: float = -math.inf
    searched: float = -math.inf


class Stream:
    """Push one video's frames in order. Only past frames affect a step."""

    def __init__(
        self, recipe: Recipe, dwell: float | None, inhibition: float | None, track: bool
    ) -> None:
        self._recipe, self._track = recipe.for_video(), track
        self._video_priors = recipe.stream_parts["priors"]
        self._dwell = seconds(recipe.attention.dwell if dwell is None else dwell, "dwell")
        self._inhibition = seconds(
            recipe.attention.inhibition if inhibition is None else inhibition, "inhibition"
        )
        self._index, self._time = -1, -1 / _ASSUMED_RATE
        self._ids = self._focus_id = 0
        self.reset()

    def reset(self) -> None:
        """Forget the scene, as a cut does. Ids and frame numbers go on counting."""
        self._shot = _Shot(Turns(self._dwell, self._inhibition))

    def push(
        self, image: Any, time: float | None = None, inputs: Mapping[str, np.ndarray] | None = None
    ) -> Step:
        """Take the next frame. `time` is in seconds; without it, frames are 1/30 s apart."""
        time = self._time + 1 / _ASSUMED_RATE if time is None else float(time)
        if not math.isfinite(time):
            raise InputError(f"time must be a number of seconds, not {time}")
        picture = Picture.of(image)
        side = min(max(picture.small.shape), max(_KEPT_SIDE, self._recipe.size))
        kept = Picture(
            resize(picture.small, fitted(picture.size, side)), picture.size, lambda: picture.pixels
        )

        frame, cut = self._frame(kept, time, inputs)
        self._index, self._time = self._index + 1, time
        shot = self._shot
        elapsed = time - shot.last.time if shot.last else 0.0
        fresh = time - shot.computed >= self._recipe.refresh
        step = Step(kept, frame, self._recipe, self._maps(kept, frame, time, fresh))
        step.time, step.index = time, self._index
        shot.tracker.carry(frame, time, elapsed)
        if fresh:
            self._observe(step)
        self._attend(step, cut)
        shot.last = step
        return step

    def _frame(
        self, picture: Picture, time: float, inputs: Mapping[str, np.ndarray] | None
    ) -> tuple[Frame, bool]:
        """Link a frame to the one before, unless the scene, the size or the clock has jumped."""
        last = self._shot.last
        if last:
            last.frame.drop_previous()
            if last.picture.size == picture.size and time >= last.time:
                frame = framed(
                    picture,
                    self._recipe,
                    inputs,
                    time=time,
                    previous=last.frame,
                    state=self._shot.state,
                )
                if not is_cut(frame):
                    return frame, False
            self.reset()
        return framed(
            picture, self._recipe, inputs, time=time, state=self._shot.state
        ), last is not None

    def _maps(self, picture: Picture, frame: Frame, time: float, fresh: bool) -> Maps:
        shot = self._shot
        maps = compute(picture, frame, self._recipe) if fresh or not shot.last else shot.last.maps
        if shot.last and frame.flow is not None and not maps.blank:
            saliency = carried(shot.last.small, frame.flow)
            if fresh:
                saliency = steadied(
                    frame, maps.fused.map, saliency, time - shot.computed, self._recipe.steadiness
                )
            maps = maps._replace(fused=maps.fused._replace(map=saliency))
        if fresh:
            shot.computed = time
        return maps

    def _observe(self, step: Step) -> None:
        """Show the tracker the objects. Winners off the object map are grown once a dwell."""
        shot, scene = self._shot, Scene.of(step)
        if step.maps.blank:
            shot.tracker.vanish(step.time)
            return
        cues = [cue for prior in self._video_priors if (cue := prior(step.frame)) is not None]
        for cue in cues:
            scene.winners = np.maximum(scene.winners, 0.7 * cv2.blur(cue, (15, 15)))
        known, grown = list(scene.known.values()), None
        if step.time - shot.searched >= max(self._dwell, 0.25):
            shot.searched = step.time
            grown = [r for r in scene.regions(_FLOOR, guess=False, grow_most=2) if r not in known]
            for cue in cues if _camera_rests(step.frame) else ():
                grown += list(Scene(step, scene.winners, cue).known.values())[:2]
            grown = apart(grown, known)
        known = prominent(known)
        shot.tracker.match(step.frame, step.time, known, grown)

    def _attend(self, step: Step, cut: bool) -> None:
        shot, stamp = self._shot, {"time": round(step.time, 3), "frame": step.index}
        step.events = [{"event": "cut", **stamp}] if cut else []
        shifted = shot.turns.choose(shot.tracker.present(step.time), step.time)
        step.focus = None
        if track := shot.turns.holder:
            if not track.id:
                track.id = self._ids = self._ids + 1
            step.focus = Focus(track.id, _centred(track.region), step)
            if not shifted:
                shot.path.pop()
            shot.path.append((step.time, (step.focus.x, step.focus.y)))
            for name in ["shift"] * shifted + ["track"] * self._track:
                step.events.append({"event": name, **stamp, **step.focus.as_dict()})
        elif self._focus_id:
            step.events.append({"event": "lost", **stamp, "id": self._focus_id})
            shot.path.clear()
        self._focus_id = track.id if track else 0
        recent = step.time - _PATH * max(self._dwell, 0.25) / 2
        step.path = tuple(point for time, point in shot.path if time >= recent)


def _camera_rests(frame: Frame) -> bool:
    """Only then is movement alone proof of an object: a moving camera adds parallax."""
    return frame.flow is not None and math.hypot(*camera_shift(frame.flow)) < 0.1


def _centred(region: Region) -> Region:
    """Put the point on the object's pixel nearest its centre, which is steadier than its peak."""
    moments = cv2.moments(region.mask.view(np.uint8))
    x, y = (round(moments[name] / moments["m00"]) for name in ("m10", "m01"))
    if not region.mask[y, x]:
        pixels = cv2.findNonZero(region.mask.view(np.uint8)).reshape(-1, 2)
        x, y = pixels[np.argmin((pixels[:, 0] - x) ** 2 + (pixels[:, 1] - y) ** 2)].tolist()
    return replace(region, point=(x, y))
