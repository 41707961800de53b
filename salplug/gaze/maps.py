"""Fixation maps from files and arrays, checked."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from salplug.errors import InputError
from salplug.gaze.names import files_by_stem
from salplug.media.stills import IMAGE_SUFFIXES, MAX_PIXELS, imread

MAP_SUFFIXES = IMAGE_SUFFIXES | {".npy"}

_TINT = 0.1  # of the map's range: more than compression gives a grey picture
_TINTED_SHARE = 0.001


def read_map(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a grey image of 8 or 16 bits, or a `.npy` file, as a finite 2-D array."""
    values: np.ndarray
    if Path(path).suffix.lower() == ".npy":
        try:
            values = np.lib.format.open_memmap(path, mode="r")  # never unpickles
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except ValueError as error:
            raise InputError(f"{path}: not a NumPy array of numbers ({error})") from None
    else:
        values = imread(path, alpha=True)
    try:
        return checked_map(values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def files_for(maps: Path, images: Iterable[Path]) -> dict[Path, Path]:
    """Each image's map: the one file, or the one in the folder that has the image's name."""
    if not maps.is_dir():
        return dict.fromkeys(images, maps)
    found = files_by_stem(maps, MAP_SUFFIXES)
    return {image: found.get(image.stem, maps / f"{image.stem}.png") for image in images}


def checked_map(values: np.ndarray) -> np.ndarray:
    """The map as a finite 2-D array. Spare axes and equal colour channels are dropped."""
    values = np.asarray(values)
    if values.dtype.kind not in "buif":
        raise InputError(f"a map must hold real numbers, not {values.dtype}")
    while values.ndim > 2 and 1 in values.shape:
        values = values.squeeze(0 if values.shape[0] == 1 else values.shape.index(1))
    if not values.size or values.ndim < 2 or values.shape[2:] not in ((), (3,), (4,)):
        raise InputError(f"a map must have rows and columns only, not the shape {values.shape}")
    if values.shape[0] * values.shape[1] > MAX_PIXELS:
        raise InputError(f"the map is larger than {MAX_PIXELS // 10**6} megapixels")
    if not np.isfinite(values).all():
        raise InputError("the map holds NaN or infinite values")
    return _grey(values) if values.ndim == 3 else np.array(values)


def same_shape(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether two sizes have one aspect ratio, to 2% and the rounding of the smaller's sides."""
    (height, width), (big_height, big_width) = sorted((shape[:2], other[:2]), key=sum)
    mismatch = abs(width * big_height - height * big_width)
    return mismatch <= 0.02 * width * big_height + max(big_width, big_height)


def check_aspect(what: str, shape: tuple[int, ...], image_shape: tuple[int, ...]) -> None:
    if not same_shape(shape, image_shape):
        raise InputError(
            f"{what} is {shape[1]}x{shape[0]} and the image {image_shape[1]}x{image_shape[0]}: "
            "their aspect ratios differ. Crop off any margins, or resize it if it is only stretched"
        )


def _grey(channels: np.ndarray) -> np.ndarray:
    blue, green, red, *alpha = cv2.split(channels.astype(np.float32))
    high, low = cv2.max(cv2.max(blue, green), red), cv2.min(cv2.min(blue, green), red)
    if np.mean(high - low > _TINT * (high.max() - low.min())) > _TINTED_SHARE and np.ptp(
        high + low
    ):
        raise InputError(
            "this is a false-colour heat map or a colour picture, and colours do not give the "
            "values back. Save the map in grey or as .npy"
        )
    if not alpha or not np.ptp(alpha[0]):
        return channels[..., 1].copy()
    # One shade that fades out, black included, carries the map in its opacity.
    return green * alpha[0] if green.any() else alpha[0]
