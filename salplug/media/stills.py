"""Still images, from whatever file to upright BGR and back."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from salplug.errors import InputError
from salplug.files import replacing
from salplug.images import as_bgr
from salplug.media.names import redacted

MAX_PIXELS = 300_000_000

_READ_FORMATS = {
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "PNG": ".png",
    "WEBP": ".webp",
    "TIFF": ".tif .tiff",
    "GIF": ".gif",
    "BMP": ".bmp",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
    "JPEG2000": ".jp2",
    "PPM": ".pbm .pgm .ppm .pnm",
    "TGA": ".tga",
}
IMAGE_SUFFIXES = frozenset(" ".join(_READ_FORMATS.values()).split())

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class _Holds(NamedTuple):
    alpha: bool = False
    deep: bool = False
    side: int = 1_000_000


_WRITE_FORMATS = {
    ".png": _Holds(alpha=True, deep=True),
    ".jpg": _Holds(side=65500),
    ".jpeg": _Holds(side=65500),
    ".webp": _Holds(alpha=True, side=16383),
    ".tif": _Holds(alpha=True, deep=True),
    ".tiff": _Holds(alpha=True, deep=True),
    ".bmp": _Holds(),
}

pi_heif.register_heif_opener()


def imread(path: str | os.PathLike[str], *, alpha: bool = False) -> np.ndarray:
    """Read an image as upright uint8 BGR of shape (height, width, 3).

    Transparent parts are laid over mid-grey. With `alpha`, a file that has transparency gives
    BGRA instead, black where it is fully transparent. Grey of more than 8 bits is stretched to
    its own range. An animation gives its first frame.

    Raises `InputError` for a file that is missing, damaged or larger than `MAX_PIXELS`.
    """
    try:
        with Path(path).open("rb") as file, _pillow_limit.raised():
            return _decode(file, alpha)
    except UnidentifiedImageError:
        raise InputError(f"{path}: not an image in a known format") from None
    except Image.DecompressionBombError:
        raise InputError(f"{path}: larger than {MAX_PIXELS // 10**6} megapixels") from None
    except MemoryError:
        raise InputError(f"{path}: not enough memory to read it") from None
    except Exception as error:  # Pillow's decoders report damage with errors of many types
        reason = getattr(error, "strerror", None) or f"damaged image ({str(error).strip()})"
        raise InputError(f"{redacted(path)}: {reason}") from None


def imwrite(path: str | os.PathLike[str], array: np.ndarray) -> None:
    """Write grey, BGR or BGRA pixels, uint8 or uint16, in the format that the suffix names.

    The file appears whole or not at all. Raises `InputError` if the format cannot hold the array.
    """
    suffix = Path(path).suffix.lower()
    if problem := _why_unwritable(suffix, array):
        raise InputError(f"{path}: {problem}")
    encoded, content = cv2.imencode(suffix, array)
    if not encoded:
        raise InputError(f"{path}: the image could not be encoded")
    with replacing(path) as scratch:
        scratch.write_bytes(content.data)


def _why_unwritable(suffix: str, array: np.ndarray) -> str | None:
    holds = _WRITE_FORMATS.get(suffix)
    if holds is None:
        return f"an image's name must end in one of {', '.join(_WRITE_FORMATS)}"
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)) or array.size == 0:
        return f"an array of shape {array.shape} is not grey, BGR or BGRA"
    if array.dtype not in (np.uint8, np.uint16):
        return f"pixels must be uint8 or uint16, not {array.dtype}"
    if array.shape[2:] == (4,) and not holds.alpha:
        return f"{suffix} cannot hold transparency; use .png"
    if array.dtype == np.uint16 and not holds.deep:
        return f"{suffix} cannot hold 16 bits; use .png"
    if max(array.shape[:2]) > holds.side:
        return f"{suffix} cannot hold a side of more than {holds.side} pixels"
    return None


def _decode(file: IO[bytes], alpha: bool) -> np.ndarray:
    image: Image.Image = Image.open(file, formats=list(_READ_FORMATS))
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    image.load()  # first, because the TIFF reader turns the image itself and drops the tag
    if (turn := _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))) is not None:
        image = image.transpose(turn)
    if image.mode.startswith(("I", "F")):
        return cv2.cvtColor(_stretch(np.asarray(image)), cv2.COLOR_GRAY2BGR)
    if not image.has_transparency_data:
        return _to_array(image, "RGB", "BGR")
    bgra = _to_array(image, "RGBA", "BGRA")
    return cv2.bitwise_and(bgra, bgra, mask=cv2.extractChannel(bgra, 3)) if alpha else as_bgr(bgra)


def _to_array(image: Image.Image, mode: str, order: str) -> np.ndarray:
    """Copy in strips that fit the cache, which spares a large photo two whole copies."""
    array = np.empty((image.height, image.width, len(order)), np.uint8)
    rows = max(1, 200_000 // image.width)
    for top in range(0, image.height, rows):
        target = array[top : top + rows]
        strip = image.crop((0, top, image.width, top + len(target)))
        if strip.mode != mode:
            strip = strip.convert(mode)
        target[:] = np.frombuffer(strip.tobytes("raw", order), np.uint8).reshape(target.shape)
    return array


def _stretch(grey: np.ndarray) -> np.ndarray:
    """Deep grey rarely fills its type: 12-bit data in 16 bits would otherwise come out black."""
    values = grey.astype(np.float32)
    finite = np.isfinite(values)
    low = float(values.min(where=finite, initial=np.inf))
    high = float(values.max(where=finite, initial=-np.inf))
    if not low < high:
        low, high = 0.0, 1.0 if grey.dtype.kind == "f" else 65535.0
    values[~finite] = low
    return cv2.convertScaleAbs(values.clip(low, high) - low, alpha=255 / (high - low))


class _PillowLimit:
    """Pillow's pixel limit is global and refuses phone photos, so we lift it only while we read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readers = 0
        self._undo = ExitStack()

    @contextmanager
    def raised(self) -> Iterator[None]:
        with self._lock:
            self._readers += 1
            if self._readers == 1:
                self._undo.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module=r"PIL\.")
                self._undo.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
                Image.MAX_IMAGE_PIXELS = MAX_PIXELS
        try:
            yield
        finally:
            with self._lock:
                self._readers -= 1
                if self._readers == 0:
                    self._undo.close()


_pillow_limit = _PillowLimit()
