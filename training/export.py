"""Writes a trained model as ONNX, and checks the file against the model."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from training.models import double

TOLERANCE = 0.05


class Maps(nn.Module):
    """A model as users run it: one picture in, and maps in 0..1 of the picture's size out."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        objects, gaze = self.model(*(item[None] for item in inputs))[:2]
        if objects.shape[2] < inputs[0].shape[0]:
            objects = double(objects)
        return objects.sigmoid()[0, 0], (gaze - gaze.max()).exp()[0, 0]


def write(model: nn.Module, example: dict[str, np.ndarray], path: Path) -> None:
    maps, buffer = Maps(model).eval(), io.BytesIO()
    inputs = tuple(map(torch.from_numpy, example.values()))
    names = {"input_names": list(example), "output_names": ["objects", "gaze"]}
    torch.onnx.export(maps, inputs, buffer, opset_version=17, dynamo=False, **names)
    content = _halved(onnx.load_from_string(buffer.getvalue())).SerializeToString()
    with torch.no_grad():
        expected = maps(*inputs)
    for got, want in zip(
        onnxruntime.InferenceSession(content).run(None, example), expected, strict=True
    ):
        np.testing.assert_allclose(got, want, atol=TOLERANCE)
    path.write_bytes(content)


def _halved(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store large weights in 16 bits. The runtime widens them again, once, when it loads."""
    for tensor in model.graph.initializer:
        weights, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if weights.dtype == np.float32 and weights.size > 4096:
            tensor.CopyFrom(
                onnx.numpy_helper.from_array(weights.astype(np.float16), f"{name}.half")
            )
            widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    for node in model.graph.node:
        node.ClearField("doc_string")
    return model
