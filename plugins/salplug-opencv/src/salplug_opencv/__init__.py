"""OpenCV's two static saliency maps as salplug priors."""

from typing import Any

import cv2
import numpy as np

import salplug


def spectral_residual(frame: salplug.Frame) -> np.ndarray:
    """OpenCV's spectral residual (Hou and Zhang, 2007)."""
    return _run(cv2.saliency.StaticSaliencySpectralResidual.create(), frame.bgr)


def fine_grained(frame: salplug.Frame, *, size: int = 400) -> np.ndarray:
    """OpenCV's fine-grained centre-surround contrast (Montabone and Soto, 2010)."""
    values = _run(cv2.saliency.StaticSaliencyFineGrained.create(), frame.at(size).bgr)
    return salplug.resize(values, frame.size)


def _run(detector: cv2.saliency.StaticSaliency, bgr: np.ndarray) -> np.ndarray:
    return salplug.stretch(np.nan_to_num(detector.computeSaliency(bgr)[1]))


@salplug.hookimpl
def salplug_priors() -> dict[str, Any]:
    return {"spectral-residual": spectral_residual, "fine-grained": fine_grained}


@salplug.hookimpl
def salplug_recipes() -> dict[str, Any]:
    return {
        name: {
            "summary": f"OpenCV's {name} map, as it is.",
            "priors": [name],
            "fusion": "none",
            "size": 400,
            "attention": {"objects": False},
        }
        for name in salplug_priors()
    }
