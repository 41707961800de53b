"""Colour-opponent edges (Yang, Gao, Li and Li, 2013)."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from salplug import Edges, Frame


def smoothed(frame: Frame, *, blur: float) -> np.ndarray:
    """Return the blue, green and red planes in 0..1, blurred by a share of the long side."""
    values = frame.bgr * np.float32(1 / 255)
    if blur:
        values = cv2.GaussianBlur(
            values, (0, 0), blur * max(frame.size), borderType=cv2.BORDER_REPLICATE
        )
    return np.stack(cv2.split(values))


def color_opponent(
    frame: Frame,
    *,
    blur: float = 0.005,
    sigma: float = 0.01,
    elongation: float = 2.0,
    cone: float = -0.6,
    orientations: int = 8,
) -> Edges:
    """Edges of four colour-opponent channels. Lengths are shares of the long side."""
    height, width = frame.shape
    scale = sigma * max(frame.size)
    reach = round(2.5 * scale * max(1, elongation))
    padded = cv2.getOptimalDFTSize(height + 2 * reach), cv2.getOptimalDFTSize(width + 2 * reach)
    margins = reach, padded[0] - height - reach, reach, padded[1] - width - reach
    spectra = [
        cv2.dft(cv2.copyMakeBorder(plane, *margins, cv2.BORDER_REFLECT))
        for plane in frame.shared(smoothed, blur=blur)
    ]
    # The channels are linear in blue, green and red, so three are filtered and four are mixed.
    mix = np.array(
        [[0, cone, 1], [0, 1, cone], [1, cone / 2, cone / 2], [cone, 0.5, 0.5]], np.float32
    )
    filtered = np.empty((3, orientations, height, width), np.float32)
    for index, kernel in enumerate(_spectra(padded, reach, scale, elongation, orientations)):
        for plane, spectrum in zip(filtered, spectra, strict=True):
            product = cv2.mulSpectrums(spectrum, kernel, 0)
            plane[index] = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT)[2 * reach :, 2 * reach :][
                :height, :width
            ]
    responses = np.einsum("cp,pn->cn", mix, filtered.reshape(3, -1)).reshape(4, orientations, -1)
    np.abs(responses, out=responses)
    responses /= np.maximum(responses.max((1, 2), keepdims=True), 1e-4)
    by_angle = responses.max(0)
    strength = by_angle.max(0)
    angles = np.arange(orientations, dtype=np.float32)[:, None] * np.float32(np.pi / orientations)
    orientation = ((by_angle == strength) * angles).max(0)
    return Edges(strength.reshape(frame.shape), orientation.reshape(frame.shape))


@lru_cache(8)
def _spectra(
    shape: tuple[int, int], reach: int, scale: float, elongation: float, count: int
) -> list[np.ndarray]:
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    spectra = []
    for angle in np.arange(count) * np.pi / count:
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        kernel = -across * np.exp(-(across**2 + (along / elongation) ** 2) / (2 * scale**2))
        padded = np.zeros(shape, np.float32)
        padded[: len(kernel), : len(kernel)] = kernel / np.abs(kernel).sum() / padded.size
        spectra.append(cv2.dft(padded))
    return spectra
