"""The bundled network's two maps. Its weights have their own terms: see LICENSE-WEIGHTS."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from salplug import Frame, Model, resize

_NETWORK = Model(Path(__file__).with_name("network.onnx"))
_SIDE = 224
_DIM = 140  # a picture whose brightest value is lower is brightened to this


def learned_objects(frame: Frame) -> np.ndarray:
    """The chance that each pixel belongs to an object that stands out, from the bundled network."""
    return resize(frame.shared(_outputs)[0], frame.size)


def learned_gaze(frame: Frame) -> np.ndarray:
    """Where people would look, with 1 at the likeliest place, from the bundled network."""
    return cv2.resize(frame.shared(_outputs)[1], frame.size, interpolation=cv2.INTER_CUBIC).clip(
        0, 1
    )


def _outputs(frame: Frame) -> list[np.ndarray]:
    bgr = frame.at((_SIDE, _SIDE)).bgr
    return _NETWORK(bgr=cv2.convertScaleAbs(bgr, alpha=max(1, _DIM / max(1, int(bgr.max())))))
