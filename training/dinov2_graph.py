"""Write DINOv2-small as an ONNX graph that names its weights but does not hold them.

`salplug_dinov2.backbone` fills them in from the hub's safetensors file. The steps that resize the
position table and round the weights to integers read constants only, so they run once, at load.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from salplug_dinov2.backbone import GRID, PATCH

WIDTH, HEADS, DEPTH, TRAINED_GRID = 384, 6, 12, 37
TAPS = (3, 7, 11)


class Graph:
    """Collects nodes; an operand is a tensor's name or a numpy constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        output = attributes.pop("output", f"t{len(self.nodes)}")
        names = [item if isinstance(item, str) else self._constant(item) for item in operands]
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return str(output)

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def weight(self, name: str, *shape: int) -> str:
        tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="model.safetensors")
        self.constants.append(tensor)
        return name

    def linear(self, x: str, name: str, inputs: int, outputs: int) -> str:
        weight = self.op("Transpose", self.weight(f"{name}.weight", outputs, inputs))
        bias = self.weight(f"{name}.bias", outputs)
        # Seven bits, because processors without VNNI saturate on products of eight.
        peak = self.op("ReduceMax", self.op("Abs", weight), axes=[0], keepdims=0)
        scale = self.op("Div", peak, np.float32(63))
        whole = self.op(
            "Cast", self.op("Round", self.op("Div", weight, scale)), to=TensorProto.INT8
        )
        return self.op("DynamicQuantizeMatMul", x, whole, scale, "", bias, domain="com.microsoft")

    def norm(self, x: str, name: str) -> str:
        gain, bias = self.weight(f"{name}.weight", WIDTH), self.weight(f"{name}.bias", WIDTH)
        return self.op("LayerNormalization", x, gain, bias, epsilon=1e-6)


def embed(g: Graph) -> str:
    stem = "embeddings.patch_embeddings.projection"
    kernel = g.weight(f"{stem}.weight", WIDTH, 3, PATCH, PATCH)
    patches = g.op("Conv", "image", kernel, g.weight(f"{stem}.bias", WIDTH), strides=[PATCH] * 2)
    table = g.weight("embeddings.position_embeddings", 1, TRAINED_GRID**2 + 1, WIDTH)
    first = g.op("Slice", table, [0], [1], [1])
    rest = g.op("Transpose", g.op("Slice", table, [1], [TRAINED_GRID**2 + 1], [1]), perm=[0, 2, 1])
    rest = g.op("Reshape", rest, [1, WIDTH, TRAINED_GRID, TRAINED_GRID])
    rest = g.op("Resize", rest, "", "", [1, WIDTH, GRID, GRID], mode="cubic")
    patches = g.op("Reshape", g.op("Add", patches, rest), [1, WIDTH, -1])
    summary = g.op("Add", g.weight("embeddings.cls_token", 1, 1, WIDTH), first)
    return g.op("Concat", summary, g.op("Transpose", patches, perm=[0, 2, 1]), axis=1)


def block(g: Graph, x: str, name: str) -> str:
    y = g.norm(x, f"{name}.norm1")
    query, key, value = (
        g.linear(y, f"{name}.attention.attention.{part}", WIDTH, WIDTH)
        for part in ("query", "key", "value")
    )
    y = g.op("MultiHeadAttention", query, key, value, num_heads=HEADS, domain="com.microsoft")
    y = g.linear(y, f"{name}.attention.output.dense", WIDTH, WIDTH)
    x = g.op("Add", x, g.op("Mul", y, g.weight(f"{name}.layer_scale1.lambda1", WIDTH)))
    y = g.linear(g.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1", WIDTH, 4 * WIDTH)
    y = g.linear(g.op("Gelu", y, domain="com.microsoft"), f"{name}.mlp.fc2", 4 * WIDTH, WIDTH)
    return g.op("Add", x, g.op("Mul", y, g.weight(f"{name}.layer_scale2.lambda1", WIDTH)))


def write(path: Path) -> None:
    g = Graph()
    x, taps = embed(g), []
    for layer in range(DEPTH):
        x = block(g, x, f"encoder.layer.{layer}")
        if layer in TAPS:
            taps.append(g.op("LayerNormalization", x, np.ones(WIDTH, np.float32), epsilon=1e-6))
    g.op("Concat", *taps, axis=2, output="tokens")
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, *[GRID * PATCH] * 2])
    tokens = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(g.nodes, "dinov2-small", [image], [tokens], g.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    path.write_bytes(model.SerializeToString())
