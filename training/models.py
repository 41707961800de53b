"""The bundled network and the DINOv2 head. Both end in the same decoder."""

from __future__ import annotations

from itertools import pairwise

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

BACKBONE = "mobilenetv3_large_100.ra_in1k"
HINTS = 64  # principal components of DINOv2's features that the small network learns to imitate
HEAD_DETAIL = 240  # side of the picture from which the head takes its outlines


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def double(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def normalised(bgr: Tensor) -> Tensor:
    """Turn uint8 pictures (N, H, W, 3) into the backbone's input, still in BGR order."""
    mean, deviation = torch.tensor([103.5, 116.3, 123.7]), torch.tensor([57.4, 57.1, 58.4])
    return (bgr.permute(0, 3, 1, 2).float() - mean[:, None, None]) / deviation[:, None, None]


class Context(nn.Module):
    """One round of self-attention, since what stands out depends on all the rest."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Conv2d(width, 3 * width, 1)
        self.merge = nn.Conv2d(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        count, width, rows, columns = x.shape
        depth = width // self.heads
        query, key, value = self.project(x).reshape(count, 3, self.heads, depth, -1).unbind(1)
        attention = (key.transpose(2, 3) @ query * depth**-0.5).softmax(2)
        return x + self.merge((value @ attention).reshape(count, width, rows, columns))


class Decoder(nn.Module):
    """Joins features from coarse to fine, each level twice the size of the one before.

    Returns logits for objects (`zoom` times the finest level) and for gaze (the level before it),
    and the third level from the end.
    """

    def __init__(self, channels: list[int], widths: list[int], zoom: int) -> None:
        super().__init__()
        top = widths[0]
        self.top = nn.Sequential(conv(channels[0], top, 1), conv(top, top), Context(top))
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(widths))
        self.side = nn.ModuleList(map(conv, channels[1:], widths[1:], [1] * len(widths)))
        self.mix = nn.ModuleList(conv(width, width) for width in widths[1:])
        self.objects = nn.Sequential(nn.Conv2d(widths[-1], zoom**2, 3, 1, 1), nn.PixelShuffle(zoom))
        self.gaze = nn.Sequential(conv(widths[-2], 16), nn.Conv2d(16, 1, 3, 1, 1))

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        levels = [self.top(features[0])]
        for x, narrow, side, mix in zip(
            features[1:], self.narrow, self.side, self.mix, strict=True
        ):
            levels.append(mix(double(narrow(levels[-1])) + side(x)))
        return self.objects(levels[-1]), double(self.gaze(levels[-2])), levels[-3]


class Head(nn.Module):
    """Reads DINOv2's patch features, and a little of the picture for the outlines."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(3, 16, 5, 3), conv(16, 16))
        self.middle = conv(16, 32, 3, 2)
        self.decoder = Decoder([1152, 32, 16], [96, 48, 16], zoom=3)

    def forward(self, bgr: Tensor, tokens: Tensor) -> tuple[Tensor, ...]:
        fine = self.fine(normalised(bgr))
        patches = F.dropout2d(tokens.float().permute(0, 3, 1, 2), 0.15, self.training)
        return tuple(self.decoder([patches, self.middle(fine), fine])[:2])


class FullPrecision(nn.Module):
    """Keeps a layer out of bfloat16, in which strided depthwise ones train far slower."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return self.layer(x.float()).to(x.dtype)


class Network(nn.Module):
    """MobileNetV3 with the decoder. Its early layers stay as published, which halves training."""

    def __init__(self) -> None:
        super().__init__()
        net = timm.create_model(BACKBONE, pretrained=True, drop_path_rate=0.1).eval()
        net.conv_stem.weight.data = net.conv_stem.weight.data.flip(1)  # it was trained on RGB
        self.fine = _frozen(nn.Sequential(net.conv_stem, net.bn1, *net.blocks[:2]))
        self.middle = _frozen(net.blocks[2])
        self.backbone = nn.ModuleList([net.blocks[3:5], net.blocks[5]])
        for first in (net.blocks[3][0], net.blocks[5][0]):
            first.conv_dw = FullPrecision(first.conv_dw)
        for block in net.blocks[5][1:]:
            block.conv_dw.requires_grad_(False)  # their gradient would take a third of each step
        self.decoder = Decoder([160, 112, 40, 24], [128, 80, 32, 16], zoom=2)
        self.hints = nn.Conv2d(80, HINTS, 1)

    def forward(self, bgr: Tensor) -> tuple[Tensor, ...]:
        fine = self.fine(normalised(bgr))
        middle = self.middle(fine)
        coarse = self.backbone[0](middle)
        objects, gaze, level = self.decoder([self.backbone[1](coarse), coarse, middle, fine])
        return objects, gaze, self.hints(level)


def _frozen(part: nn.Module) -> nn.Module:
    """Fold each batch norm into the convolution before it, and stop the gradients."""
    for parent in list(part.modules()):
        for (name, layer), (next_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, fuse_conv_bn_eval(layer, norm))
                setattr(parent, next_name, norm.act)
        if hasattr(parent, "drop_path"):
            parent.drop_path = nn.Identity()
    return part.requires_grad_(False)
