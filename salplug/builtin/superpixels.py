"""Superpixels and their graph, shared by the region-based parts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from salplug import Frame


@dataclass
class Regions:
    labels: np.ndarray  # of each pixel
    areas: np.ndarray
    bgr: np.ndarray
    lab: np.ndarray

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average a map over each region."""
        return np.bincount(self.labels.ravel(), values.ravel()) / self.areas

    def painted(self, values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32)[self.labels]

    def contrast(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The Lab distance between each region of `a` and its partner in `b`."""
        return np.linalg.norm(self.mean_lab[a] - self.mean_lab[b], axis=1)

    @cached_property
    def mean_bgr(self) -> np.ndarray:
        return np.column_stack([self.mean(plane) for plane in cv2.split(self.bgr)])

    @cached_property
    def mean_lab(self) -> np.ndarray:
        """In CIELAB units, with a and b offset by 128."""
        means = np.column_stack([self.mean(plane) for plane in cv2.split(self.lab)])
        return means * [100 / 255, 1, 1]

    @cached_property
    def position(self) -> np.ndarray:
        return np.column_stack(
            [self.mean(np.asarray(axis)) for axis in np.indices(self.labels.shape)]
        )

    @cached_property
    def sides(self) -> np.ndarray:
        """For the top, bottom, left and right, whether each region touches it."""
        touches = np.zeros((4, len(self.areas)), bool)
        lines = self.labels[0], self.labels[-1], self.labels[:, 0], self.labels[:, -1]
        for row, line in zip(touches, lines, strict=True):
            row[line] = True
        return touches

    @cached_property
    def adjacent(self) -> np.ndarray:
        count = len(self.areas)
        linked = np.zeros((count, count), bool)
        linked.ravel()[self.labels[1:] * count + self.labels[:-1]] = True
        linked.ravel()[self.labels[:, 1:] * count + self.labels[:, :-1]] = True
        return (linked | linked.T) & ~np.eye(count, dtype=bool)


def superpixels(frame: Frame, *, count: int) -> Regions:
    """Cut the frame into about `count` regions with SLIC."""
    if not 4 <= count <= 2000:
        raise ValueError("regions must lie in 4..2000")
    lab = cv2.cvtColor(frame.bgr, cv2.COLOR_BGR2Lab)
    side = int(np.clip(round((lab.size / 3 / count) ** 0.5), 3, min(frame.size) // 2))
    slic = cv2.ximgproc.createSuperpixelSLIC(lab, cv2.ximgproc.SLIC, side, 20)
    slic.iterate(3)
    slic.enforceLabelConnectivity(25)
    labels = np.asarray(slic.getLabels(), np.intp)
    areas = np.bincount(labels.ravel())
    return Regions((np.cumsum(areas > 0) - 1)[labels], areas[areas > 0], frame.bgr, lab)


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the Euclidean distance from each row of `a` to each row of `b`."""
    squares = (a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * np.einsum("ik,jk->ij", a, b)
    return np.sqrt(np.maximum(squares, 0))
