"""Draws results over an image. Every function returns a new array."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from salplug.attention.conversion import Conversion
from salplug.attention.focus import Focus
from salplug.attention.stream import Step
from salplug.images import Picture, resize
from salplug.result import THRESHOLD, Result

Colour = tuple[int, int, int]
WHITE, INK = (255, 255, 255), (28, 24, 22)
PALETTE = [
    (40, 200, 255), (255, 205, 70), (150, 110, 255), (120, 235, 110),
    (255, 140, 190), (60, 140, 255), (215, 235, 90), (110, 245, 235),
]  # fmt: skip
_SHADE = 0.55  # brightness of what does not stand out
_SUBPIXEL = 4  # bits


def draw(image: Any, result: Result | Sequence[Focus]) -> np.ndarray:
    """Show a result, a step, a conversion or the foci of a search. The image may be resized."""
    bgr = Picture.of(image).bgr
    if isinstance(result, Conversion):
        softs = {str(focus.id): focus.region.soft for focus in result.structures}
        return draw_regions(bgr, softs, result.maps.prior)
    if not isinstance(result, Result):
        return _scan_path(bgr, result)
    focus = result.focus if isinstance(result, Step) else None
    lit = result.small if focus is None else np.maximum(0.6 * result.small, focus.region.soft)
    canvas = _shaded(bgr, lit)
    if not isinstance(result, Step):
        _outline(canvas, result.small, PALETTE[0])
    elif focus:
        scale = np.divide(canvas.shape[1::-1], result.picture.size)
        _outline(canvas, focus.region.soft, colour_of(focus.id))
        _trail(canvas, [scale * point for point in result.path[-3:]])
        _badge(canvas, scale * (focus.x, focus.y), str(focus.id), colour_of(focus.id))
    return canvas


def draw_regions(image: Any, regions: Mapping[str, np.ndarray], density: np.ndarray) -> np.ndarray:
    """Show a heat map in 0..1 with named outlines. Maps and masks may have any size."""
    bgr = Picture.of(image).bgr
    size = bgr.shape[1::-1]
    heat = cv2.applyColorMap(cv2.convertScaleAbs(density, alpha=255), cv2.COLORMAP_INFERNO)
    cover = (0.65 * np.sqrt(np.minimum(2 * density, 1)))[..., None] * np.ones(3, np.float32)
    through = resize(cv2.convertScaleAbs(0.85 * (1 - cover), alpha=255), size)
    canvas = cv2.add(
        cv2.multiply(bgr, through, scale=1 / 255), resize(cv2.convertScaleAbs(heat * cover), size)
    )
    softs = [
        mask if mask.dtype.kind == "f" else (mask > 0).astype(np.float32)
        for mask in regions.values()
    ]
    for number, soft in enumerate(softs, 1):
        _outline(canvas, soft, colour_of(number))
    for number, (name, soft) in enumerate(zip(regions, softs, strict=True), 1):
        if (pixels := cv2.findNonZero((soft >= THRESHOLD).view(np.uint8))) is not None:
            top = pixels.reshape(-1, 2)[0] * np.divide(size, soft.shape[::-1])
            _badge(canvas, top, name, colour_of(number))
    return canvas


def colour_of(number: int) -> Colour:
    return PALETTE[(number - 1) % len(PALETTE)]


def write(
    canvas: np.ndarray, text: str, left: float, middle: float, height: float, colour: Colour
) -> None:
    """Write a line whose capitals are `height` pixels tall."""
    origin = round(left), round(middle + height / 2)
    cv2.putText(canvas, text, origin, *_font(height)[:2], colour, _font(height)[2], cv2.LINE_AA)


def _font(height: float) -> tuple[int, float, int]:
    return cv2.FONT_HERSHEY_SIMPLEX, height / 22, max(1, round(height / 9))


def _unit(canvas: np.ndarray) -> float:
    """A line's width, which grows with the picture."""
    return max(1.0, (canvas.shape[0] * canvas.shape[1]) ** 0.5 / 320)


def _shaded(bgr: np.ndarray, lit: np.ndarray) -> np.ndarray:
    gain = cv2.convertScaleAbs(lit, alpha=255 * (1 - _SHADE), beta=255 * _SHADE)
    canvas = cv2.cvtColor(resize(gain, bgr.shape[1::-1]), cv2.COLOR_GRAY2BGR)
    return cv2.multiply(bgr, canvas, canvas, 1 / 255)


def _outline(canvas: np.ndarray, soft: np.ndarray, colour: Colour) -> None:
    # Tracing at a middling size and smoothing the points costs the same for any picture.
    traced = resize(
        soft, np.ceil(np.multiply(soft.shape[::-1], 640 / max(soft.shape))).astype(int).tolist()
    )
    contours, _ = cv2.findContours(
        (traced >= THRESHOLD).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    scale, lines = np.divide(canvas.shape[1::-1], traced.shape[::-1]), []
    for contour in contours:
        points = contour.reshape(-1, 2)
        around = np.arange(0, len(points), 3)[:, None] + np.arange(-2, 3)
        smooth = points[around % len(points)].mean(1)
        line = (((smooth + 0.5) * scale - 0.5) * 2**_SUBPIXEL).astype(np.int32)
        lines.append(cv2.approxPolyDP(line, 0.15 * _unit(canvas) * 2**_SUBPIXEL, True))
    cv2.polylines(canvas, lines, True, colour, round(1.2 * _unit(canvas)), cv2.LINE_AA, _SUBPIXEL)


def _trail(canvas: np.ndarray, points: Sequence[np.ndarray]) -> None:
    unit = _unit(canvas)
    for start, end in pairwise(points):
        for spot in np.linspace(start, end, int(np.hypot(*(end - start)) / (6 * unit)) + 2):
            _dot(canvas, spot, 0.9 * unit, WHITE)
        _dot(canvas, start, 2.2 * unit, WHITE)


def _dot(canvas: np.ndarray, centre: np.ndarray, radius: float, colour: Colour) -> None:
    fine = 2**_SUBPIXEL
    cv2.circle(
        canvas,
        (centre * fine).astype(int).tolist(),
        int(radius * fine),
        colour,
        -1,
        cv2.LINE_AA,
        _SUBPIXEL,
    )


def _badge(canvas: np.ndarray, centre: np.ndarray, text: str, colour: Colour) -> None:
    height = 4 + 4 * _unit(canvas)
    width = cv2.getTextSize(text, *_font(height))[0][0]
    reach = np.array([max(0, width - height) / 2, 0])
    centre = np.clip(centre, reach + height, canvas.shape[1::-1] - reach - height)
    ends = (np.rint(centre + side * reach).astype(int).tolist() for side in (-1, 1))
    cv2.line(canvas, next(ends), next(ends), colour, round(2 * height), cv2.LINE_AA)
    write(canvas, text, centre[0] - width / 2, centre[1], height, INK)


def _scan_path(bgr: np.ndarray, foci: Sequence[Focus]) -> np.ndarray:
    if not foci:
        return bgr.copy()
    canvas = _shaded(bgr, np.max([focus.region.soft for focus in foci], 0))
    scale = np.divide(canvas.shape[1::-1], foci[0].region.soft.shape[::-1])
    points = [scale * np.add(focus.region.point, 0.5) for focus in foci]
    for focus in foci:
        _outline(canvas, focus.region.soft, colour_of(focus.id))
    _trail(canvas, points)
    for focus, point in zip(foci, points, strict=True):
        _badge(canvas, point, str(focus.id), colour_of(focus.id))
    return canvas
