"""The tables and outlines of a whole study, gathered image by image."""

from __future__ import annotations

import polars as pl

from salplug.gaze.converter import Converted
from salplug.gaze.measures import as_csv, by_structure, by_viewer
from salplug.gaze.outlines import Outlines


class Findings:
    """Gathers only the kinds that are asked for."""

    def __init__(self, *, structures: bool, viewers: bool, outlines: bool) -> None:
        self._structures, self._viewers, self._outlines = structures, viewers, outlines
        self._structure_rows: list[pl.DataFrame] = []
        self._viewer_rows: list[pl.DataFrame] = []
        self.outlines = Outlines()

    def add(self, converted: Converted) -> None:
        name = converted.source.name.encode(errors="replace").decode()
        named = pl.lit(name).alias("stimulus"), pl.all()
        if self._structures:
            rows = by_structure(converted.regions, converted.gaze)
            self._structure_rows.append(rows.select(named).hstack(_weights(converted)))
        if self._viewers and converted.gaze:
            self._viewer_rows.append(by_viewer(converted.regions, converted.gaze).select(named))
        if self._outlines:
            self.outlines.add(name, converted.conversion.picture.size, converted.regions)

    def structures_csv(self) -> str:
        return as_csv(pl.concat(self._structure_rows, how="diagonal_relaxed"))

    def viewers_csv(self) -> str:
        return as_csv(pl.concat(self._viewer_rows, how="diagonal_relaxed"))


def _weights(converted: Converted) -> list[pl.Series]:
    structures = converted.conversion.structures if converted.drawn is None else []
    weights = pl.DataFrame([focus.weights for focus in structures])
    return [column.alias(f"weight_{column.name}") for column in weights]
