"""What happened in each region of a picture, as tables for people and for statistics."""

from __future__ import annotations

import logging
from collections.abc import Mapping

import cv2
import numpy as np
import polars as pl

from salplug.gaze.study import Gaze

_GEOMETRY = {
    "structure": pl.String,
    **dict.fromkeys(("area_px", "x", "y", "width", "height"), pl.Int64),
}

_log = logging.getLogger(__name__)


def by_viewer(regions: Mapping[str, np.ndarray], gaze: Gaze) -> pl.DataFrame:
    """One row for each region (a name and a mask) and viewer, with zeros for who never looked.

    The columns are `structure`, `viewer` and `fixations`, and `dwell_ms` and `first_fixation_ms`
    where the fixations have durations and times.
    """
    fixations = gaze.fixations
    measures = {"fixations": pl.len()}
    if "duration_ms" in fixations:
        measures["dwell_ms"] = pl.sum("duration_ms")
        if untimed := fixations["duration_ms"].null_count():
            _log.warning("%d fixations have no duration, and add nothing to dwell time", untimed)
    if "start_ms" in fixations:
        # A fixation that was under way when the picture appeared is there from the start.
        measures["first_fixation_ms"] = pl.min("start_ms").clip(lower_bound=0)
    viewers = pl.DataFrame({"viewer": gaze.viewers}, {"viewer": pl.Categorical})
    x, y = (fixations[axis].cast(pl.Int32).to_numpy() for axis in "xy")

    def rows(name: str, inside: pl.DataFrame) -> pl.DataFrame:
        looked = inside.group_by("viewer").agg(**measures)
        everyone = viewers.join(looked, "viewer", "left", maintain_order="left")
        return everyone.select(pl.lit(name).alias("structure"), pl.all())

    tables = [rows(name, fixations.filter(mask[y, x] > 0)) for name, mask in regions.items()]
    table = pl.concat(tables or [rows("", fixations.clear()).clear()])
    counts = [name for name in measures if name != "first_fixation_ms"]
    return table.with_columns(pl.col("viewer").cast(pl.String), pl.col(counts).fill_null(0))


def by_structure(regions: Mapping[str, np.ndarray], gaze: Gaze | None = None) -> pl.DataFrame:
    """One row for each region: its area and box and, with `gaze`, its totals.

    `first_fixation_ms` is the mean over the viewers who looked.
    """
    shapes = [
        (name, np.count_nonzero(mask), *cv2.boundingRect(mask.view(np.uint8)))
        for name, mask in regions.items()
    ]
    table = pl.DataFrame(shapes, _GEOMETRY, orient="row")
    if gaze is None:
        return table
    long = by_viewer(regions, gaze)
    looked = pl.col("fixations") > 0
    totals = long.group_by("structure").agg(
        pl.col("^fixations|dwell_ms$").sum(),
        looked.sum().alias("viewers"),
        looked.mean().alias("viewer_share"),
        pl.col("^first_fixation_ms$").mean(),
    )
    return table.join(totals, "structure", "left", maintain_order="left")


def as_csv(table: pl.DataFrame) -> str:
    """The table so written that a spreadsheet shows its names, and runs none as a formula."""
    return table.with_columns(
        pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1"), pl.col(pl.Float64).round(3)
    ).write_csv()
