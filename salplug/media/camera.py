"""Local cameras. OpenCV opens them with one call on every system."""

from __future__ import annotations

import os
from collections.abc import Iterator

import cv2

from salplug.errors import InputError
from salplug.media import names
from salplug.media.frames import Size, VideoFrame, from_array


class Camera:
    """A camera's frames, until it fails. The driver picks the nearest `size` and `rate` it has."""

    def __init__(self, source: names.Source, size: Size | None, rate: float | None) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # we say it in one line
        if isinstance(source, int) or str(source).isdecimal():
            index = int(str(source))  # from 100 up, OpenCV would take it for a driver's number
            self._capture = cv2.VideoCapture(index) if index < 100 else cv2.VideoCapture()
        else:
            self._capture = cv2.VideoCapture(os.fspath(source), cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise InputError(f"{names.label(source)}: not found, in use, or not permitted")
        if size:
            # Uncompressed, most USB cameras manage only a few large frames a second.
            self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        if rate:
            self._capture.set(cv2.CAP_PROP_FPS, rate)

    def __iter__(self) -> Iterator[VideoFrame]:
        while True:
            delivered, image = self._capture.read()
            if not delivered:
                return
            yield from_array(image)

    def close(self) -> None:
        self._capture.release()
