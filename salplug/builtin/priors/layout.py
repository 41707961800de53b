"""The spatial priors of CGVS (Yang, Li, Li and Li, 2015), and its fit to a fixation map."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from salplug import Edges, Frame, Prior, resize, stretch

_ORIENTATIONS = 8
_VOTE_RADIUS = 10  # cells: votes are smooth, so they are cast on a grid this coarse


def center(frame: Frame, *, sigma: float = 1 / 3, oval: bool = False) -> np.ndarray:
    """A Gaussian on the centre. `sigma` is a share of the short side or, if `oval`, of each."""
    across, down = (
        cv2.getGaussianKernel(side, sigma * (side if oval else min(frame.size)), cv2.CV_32F)
        for side in frame.size
    )
    return stretch(down * across.T)


def edge_layout(frame: Frame, *, radius: float = 1 / 3, threshold: float = 0.3) -> np.ndarray:
    """Each strong edge votes for its busier half disc. `radius` is a share of the short side."""
    rows, columns = dominant(frame.edges, threshold)
    cell = max(1, radius * min(frame.size) / _VOTE_RADIUS)
    reach = max(1, round(radius * min(frame.size) / cell))
    width, height = (max(1, round(side / cell)) for side in frame.size)
    turn = np.rint(frame.edges.orientation[rows, columns] * _ORIENTATIONS / np.pi).astype(int)
    counts = np.zeros((_ORIENTATIONS, height, width), np.float32)
    cells = rows * height // frame.shape[0], columns * width // frame.shape[1]
    np.add.at(counts, (turn % _ORIENTATIONS, *cells), np.float32(1))
    density = cv2.resize(frame.edges.strength, (width, height), interpolation=cv2.INTER_AREA)

    padded = cv2.getOptimalDFTSize(height + reach), cv2.getOptimalDFTSize(width + reach)
    disc, halves = _half_discs(padded, reach)
    lead = np.fft.irfft2(np.fft.rfft2(density, padded) * halves.conj(), padded)[:, :height, :width]
    # A half disc is half the sum of the whole disc and the disc signed by side.
    spectrum = (np.fft.rfft2(counts * np.sign(lead), padded) * halves).sum(0)
    spectrum += np.fft.rfft2(counts.sum(0), padded) * disc
    return stretch(resize(np.fft.irfft2(spectrum, padded)[:height, :width], frame.size))


def dominant(edges: Edges, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of strong pixels that top both neighbours across their edge."""
    rows, columns = np.nonzero(edges.strength >= threshold)
    keep = np.ones(len(rows), bool)
    for start in range(0, len(rows), 32_000):  # the longest row that cv2.remap takes
        y, x = rows[None, start : start + 32_000], columns[None, start : start + 32_000]
        angle = edges.orientation[y, x]
        for step in (-1, 1):
            at = (x + step * np.cos(angle)).astype("f"), (y + step * np.sin(angle)).astype("f")
            beside = cv2.remap(
                edges.strength, *at, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            keep[start : start + 32_000] &= (edges.strength[y, x] > beside)[0]
    return rows[keep], columns[keep]


@lru_cache(8)
def _half_discs(shape: tuple[int, int], reach: int) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.meshgrid(*(np.fft.fftfreq(side, 1 / side) for side in shape), indexing="ij")
    disc = (np.hypot(x, y) <= reach + 1e-6).astype(np.float32)
    angles = np.arange(_ORIENTATIONS)[:, None, None] * np.pi / _ORIENTATIONS
    sides = np.sign((x * np.cos(angles) + y * np.sin(angles)).round(6)).astype(np.float32)
    return np.fft.rfft2(disc), np.fft.rfft2(disc * sides)


def gaussian_fit(
    frame: Frame, *, of: Prior, sigma: float = 1 / 3, power: float = 1.0
) -> np.ndarray | None:
    """One Gaussian fitted to another prior, raised to `power` and faded towards the borders."""
    source = of(frame)
    if source is None:
        return None
    moments = cv2.moments(source**power * center(frame, sigma=sigma))
    mass = moments["m00"]
    if mass <= 0:
        return np.zeros(frame.shape, np.float32)
    spread = (
        np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / mass
    )
    (a, b), (_, c) = np.linalg.inv(spread + np.eye(2) * (0.01 * max(frame.size)) ** 2).tolist()
    x = np.arange(frame.size[0], dtype=np.float32) - moments["m10"] / mass
    y = np.arange(frame.size[1], dtype=np.float32)[:, None] - moments["m01"] / mass
    return stretch(np.exp(-0.5 * np.minimum(a * x**2 + 2 * b * x * y + c * y**2, 80)))


def given(frame: Frame, *, key: str = "map") -> np.ndarray | None:
    """A map from the caller's `inputs`, stretched to 0..1."""
    return stretch(frame.inputs[key]) if key in frame.inputs else None
