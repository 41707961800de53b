"""Find what stands out in a picture or a live video, outline it, and follow it."""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, so that a program pays only for what it touches.
if TYPE_CHECKING:
    from salplug.attention.conversion import Conversion as Conversion
    from salplug.attention.focus import Focus as Focus
    from salplug.attention.stream import Step as Step
    from salplug.attention.stream import Stream as Stream
    from salplug.detector import Detector as Detector
    from salplug.detector import create as create
    from salplug.drawing import draw as draw
    from salplug.errors import InputError as InputError
    from salplug.errors import PartError as PartError
    from salplug.errors import RecipeError as RecipeError
    from salplug.errors import SalplugError as SalplugError
    from salplug.files import protect as protect
    from salplug.frame import Frame as Frame
    from salplug.gaze.conversion import convert as convert
    from salplug.hookspecs import Edges as Edges
    from salplug.hookspecs import Fused as Fused
    from salplug.hookspecs import Prior as Prior
    from salplug.hookspecs import hookimpl as hookimpl
    from salplug.images import Picture as Picture
    from salplug.images import resize as resize
    from salplug.images import stretch as stretch
    from salplug.media.frames import VideoFrame as VideoFrame
    from salplug.media.reader import VideoReader as VideoReader
    from salplug.media.stills import imread as imread
    from salplug.media.stills import imwrite as imwrite
    from salplug.media.writer import VideoWriter as VideoWriter
    from salplug.onnx import Model as Model
    from salplug.result import Result as Result
    from salplug.runner.steps import stream as stream
    from salplug.views import render as render

_HOMES = {
    "Conversion": "attention.conversion",
    "Detector": "detector",
    "Edges": "hookspecs",
    "Focus": "attention.focus",
    "Frame": "frame",
    "Fused": "hookspecs",
    "InputError": "errors",
    "Model": "onnx",
    "PartError": "errors",
    "Picture": "images",
    "Prior": "hookspecs",
    "RecipeError": "errors",
    "Result": "result",
    "SalplugError": "errors",
    "Step": "attention.stream",
    "Stream": "attention.stream",
    "VideoFrame": "media.frames",
    "VideoReader": "media.reader",
    "VideoWriter": "media.writer",
    "convert": "gaze.conversion",
    "create": "detector",
    "draw": "drawing",
    "hookimpl": "hookspecs",
    "imread": "media.stills",
    "imwrite": "media.stills",
    "protect": "files",
    "render": "views",
    "resize": "images",
    "stream": "runner.steps",
    "stretch": "images",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'salplug' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"salplug.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
