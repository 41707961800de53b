"""`salplug.convert`: from a fixation map, or fixations, to the structures under them."""

from __future__ import annotations

import logging
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from salplug.detector import Detector, create
from salplug.errors import InputError
from salplug.gaze.maps import check_aspect, checked_map
from salplug.images import Picture, stretch

if TYPE_CHECKING:
    from salplug.attention.conversion import Conversion
    from salplug.recipe import RecipeSource

_log = logging.getLogger(__name__)


def convert(
    bgr: np.ndarray,
    fixation_map: np.ndarray | None = None,
    *,
    points: Any = None,
    recipe: RecipeSource | Detector = "objects",
    single: bool = False,
    sigma: float | None = None,
) -> Conversion:
    """Grow the places that were looked at into whole structures, one for each mode.

    `fixation_map` is 2-D, of any size and range, with the image's aspect ratio. `points` are
    fixations in the image's pixels: an (N, 2) array of x and y, or a pandas or polars data frame
    with columns `x` and `y`. Those off the image or without a position are dropped, and their
    number is logged as a warning. With neither, the recipe's own map is converted.

    `recipe` is what `salplug.create` takes, or a detector. `single` fits one Gaussian and so finds
    one structure, as Yang et al. do. `sigma` is the blur of the points, in pixels.

    The result has `.structures`, `.labels` and `.density` besides `.saliency` and `.mask`.
    """
    if fixation_map is not None and points is not None:
        raise InputError("give a fixation map or points, not both")
    if sigma is not None and not 0 < sigma < math.inf:
        raise InputError(f"sigma must be a positive number of pixels, not {sigma}")
    detector = recipe if isinstance(recipe, Detector) else create(recipe)
    picture = Picture.of(bgr)
    density = None
    if fixation_map is not None:
        values = checked_map(fixation_map)
        check_aspect("the map", values.shape, picture.size[::-1])
        density = stretch(values)
    if points is not None:
        points = _points_on_image(points, picture.size[::-1])
    return detector.structures(picture, density, points, single=single, sigma=sigma)


def _points_on_image(points: Any, shape: tuple[int, ...]) -> np.ndarray:
    x, y = _coordinates(points)
    on = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    if not on.all():
        _log.warning("dropped %d of %d points that are not on the image", (~on).sum(), len(on))
        x, y = x[on], y[on]
    if len(x) > 1 and max(x.max(), y.max()) <= 1 < max(shape[:2]) / 10:
        _log.warning("every point lies in the top left pixel; are they fractions, not pixels?")
    return np.column_stack([x, y])


def _coordinates(points: Any) -> tuple[np.ndarray, np.ndarray]:
    if hasattr(points, "columns"):
        names = [str(name).strip().casefold() for name in points.columns]
        if names.count("x") != 1 or names.count("y") != 1:
            raise InputError(f"points need one column x and one y, not {', '.join(names)}")
        x, y = (_numbers(points[points.columns[names.index(axis)]].to_numpy()) for axis in "xy")
        return x, y
    pairs = _numbers(points)
    if pairs.shape != (0,) and (pairs.ndim != 2 or pairs.shape[1] != 2):
        raise InputError(f"points must have the shape (N, 2), not {pairs.shape}")
    x, y = pairs.reshape(-1, 2).T
    return x, y


def _numbers(values: Any) -> np.ndarray:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"points must be pairs of numbers ({error})") from None
