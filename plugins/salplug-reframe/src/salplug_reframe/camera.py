"""A virtual camera that holds still while it can, pans gently when it must, and jumps at cuts."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import gaussian_filter1d

import salplug
from salplug_reframe.window import PLACES, Window

_RATE = 25  # the path is planned at this many points a second, whatever the video's rate
_TOP_SPEED = 1.2  # picture widths a second
_PAN_COST = 0.25  # panning one picture width is as bad as losing the object for this many seconds
_EASE = 0.16  # seconds over which a pan starts and stops


def plan(steps: Iterable[salplug.Step], window: Window) -> np.ndarray:
    """The window's place, from 0 to 1, in each frame. Each shot is planned as a whole."""
    places: list[float] = []
    times: list[float] = []
    costs: list[np.ndarray] = []
    for step in steps:
        if times and any(event["event"] == "cut" for event in step.events):
            places.extend(plan_shot(np.array(times), np.array(costs), window))
            times, costs = [], []
        times.append(step.time)
        costs.append(window.costs(step.small))
    if times:
        places.extend(plan_shot(np.array(times), np.array(costs), window))
    return np.array(places)


def plan_shot(times: np.ndarray, costs: np.ndarray, window: Window) -> np.ndarray:
    """Places for frames at rising `times`, given `window.costs` of each."""
    grid = np.arange(times[0], times[-1] + 1 / _RATE, 1 / _RATE)
    nearest = np.interp(grid, times, np.arange(len(times))).round().astype(int)
    stride = max(1 - window.share, 1e-6) * PLACES[1]
    path = PLACES[_cheapest_path(costs[nearest] / _RATE, stride)]
    # Extended in a straight line, so that a pan under way at either end of the shot keeps pace.
    extended = np.pad(path, _RATE, "reflect", reflect_type="odd")
    eased = gaussian_filter1d(extended, _EASE * _RATE)[_RATE:-_RATE]
    return np.interp(times, grid, eased).clip(0, 1)


def _cheapest_path(costs: np.ndarray, stride: float) -> np.ndarray:
    """Viterbi's algorithm. A pan costs by its length, so a wobble is not worth following."""
    index = np.arange(len(PLACES))
    distance = np.abs(index[:, None] - index) * stride
    # The square spreads a pan evenly over the time that it has, rather than into one jerk.
    moving = _PAN_COST * distance * (1 + distance * _RATE / _TOP_SPEED)
    moving[distance > _TOP_SPEED / _RATE] = np.inf
    came_from = np.empty(costs.shape, np.uint8)
    total = np.zeros(len(PLACES))
    for row, cost in zip(came_from, costs, strict=True):
        options = total + moving
        row[:] = options.argmin(axis=1)
        total = options[index, row] + cost
    path = [int(total.argmin())]
    for row in came_from[:0:-1]:
        path.append(int(row[path[-1]]))
    return np.array(path[::-1])
