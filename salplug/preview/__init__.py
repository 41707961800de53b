"""The live page: what a run sees and attends to, in a browser."""

from salplug.preview.camera import BrowserCamera
from salplug.preview.server import Preview

__all__ = ["BrowserCamera", "Preview"]
