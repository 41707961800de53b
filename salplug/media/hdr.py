"""Tone mapping from PQ and HLG to ordinary BT.709 pixels."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

PQ, HLG = 16, 18  # FFmpeg's numbers for the two transfer curves

_WHITE = 203.0  # nits of paper white, from ITU-R BT.2408
_KNEE = 0.5  # light below this share of white is left as it is
_BT2020_TO_BT709_BGR = np.array(
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]]
)


def tone_map(bgr: np.ndarray, transfer: int) -> np.ndarray:
    """Turn uint8 BT.2020 pixels that are coded with `transfer` into uint8 for a common screen."""
    light = cv2.transform(cv2.LUT(bgr, _squared_levels(transfer)), _BT2020_TO_BT709_BGR)
    return cv2.convertScaleAbs(cv2.sqrt(np.maximum(light, 0, out=light)), alpha=255)


@cache
def _squared_levels(transfer: int) -> np.ndarray:
    """Each code's output level, squared: near enough to light for mixing, and quick to undo."""
    code = np.linspace(0, 1, 256)
    light = (_pq_nits(code) if transfer == PQ else _hlg_nits(code)) / _WHITE
    excess = np.maximum(light - _KNEE, 0)
    rolled_off = np.minimum(light, _KNEE) + excess / (1 + excess / (1 - _KNEE))
    return (rolled_off ** (2 / 2.2)).astype(np.float32)


def _pq_nits(code: np.ndarray) -> np.ndarray:
    power = code ** (1 / 78.84375)
    ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
    return 10000 * ratio ** (1 / 0.1593017578125)


def _hlg_nits(code: np.ndarray) -> np.ndarray:
    upper = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(code <= 0.5, code**2 / 3, upper) ** 1.2
