"""The most accurate masks for salplug, from DINOv2-small and a light head."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np

import salplug
from salplug_dinov2.backbone import GRID, PATCH, patch_features

_HEAD = salplug.Model(Path(__file__).with_name("head.onnx"))
_DETAIL = 240


def objects(frame: salplug.Frame, *, folder: str = "") -> np.ndarray:
    """Objects, from DINOv2. `folder` holds its model.safetensors; otherwise the hub does."""
    return salplug.resize(frame.shared(_outputs, folder=folder)[0], frame.size)


def gaze(frame: salplug.Frame, *, folder: str = "") -> np.ndarray:
    """Where people would look, from the same pass through DINOv2."""
    return salplug.resize(frame.shared(_outputs, folder=folder)[1], frame.size)


def _outputs(frame: salplug.Frame, *, folder: str) -> list[np.ndarray]:
    folder = folder or os.environ.get("SALPLUG_DINOV2_FOLDER", "")
    tokens = patch_features(frame.at((GRID * PATCH, GRID * PATCH)).bgr, folder)
    return _HEAD(bgr=frame.at((_DETAIL, _DETAIL)).bgr, tokens=tokens)


@salplug.hookimpl
def salplug_priors() -> dict[str, Any]:
    return {"dinov2": objects, "dinov2-gaze": gaze}


@salplug.hookimpl
def salplug_recipes() -> dict[str, Any]:
    recipe = {
        "summary": "The most accurate masks, from DINOv2.",
        "priors": ["dinov2"],
        "fusion": "odds",
        "size": 320,
        "attention": {"winners": "dinov2-gaze", "closer": "dinov2"},
        "stream": {"features": ["motion"], "refresh": 0.075, "steadiness": 0.5},
    }
    return {"dinov2": recipe}
