"""The bundled network's two maps. Its weights have their own terms: see LICENSE-WEIGHTS."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from salplug import Frame, Model, resize

_FILE = Path(__file__).with_name("network.onnx")
_FOR_STILLS = Model(_FILE)
_FOR_VIDEO = Model(_FILE, share=0.5)  # decoding and encoding make better use of the other threads
_SIDE = 224
_DIM = 140  # a picture whose brightest value is lower is brightened to this


def learned_objects(frame: Frame) -> np.ndarray:
    """The chance that each pixel belongs to an object that stands out, from the bundled network."""
    return resize(frame.shared(_outputs)[0], frame.size)


def learned_gaze(frame: Frame) -> np.ndarray:
    """Where people would look, with 1 at the likeliest place, from the bundled network."""
    gaze = cv2.resize(frame.shared(_outputs)[1], frame.size, interpolation=cv2.INTER_CUBIC)
    return gaze.clip(0, 1)


def _outputs(frame: Frame) -> list[np.ndarray]:
    bgr = frame.at((_SIDE, _SIDE)).bgr
    network = _FOR_STILLS if frame.time is None else _FOR_VIDEO
    return network(bgr=cv2.convertScaleAbs(bgr, alpha=max(1, _DIM / max(1, int(bgr.max())))))
