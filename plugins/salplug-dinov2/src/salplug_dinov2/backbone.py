"""DINOv2-small in onnxruntime: our weightless graph, filled in from the published weights."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path

import numpy as np

import salplug

HUB_MODEL = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
GRAPH = Path(__file__).with_name("backbone.onnx")
GRID, PATCH = 20, 14
_UNUSED = ("layernorm.", "embeddings.mask_token")
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def patch_features(bgr: np.ndarray, folder: str = "") -> np.ndarray:
    """Turn a picture into a (GRID, GRID, 1152) array, with weights from `folder` or the hub."""
    rgb = salplug.resize(bgr, (GRID * PATCH, GRID * PATCH))[..., ::-1] / np.float32(255)
    (tokens,) = _model(folder)(image=((rgb - _MEAN) / _DEVIATION).transpose(2, 0, 1)[None])
    return tokens[0, 1:].reshape(GRID, GRID, -1)


@cache
def _model(folder: str) -> salplug.Model:
    return salplug.Model(GRAPH, partial(_weights, folder))


def _weights(folder: str) -> dict[str, np.ndarray]:
    from safetensors.numpy import load_file

    path = Path(folder).expanduser() / WEIGHTS_FILE if folder else hub_file()
    return {name: value for name, value in load_file(path).items() if not name.startswith(_UNUSED)}


def hub_file() -> Path:
    """Return the published weights. Once they are cached, the network is not touched."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(HUB_MODEL, WEIGHTS_FILE)
    return Path(cached if isinstance(cached, str) else hf_hub_download(HUB_MODEL, WEIGHTS_FILE))
