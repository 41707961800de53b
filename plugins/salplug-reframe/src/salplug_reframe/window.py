"""The largest window of a given shape, and the cost of each place that it can slide to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

PLACES = np.linspace(0, 1, 101)  # from one end of the slide to the other

_OFF_CENTRE = 0.15  # the cost of an object half a window from the middle, as a share of it lost
_FAINT = 0.1  # saliency below this is haze
_LEAST_OBJECT = 0.002  # of the picture; anything smaller has less of a say


@dataclass(frozen=True)
class Window:
    """A crop of `width` x `height` that touches two opposite sides of a picture of `size`."""

    size: tuple[int, int]
    width: int
    height: int

    @classmethod
    def of(cls, size: tuple[int, int], aspect: float, multiple: int = 1) -> Window:
        """`aspect` is width over height. The side that is cut becomes a `multiple`."""
        width, height = size

        def cut(side: float, limit: int) -> int:
            return min(limit, multiple * max(1, round(side / multiple)))

        if aspect * height < width:
            return cls(size, cut(height * aspect, width), height)
        return cls(size, width, cut(width / aspect, height))

    def box(self, place: float) -> tuple[int, int, int, int]:
        """x, y, width and height, at a place from 0 to 1."""
        spare_x, spare_y = self.size[0] - self.width, self.size[1] - self.height
        return round(place * spare_x), round(place * spare_y), self.width, self.height

    def cut(self, image: np.ndarray, place: float) -> np.ndarray:
        x, y, width, height = self.box(place)
        return image[y : y + height, x : x + width]

    @property
    def share(self) -> float:
        """How much of the picture the window holds."""
        return self.width * self.height / (self.size[0] * self.size[1])

    def costs(self, saliency: np.ndarray) -> np.ndarray:
        """For each of `PLACES`, the share of a map (of any size) that is cut off.

        A little is added for being off centre, which settles it where several places lose nothing.
        """
        mass = np.maximum(saliency - _FAINT, 0).mean(axis=0 if self.width < self.size[0] else 1)
        mass = mass / len(mass)
        edges = np.linspace(0, 1, len(mass) + 1)
        below = np.concatenate([[0], np.cumsum(mass)])
        starts = PLACES * (1 - self.share)
        kept = np.interp(starts + self.share, edges, below) - np.interp(starts, edges, below)
        moment = mass @ (edges[:-1] + edges[1:]) / 2
        centre = (moment + 0.5e-6) / (below[-1] + 1e-6)  # the middle, if nothing stands out
        off_centre = np.abs(starts + self.share / 2 - centre) / (self.share / 2)
        cost = (below[-1] - kept) / max(below[-1], _LEAST_OBJECT)
        return (cost + _OFF_CENTRE * np.minimum(off_centre, 1) ** 2).astype(np.float32)

    def best_place(self, saliency: np.ndarray) -> float:
        return float(PLACES[self.costs(saliency).argmin()])
