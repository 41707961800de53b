"""Cuts an object out along the image's own edges, far finer than the working size."""

from __future__ import annotations

import cv2
import numpy as np

from salplug.images import fitted, resize
from salplug.result import Result

_SIDES = (400, 800)  # long sides at which the outline is settled, from coarse to fine
_DOUBT = 3.5  # pixels, at each of those sizes, by which the outline may move


def cutout(result: Result) -> np.ndarray:
    """Return the image as BGRA, clear where nothing stands out."""
    bgr, alpha = result.image, result.small
    for side in _SIDES:
        size = fitted(result.picture.size, side)
        guide = resize(bgr, size).astype(np.float32)
        alpha = resize(alpha, size)
        for _ in range(2):
            alpha = _settled(guide, alpha)
    alpha = _enlarged(alpha, guide, bgr)
    if result.picture.pixels.shape[2:] == (4,):
        own = result.picture.pixels[..., 3]
        bgr = np.where(own[..., None] > 0, result.picture.pixels[..., :3], bgr)
        alpha = np.minimum(alpha, own)
    bgra = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)
    bgra[..., 3] = alpha
    # What was cut away must not stay readable under the transparency.
    return cv2.copyTo(bgra, alpha)


def _local_mean(values: np.ndarray, weight: np.ndarray, side: int) -> np.ndarray:
    def blurred(x: np.ndarray) -> np.ndarray:
        return cv2.blur(cv2.blur(x, (side, side)), (side, side))

    weight = weight + np.float32(1e-5)
    total = blurred(weight)
    return cv2.merge([blurred(plane * weight) / total for plane in cv2.split(values)])


def _settled(guide: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Give each pixel near the outline to the side whose nearby colours it resembles."""
    inside = cv2.GaussianBlur((alpha >= 0.5).astype(np.float32), (0, 0), _DOUBT / 2)
    evidence = np.zeros_like(alpha)
    for sign, sure in ((1, inside > 0.9), (-1, inside < 0.1)):
        weight = sure.astype(np.float32)
        offset = guide - _local_mean(guide, weight, 11)
        distance = cv2.transform(offset * offset, np.ones((1, 3)))
        spread = _local_mean(distance, weight, 11) + 150
        evidence -= sign * 2 * np.log1p(distance / spread)
    inside = inside.clip(1e-4, 1 - 1e-4)
    logit = 1.3 * np.log(inside / (1 - inside)) + cv2.GaussianBlur(
        evidence.clip(-5, 5), (3, 3), 0.7
    )
    return 1 / (1 + np.exp(-logit))


def _enlarged(alpha: np.ndarray, guide: np.ndarray, bgr: np.ndarray) -> np.ndarray:
    """A guided filter (He, Sun and Tang, 2010), fitted small and applied at full size."""

    def mean(x: np.ndarray) -> np.ndarray:
        return cv2.blur(x, (3, 3))

    colour, cover = mean(guide), mean(alpha)
    covariance = mean(guide * alpha[..., None]) - colour * cover[..., None]
    variance = cv2.transform(mean(guide * guide) - colour * colour, np.ones((1, 3)))
    slope = covariance / (variance + 60)[..., None]
    line = mean(np.dstack([slope, cover - (slope * colour).sum(2)]))
    size = bgr.shape[1::-1]
    total = resize(line[..., 3], size)
    for channel in range(3):
        cv2.accumulateProduct(
            resize(line[..., channel], size), bgr[..., channel].astype(np.float32), total
        )
    return cv2.addWeighted(total, 1.8 * 255, total, 0, -0.4 * 255, dtype=cv2.CV_8U)
