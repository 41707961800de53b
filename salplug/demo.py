"""A short clip with three moving objects, made from the photos that scikit-image ships."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

SIZE = (640, 360)


def clip(seconds: float = 6, rate: float = 25) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
    """Yield each frame's time, its picture, and a label image of its objects."""
    from skimage import data

    width, height = SIZE
    blurred = cv2.GaussianBlur(cv2.resize(data.grass(), (width + 80, height + 80)), (0, 0), 1.2)
    lawn = cv2.transform(
        cv2.cvtColor(blurred, cv2.COLOR_GRAY2BGR), np.c_[np.eye(3) * 0.3, [45, 100, 55]]
    )
    sprites = [
        _sprite(data.coffee(), (278, 232), (203, 160), 0.36),
        _sprite(data.astronaut(), (222, 108), (70, 90), 0.72),
        _sprite(data.chelsea(), (245, 160), (150, 138), 0.42),
    ]
    for time in np.arange(round(seconds * rate)) / rate:
        pan = np.array([[1, 0, 30 * np.sin(0.4 * time) - 40], [0, 1, -40]])
        image, labels = cv2.warpAffine(lawn, pan, SIZE), np.zeros((height, width), np.uint8)
        for index, sprite in enumerate(sprites):
            turn = 1.1 * time + 2.1 * index
            x, y = 120 + 200 * index + 22 * np.cos(turn), 180 + 75 * np.sin(turn)
            place = np.array([[1, 0, x - sprite.shape[1] / 2], [0, 1, y - sprite.shape[0] / 2]])
            layer = cv2.warpAffine(sprite, place, SIZE)
            cover = layer[..., 3] / np.float32(255)
            image = cv2.blendLinear(layer[..., :3].copy(), image, cover, 1 - cover)
            labels[cover > 0.5] = index + 1
        yield float(time), image, labels


def _sprite(
    rgb: np.ndarray, centre: tuple[int, int], axes: tuple[int, int], scale: float
) -> np.ndarray:
    """Cut an ellipse out of a photo, as BGRA."""
    cover = cv2.ellipse(np.zeros(rgb.shape[:2], np.uint8), centre, axes, 0, 0, 360, 255, -1)
    x, y, width, height = cv2.boundingRect(cover)
    bgra = np.dstack([rgb[..., ::-1], cover])[y : y + height, x : x + width]
    return cv2.resize(bgra, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
