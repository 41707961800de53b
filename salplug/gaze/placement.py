"""From an export's positions to the image's pixels."""

from __future__ import annotations

import logging
from typing import Literal

import polars as pl

from salplug.errors import InputError
from salplug.gaze.exports import PLACE, SCREEN
from salplug.gaze.formats import Format
from salplug.images import Size

Placement = Literal["center", "fit", "fill"] | tuple[float, float, float, float]

_log = logging.getLogger(__name__)


def in_image_pixels(
    table: pl.DataFrame,
    format: Format,
    size: Size,
    screen: Size | None,
    placement: Placement | None,
) -> pl.DataFrame:
    """Move `x` and `y` to an image of `size`. `screen` and `placement` override the file's."""
    x, y = pl.col("x"), 1 - pl.col("y") if format.upwards else pl.col("y")
    if format.space == "image" and format.fractions:
        box = _literals(0, 0, 1, 1)
    elif format.space == "image" and not (screen or placement):
        return table
    else:
        if screen:
            table = table.with_columns(**dict(zip(SCREEN, _literals(*screen), strict=True)))
        if format.fractions and placement == "fill":
            box = _literals(0, 0, 1, 1)
        else:
            box = _box_on_screen(table, format, size, placement)
            if format.fractions:
                width, height = _screen(table, f"{format.name} positions are fractions of it")
                x, y = x * width, y * height
    left, top, width, height = box
    # Rounded, or a point on a pixel's edge could fall either way with the layout it came in.
    return table.with_columns(
        x=((x - left) * size[0] / width).round(2), y=((y - top) * size[1] / height).round(2)
    )


def _box_on_screen(
    table: pl.DataFrame, format: Format, size: Size, placement: Placement | None
) -> list[pl.Expr]:
    if isinstance(placement, tuple):
        return _literals(*placement)
    if placement is None:
        if _has(table, PLACE):
            return [pl.col(name) for name in PLACE]
        if not _has(table, SCREEN) or table.select(SCREEN).unique().rows() != [size]:
            raise InputError(
                f"these {format.name} positions are on the screen, and nothing says where the "
                "image was shown: give --placement LEFT,TOP,WIDTH,HEIGHT, or --screen WIDTHxHEIGHT "
                "with --placement center, fit or fill"
            )
        _log.warning("the image is as large as the screen, so it is taken to have filled it")
        placement = "fill"
    screen_width, screen_height = _screen(table, f"--placement {placement} depends on it")
    width, height = _literals(*size)
    if placement == "fill":
        width, height = screen_width, screen_height
    elif placement == "fit":
        scale = pl.min_horizontal(screen_width / width, screen_height / height)
        width, height = width * scale, height * scale
    return [(screen_width - width) / 2, (screen_height - height) / 2, width, height]


def _screen(table: pl.DataFrame, why: str) -> list[pl.Expr]:
    if not _has(table, SCREEN):
        raise InputError(f"give the screen's size with --screen WIDTHxHEIGHT: {why}")
    return [pl.col(name) for name in SCREEN]


def _has(table: pl.DataFrame, fields: tuple[str, ...]) -> bool:
    """Whether every fixation that has a position has these too."""
    if not set(fields) <= set(table.columns):
        return False
    lacking = pl.any_horizontal(pl.col(fields).is_null()) & pl.col("x").is_not_null()
    return not table.select(lacking.any()).item()


def _literals(*values: float) -> list[pl.Expr]:
    return [pl.lit(value, pl.Float64) for value in values]
