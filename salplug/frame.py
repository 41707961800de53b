"""One image at working size, with a memo of everything computed from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import cv2
import numpy as np

from salplug.flow import backward_flow
from salplug.hookspecs import Edges
from salplug.images import Size, fitted, resize

T = TypeVar("T")
Box = tuple[int, int, int, int]  # x, y, width, height


class Frame:
    """What every part is given. Its arrays are read-only, since all parts share them.

    `bgr` is uint8, at least 16 pixels a side. `inputs` holds the caller's maps at the same size.
    In a stream, `time` is in seconds, `previous` is the frame before (`None` at the start and after
    a cut), and `state` is a dict that lasts until the next cut.
    """

    def __init__(
        self,
        source: np.ndarray,
        size: Size,
        edge_detector: Callable[[Frame], Edges],
        inputs: Mapping[str, np.ndarray] | None = None,
        time: float | None = None,
        previous: Frame | None = None,
        state: dict[Any, Any] | None = None,
    ) -> None:
        self._source, self._edge_detector, self._inputs = source, edge_detector, inputs or {}
        self._memo: dict[object, Any] = {}
        self.size, self.shape = size, (size[1], size[0])
        self.inputs = {name: _frozen(resize(value, size)) for name, value in self._inputs.items()}
        self.time, self.previous, self.state = time, previous, {} if state is None else state

    def shared(self, compute: Callable[..., T], **options: Any) -> T:
        """Return `compute(frame, **options)`, computed once for all who ask."""
        key = compute, repr(sorted(options.items()))
        if key not in self._memo:
            self._memo[key] = _frozen(compute(self, **options))
        return self._memo[key]

    def at(self, size: int | Size) -> Frame:
        """Return this frame with another long side, or with another (width, height)."""
        if isinstance(size, int):
            size = fitted((self._source.shape[1], self._source.shape[0]), size)
        if size == self.size:
            return self
        if size not in self._memo:
            previous = self.previous.at(size) if self.previous else None
            given = self._edge_detector, self._inputs, self.time, previous, self.state
            self._memo[size] = Frame(self._source, size, *given)
        return self._memo[size]

    def window(self, box: Box, long_side: int) -> Frame:
        """Return a closer look at a box of this frame, with this long side and no history."""

        def cut(image: np.ndarray) -> np.ndarray:
            scale = np.divide(image.shape[1::-1], self.size)
            left, top = (scale * box[:2]).astype(int)
            right, bottom = np.ceil(np.add(box[:2], box[2:]) * scale).astype(int)
            return image[top:bottom, left:right]

        inputs = {name: cut(value) for name, value in self._inputs.items()}
        size = fitted(box[2:], long_side)
        return Frame(cut(self._source), size, self._edge_detector, inputs, self.time)

    @property
    def edges(self) -> Edges:
        """The result of the recipe's edge detector."""
        return self.shared(self._edge_detector)

    @cached_property
    def bgr(self) -> np.ndarray:
        return _frozen(resize(self._source, self.size))

    @cached_property
    def grey(self) -> np.ndarray:
        return _frozen(cv2.cvtColor(self.bgr, cv2.COLOR_BGR2GRAY))

    @cached_property
    def flow(self) -> np.ndarray | None:
        """For each pixel, the (x, y) offset to where it was in the previous frame."""
        if self.previous is None:
            return None
        return _frozen(backward_flow(self.grey, self.previous.grey, self.state))

    def drop_previous(self) -> None:
        """Keep history one frame deep, at every size."""
        self.previous = None
        for value in list(self._memo.values()):
            if isinstance(value, Frame):
                value.drop_previous()


def _frozen(value: T) -> T:
    for item in value if isinstance(value, tuple) else (value,):
        if isinstance(item, np.ndarray):
            item.flags.writeable = False
    return value
