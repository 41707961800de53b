"""From BGR to the pixels that encoders take, with the tags that tell a player the way back."""

from __future__ import annotations

from typing import NamedTuple, cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange
from PIL import Image

from salplug.media import hdr

_BT709, _UNSPECIFIED, _BT470BG, _SMPTE170M = 1, 2, 5, 6


class Colors(NamedTuple):
    """FFmpeg's numbers for the YUV matrix, the primaries and the transfer curve."""

    matrix: int = _BT709
    primaries: int = _BT709
    transfer: int = _BT709

    @classmethod
    def kept_from(cls, frame: av.VideoFrame) -> Colors:
        """Tags for a copy of `frame` that went through BGR.

        Untagged video stays untagged, so that a player makes the same guess about both.
        """
        if frame.color_trc in (hdr.PQ, hdr.HLG) or frame.format.is_rgb or frame.format.has_palette:
            return cls()
        kept = frame.colorspace in (_UNSPECIFIED, _BT470BG, _SMPTE170M)
        return cls(frame.colorspace if kept else _BT709, frame.color_primaries, frame.color_trc)

    def to_yuv420(self, bgr: np.ndarray) -> av.VideoFrame:
        """FFmpeg's scaler takes twice as long for this, and darkens the picture a little."""
        red, blue = (0.2126, 0.0722) if self.matrix == _BT709 else (0.299, 0.114)
        luma = np.array([blue, 1 - red - blue, red])
        rows = [
            [*luma * 219 / 255, 16],
            [*([1, 0, 0] - luma) / (1 - blue) * 112 / 255, 128],
            [*([0, 0, 1] - luma) / (1 - red) * 112 / 255, 128],
        ]
        yuv = cv2.transform(bgr, np.array(rows))
        frame = av.VideoFrame(bgr.shape[1], bgr.shape[0], "yuv420p")
        for channel, plane in enumerate(frame.planes):
            if channel == 1:
                yuv = cv2.resize(yuv, (plane.width, plane.height))
            pixels = np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)
            pixels[:, : plane.width] = cv2.extractChannel(yuv, channel)
        frame.colorspace, frame.color_primaries, frame.color_trc = self
        frame.color_range = ColorRange.MPEG
        return frame


def to_palette(bgr: np.ndarray) -> av.VideoFrame:
    """Dither to 255 colours that are chosen for this frame."""
    image = Image.fromarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
    sample = image.resize((160, 160), Image.Resampling.NEAREST)
    indexed = image.quantize(palette=sample.quantize(255, Image.Quantize.FASTOCTREE))
    colors = np.reshape(indexed.getpalette() or [], (-1, 3))
    argb = np.full((256, 4), 255, np.uint8)
    argb[: len(colors), 1:] = colors
    return av.VideoFrame.from_ndarray((np.asarray(indexed), argb), format="pal8")
