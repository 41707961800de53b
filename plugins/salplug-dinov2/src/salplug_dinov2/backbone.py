"""DINOv2-small in onnxruntime: our weightless graph, filled in from the published weights."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from safetensors.numpy import load_file

HUB_MODEL = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
GRAPH = Path(__file__).with_name("backbone.onnx")
GRID, PATCH = 20, 14
_UNUSED = ("layernorm.", "embeddings.mask_token")


def hub_weights() -> Path:
    """Return the published weights, from the hub's cache when they are there."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(HUB_MODEL, WEIGHTS_FILE)
    return Path(cached if isinstance(cached, str) else hf_hub_download(HUB_MODEL, WEIGHTS_FILE))


class Backbone:
    """Turns a BGR picture into a (GRID, GRID, 1152) array of patch features."""

    def __init__(self, weights: Path, options: onnxruntime.SessionOptions) -> None:
        # onnxruntime borrows these arrays, so they must live as long as the session.
        self._weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(value)
            for name, value in load_file(weights).items()
            if not name.startswith(_UNUSED)
        }
        options.add_external_initializers(list(self._weights), list(self._weights.values()))
        self._session = onnxruntime.InferenceSession(GRAPH.read_bytes(), options)

    def __call__(self, bgr: np.ndarray) -> np.ndarray:
        rgb = cv2.resize(bgr, (GRID * PATCH, GRID * PATCH))[..., ::-1] / np.float32(255)
        rgb = (rgb - np.float32([0.485, 0.456, 0.406])) / np.float32([0.229, 0.224, 0.225])
        (tokens,) = self._session.run(None, {"image": rgb.transpose(2, 0, 1)[None]})
        return tokens[0, 1:].reshape(GRID, GRID, -1)
