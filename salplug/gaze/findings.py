"""The tables and outlines of a whole study, gathered image by image."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from salplug.gaze.converter import Converted
from salplug.gaze.measures import by_structure, by_viewer, write_csv
from salplug.gaze.outlines import Outlines


class Findings:
    """Makes only what it has a path for."""

    def __init__(self, table: Path | None, long_table: Path | None, outlines: Path | None) -> None:
        self._table, self._long_table, self._outlines_path = table, long_table, outlines
        self._tables: dict[Path, list[pl.DataFrame]] = {p: [] for p in (table, long_table) if p}
        self._outlines = Outlines()

    def add(self, converted: Converted) -> None:
        name = converted.source.name.encode(errors="replace").decode()
        stimulus = pl.lit(name).alias("stimulus")
        if self._table:
            rows = by_structure(converted.regions, converted.gaze)
            self._tables[self._table].append(
                rows.select(stimulus, pl.all()).hstack(_weights(converted))
            )
        if self._long_table and converted.gaze:
            rows = by_viewer(converted.regions, converted.gaze)
            self._tables[self._long_table].append(rows.select(stimulus, pl.all()))
        if self._outlines_path:
            self._outlines.add(name, converted.conversion.picture.size, converted.regions)

    def write(self) -> None:
        for path, tables in self._tables.items():
            write_csv(pl.concat(tables, how="diagonal_relaxed"), path)
        if self._outlines_path:
            self._outlines.write(self._outlines_path)


def _weights(converted: Converted) -> list[pl.Series]:
    structures = converted.conversion.structures if converted.drawn is None else []
    weights = pl.DataFrame([focus.weights for focus in structures])
    return [column.alias(f"weight_{column.name}") for column in weights]
