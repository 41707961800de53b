"""Decides whether an image shows anything at all, before any part stretches noise into objects."""

from __future__ import annotations

import cv2
import numpy as np

from salplug.images import resize

_SIDE = 96
_FAINTEST = 0.8  # the band's response to a step of about four grey levels
_BOLD = 10.0  # and to one of about fifty
_NOISE_PEAK = 7.0  # standard deviations that Gaussian noise does not reach
_WHITE_GAIN = 0.19  # the share of white noise that the band keeps


def shows_something(bgr: np.ndarray) -> bool:
    """Whether the strongest detail rises above the image's own noise.

    A band-pass filter removes both shading and most noise. What is left of noise has no outliers,
    however strong it is, whereas even a dim object's outline is one.
    """
    sampled = cv2.resize(bgr, np.minimum(bgr.shape[1::-1], 2 * _SIDE).tolist())
    size = np.minimum(bgr.shape[1::-1], _SIDE).tolist()
    # The median removes hot pixels.
    small = resize(cv2.medianBlur(sampled, 3), size).astype(np.float32)
    smooth = cv2.GaussianBlur(small, (7, 7), 1.2)
    band = cv2.absdiff(smooth, cv2.GaussianBlur(smooth, (13, 13), 2.75))
    rows, columns = (min(4, side // 8) for side in band.shape[:2])  # the border bends shading
    band = band[rows : band.shape[0] - rows, columns : band.shape[1] - columns]
    peak = band.max()
    if peak < _FAINTEST:
        return False
    if peak > _NOISE_PEAK * _deviation(band):
        return True
    # A busy scene has no outliers either, but unlike noise it is bold and locally smooth.
    return bool(
        peak > max(_BOLD, _NOISE_PEAK * _WHITE_GAIN * _deviation(cv2.absdiff(small, smooth)))
    )


def _deviation(magnitudes: np.ndarray) -> float:
    """Estimate the noisiest channel's standard deviation, ignoring outliers."""
    step = 1 + min(magnitudes.shape[:2]) // 48
    samples = np.sort(magnitudes[::step, ::step].reshape(-1, 3).T, axis=1)
    return 1.48 * float(samples[:, samples.shape[1] // 2].max())
