"""The camera of a browser, whose page sends it here as JPEG frames."""

from __future__ import annotations

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import JpegImagePlugin

from salplug.media.frames import Size, from_array
from salplug.media.live import Newest

_MAX_PIXELS = 4096 * 4096


@dataclass
class BrowserCamera:
    """Fills `slot` from one tab at a time: the `owner`, which is the last that asked."""

    slot: Newest
    size: Size | None = None
    rate: float | None = None
    owner: object = None

    def wish(self) -> dict[str, float]:
        """Constraints for the page's getUserMedia."""
        width, height = self.size or (640, 480)
        return {"width": width, "height": height, "frameRate": self.rate or 30}

    def receive(self, jpeg: bytes) -> None:
        """Anything but a JPEG of a camera's size is passed over."""
        try:
            width, height = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg)).size
        except (SyntaxError, OSError):
            return
        if width * height <= _MAX_PIXELS:
            image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
            if image is not None:
                self.slot.put(from_array(image))
