"""Three training-free models of where people look."""

from __future__ import annotations

from functools import cache, lru_cache

import cv2
import numpy as np

from salplug import Frame, resize, stretch


def signature(frame: Frame, *, size: int = 64, blur: float = 0.045) -> np.ndarray:
    """Image signature (Hou, Harel and Koch, 2012): what the signs of the DCT rebuild."""
    width, height = (side + side % 2 for side in frame.at(size).size)  # cv2.dct takes even sides
    lab = cv2.cvtColor(frame.at((width, height)).bgr, cv2.COLOR_BGR2Lab).astype(np.float32)
    # Rounding keeps the arithmetic's own noise in a constant channel from getting a sign.
    energy = sum(cv2.idct(np.sign(cv2.dct(plane).round(2))) ** 2 for plane in cv2.split(lab))
    return _finished(frame, np.asarray(energy), blur, cv2.BORDER_CONSTANT)


def itti_koch(frame: Frame, *, size: int = 160, blur: float = 0.03) -> np.ndarray:
    """Centre-surround contrast of intensity, colour and orientation (Itti, Koch and Niebur, 1998).

    The finest centre level, the paper's second, has the long side `size`.
    """
    levels = [frame.at(size).bgr * np.float32(1 / 255)]
    for _ in range(6):
        levels.append(cv2.pyrDown(levels[-1]))
    stacks = [_itti_channels(level) for level in levels]
    grid = (levels[2].shape[1], levels[2].shape[0])
    sums = np.zeros((7, grid[1], grid[0]), np.float32)
    for centre in range(3):
        for surround in (centre + 3, centre + 4):
            for total, fine, coarse in zip(sums, stacks[centre], stacks[surround], strict=True):
                contrast = cv2.absdiff(fine, cv2.resize(coarse, fine.shape[::-1]))
                total += _promoted(resize(contrast, grid) * _fade(grid))
    groups = sums[0], sums[1] + sums[2], sum(map(_promoted, sums[3:]))
    return _finished(frame, np.asarray(sum(_promoted(np.asarray(g)) for g in groups)), blur)


def graph_based(
    frame: Frame, *, size: int = 32, reach: float = 0.15, blur: float = 0.02
) -> np.ndarray:
    """Where a random walk between unlike cells rests (Harel, Koch and Perona, 2006)."""
    grid = frame.at(size).size
    level, maps = frame.at(4 * size).bgr * np.float32(1 / 255), []
    for _ in range(3):
        blue, green, red = cv2.split(level)
        brightest = np.maximum(np.maximum(red, green), blue)
        light = np.maximum(brightest, 0.1)
        colours = np.abs(red - green) / light, np.abs(blue - np.minimum(red, green)) / light
        channels = brightest, *colours, *_gabor_energy(brightest, 2.0, np.pi, 2.0)
        maps += [stretch(resize(values, grid)) for values in channels]
        level = cv2.pyrDown(level)
    activation = dissimilarity(np.array(maps), reach * sum(grid) / 2)
    activation /= np.maximum(activation.sum((1, 2), keepdims=True), 1e-12)
    return _finished(frame, (activation**1.5).sum(0) * _fade(grid), blur)


def dissimilarity(maps: np.ndarray, sigma: float, steps: int = 12) -> np.ndarray:
    """For each cell i of each map in 0..1, sum |M_i - M_j| over j with Gaussian weights.

    The sum is blurred once for each of a few values of M_i, and interpolated between them.
    """
    anchors = np.linspace(0, 1, steps + 1, dtype=np.float32)[:, None, None, None]
    gaps = np.abs(maps - anchors)
    sums = _gaussian(maps.shape[1], sigma) @ gaps @ _gaussian(maps.shape[2], sigma)
    return (sums * np.maximum(1 - steps * gaps, 0)).sum(0)


@lru_cache(8)
def _gaussian(side: int, sigma: float) -> np.ndarray:
    cells = np.arange(side, dtype=np.float32)
    return np.exp(-np.minimum((cells - cells[:, None]) ** 2 / (2 * sigma**2), 30))


@lru_cache(8)
def _fade(grid: tuple[int, int]) -> np.ndarray:
    """Weakens the outer four cells, where a surround is mostly guessed."""
    across, down = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in grid)
    return (np.minimum(down + 1, 5)[:, None] * np.minimum(across + 1, 5) / 25).astype(np.float32)


def _itti_channels(bgr: np.ndarray) -> list[np.ndarray]:
    blue, green, red = cv2.split(bgr)
    intensity = (blue + green + red) / 3
    gain = (intensity > intensity.max() / 10) / np.maximum(intensity, 1e-3)
    yellow = np.maximum(np.minimum(red, green) - blue, 0)
    reds, greens, blues = (np.maximum(1.5 * (plane - intensity), 0) for plane in (red, green, blue))
    return [
        intensity,
        (reds - greens) * gain,
        (blues - yellow) * gain,
        *_gabor_energy(intensity, 2.33, 7.0, 1.0),
    ]


def _gabor_energy(
    values: np.ndarray, sigma: float, period: float, elongation: float
) -> list[np.ndarray]:
    return [
        np.sqrt(cv2.filter2D(values, -1, even) ** 2 + cv2.filter2D(values, -1, odd) ** 2)
        for even, odd in _gabors(sigma, period, elongation)
    ]


@cache
def _gabors(sigma: float, period: float, elongation: float) -> list[list[np.ndarray]]:
    def kernel(angle: float, phase: float) -> np.ndarray:
        raw = cv2.getGaborKernel((9, 9), sigma, angle, period, 1 / elongation, phase, cv2.CV_32F)
        return raw - raw.mean()

    return [[kernel(turn * np.pi / 4, phase) for phase in (0, np.pi / 2)] for turn in range(4)]


def _promoted(values: np.ndarray) -> np.ndarray:
    """Itti's N: keep a map with one strong peak, and suppress one with many."""
    low, high, _, _ = cv2.minMaxLoc(values)
    if high - low < 1e-4:
        return np.zeros_like(values)
    values = (values - low) / (high - low)
    peaks = values[values >= np.maximum(cv2.dilate(values, np.ones((3, 3), np.uint8)), 0.1)]
    others = peaks[peaks < 0.999]
    return values * (1 - others.sum() / max(1, len(others))) ** 2


def _finished(
    frame: Frame, values: np.ndarray, blur: float, border: int = cv2.BORDER_REFLECT
) -> np.ndarray:
    if blur:
        values = cv2.GaussianBlur(values, (0, 0), blur * max(values.shape), borderType=border)
    return stretch(cv2.resize(values, frame.size, interpolation=cv2.INTER_CUBIC))
