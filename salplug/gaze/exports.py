"""The one reader: from an export in any of the `formats` to one row for each fixation."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from salplug.errors import InputError
from salplug.gaze.cells import NumberReader, flags, holds, names, refuse
from salplug.gaze.delimited import find_header, plain, read_rows
from salplug.gaze.eyelink import is_asc, read_asc
from salplug.gaze.formats import EYELINK, Format, Units
from salplug.gaze.text import read_blocks

MAX_FIXATIONS = 10_000_000

PLACE = ("left", "top", "width", "height")
SCREEN = ("screen_width", "screen_height")
_VIEWING = ("viewer", "stimulus", "recording", "trial")
_NUMBERS = ("x", "y", "duration", "start", *PLACE, *SCREEN)
_TOTALS = ["total", "totals", "grand total", "sum", "mean", "average"]
_ROWS_AT_ONCE = 400_000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Export:
    """One file. `fixations` has `x` and `y` as its format has them, null where there is none.

    Its other columns are there if the file has them: `viewer`, `stimulus`, `trial`, `duration_ms`,
    `start_ms` (from the onset), and those of `PLACE` and `SCREEN`. `viewings` says who was shown
    what, even if they made no fixation.
    """

    path: Path
    format: Format
    fixations: pl.DataFrame
    viewings: pl.DataFrame


def read_export(
    path: Path, *, columns: Mapping[str, str] | None = None, decimal: str | None = None
) -> Export:
    """Read an export. `columns` gives headers for fields such as `viewer` and `stimulus`."""
    try:
        blocks = read_blocks(path)
        if not (first := next(blocks, "")).strip():
            raise InputError("the file is empty")
        blocks = itertools.chain([first], blocks)
        if header := find_header(first, columns or {}):
            titles = {field: header.title(field) for field in header.columns}
            reader = _Reader(path, header.format, titles, NumberReader(header.separator, decimal))
            return reader.read(read_rows(header, blocks))
        if is_asc(first):
            titles = {"duration": "CURRENT_FIX_DURATION", "start": "CURRENT_FIX_START"}
            return _Reader(path, EYELINK, titles, NumberReader(" ", ".")).read(read_asc(blocks))
        raise InputError(
            "no header with columns x and y, or with the fixation positions of Tobii Pro Lab, "
            f"Pupil, EyeLink or Gazepoint; it begins {first.strip()[:60]!r}"
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@dataclass(frozen=True)
class _Reader:
    path: Path
    format: Format
    titles: Mapping[str, str]
    numbers: NumberReader

    def read(self, blocks: Iterator[pl.DataFrame]) -> Export:
        fixations, viewings, count = [], [], 0
        for block in _gathered(map(_fold_samples, blocks) if self.format.samples else blocks):
            rows = self._parse(block)
            viewings.append(_onsets(rows))
            fixations.append(self._only_fixations(rows))
            if (count := count + fixations[-1].height) > MAX_FIXATIONS:
                raise InputError(f"more than {MAX_FIXATIONS:,} fixation rows; export it in parts")
        table, onsets = pl.concat(fixations), _onsets(pl.concat(viewings))
        blank = _blank(onsets, _VIEWING) + _blank(
            table, ("id", "duration", "start", *PLACE, *SCREEN)
        )
        if table.is_empty():
            self._warn("there is no fixation in it")
        table = self._merge_repeats(table.drop(blank))
        if "viewer" in table and table["viewer"].has_nulls():
            nameless = table.filter(pl.col("viewer").is_null())
            refuse(nameless, "viewer", self._title("viewer"), "but other rows name their viewer")
        table = self._in_milliseconds(table, onsets)
        table = table.drop("line", "id", "recording", "duration", "start", strict=False)
        viewing = [field for field in _present(table, _VIEWING) if field != "recording"]
        return Export(self.path, self.format, table, onsets.select(viewing))

    def _parse(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Read names and numbers, and drop rows that hold no data: empty ones, or a footer."""
        if rows["x"].has_nulls():
            data = _present(rows, ("x", "y", "duration", "start", "kind", "valid", "on"))
            rows = rows.filter(pl.any_horizontal(pl.col(data).str.strip_chars() != ""))
        rows = rows.with_columns(names(rows[field]) for field in _present(rows, _VIEWING))
        if "viewer" in rows and (totals := holds(rows, "viewer", _TOTALS)).any():
            self._warn(f"left out line {rows['line'].filter(totals)[0]}, a row of totals")
            rows = rows.filter(~totals)
        return self.numbers.read(rows, {f: self._title(f) for f in _present(rows, _NUMBERS)})

    def _only_fixations(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "kind" in rows:
            rows = rows.filter(holds(rows, "kind", ["fixation"]))
        elif self.format.samples:
            rows = rows.drop_nulls("x")
        if "valid" in rows:
            rows = rows.filter(flags(rows, "valid", self._title("valid")))
        if "duration" in rows:
            self._check_durations(rows)
        if "on" in rows:
            on = flags(rows, "on", self._title("on"))
            rows = rows.with_columns(pl.when(on).then(pl.col("x", "y")))
        return rows.drop("kind", "valid", "on", strict=False)

    def _check_durations(self, rows: pl.DataFrame) -> None:
        duration, title = rows["duration"], self._title("duration")
        if (duration < 0).any():
            refuse(rows.filter(duration < 0), "duration", title, "which is negative")
        fractional = duration != duration.floor()
        odd = duration.filter(fractional)
        if len(odd) and odd.is_between(1, 10).all() and (duration > 60).any():
            reason = "among whole numbers; save the file without marks between thousands"
            refuse(rows.filter(fractional), "duration", title, reason)

    def _merge_repeats(self, table: pl.DataFrame) -> pl.DataFrame:
        """Keep one row of each fixation, the longest that has a position, at the earliest time."""
        identity = _present(table, self.format.identity)
        if not {"id", "start"}.intersection(identity):
            if "duration" not in table and not self.format.samples:
                return table  # nothing tells a repeated row from a second look at the same place
            identity += _present(table, ("x", "y", "duration"))
        key = list(dict.fromkeys(_present(table, _VIEWING) + identity))
        if table.select(key).hash_rows().n_unique() == table.height:
            return table
        if "start" in table and "start" not in key:
            table = table.with_columns(pl.min("start").over(key))
        order = [pl.col("x").is_null(), -pl.col(_present(table, ["duration"]))]
        best_first = table.sort(*order, "line", nulls_last=True)
        return best_first.unique(key, keep="first").sort("line")

    def _in_milliseconds(self, table: pl.DataFrame, onsets: pl.DataFrame) -> pl.DataFrame:
        if "duration" in table:
            if scale := self._scale("duration", self.format.durations):
                table = table.with_columns(duration_ms=pl.col("duration") * scale)
            else:
                self._warn("duration has no unit, so it is left out; name it duration_ms")
        if "start" not in table or not self._has_real_times(table):
            return table
        scale = self._scale("start", self.format.starts) or self._scale_from_durations(table)
        if not scale:
            return table
        start = pl.col("start")
        if not self.format.from_onset:
            onsets = onsets.rename({"start": "onset"})
            if key := _present(table, _VIEWING):
                onsets = onsets.group_by(key).agg(pl.min("onset"))
                table = table.join(onsets, key, "left", nulls_equal=True, maintain_order="left")
            else:
                table = table.with_columns(onset=onsets["onset"].min())
            start -= pl.col("onset")
        return table.with_columns(start_ms=start * scale).drop("onset", strict=False)

    def _scale(self, field: str, units: Units) -> float | None:
        return {plain(title): scale for title, scale in units.items()}[plain(self._title(field))]

    def _has_real_times(self, table: pl.DataFrame) -> bool:
        """A spreadsheet rounds a long timestamp to 1.7E+18, which makes them all the same."""
        if self.format.from_onset or "id" not in table:
            return True
        if 2 * table["start"].n_unique() > table["id"].n_unique():
            return True
        self._warn(f"{self._title('start')} has lost its digits, so times are left out")
        return False

    def _scale_from_durations(self, table: pl.DataFrame) -> float | None:
        """One fixation starts soon after the last one ends, which shows the clock's unit."""
        title, pace = self._title("start"), None
        if "duration_ms" in table:
            gap = -pl.col("start").diff(-1).over(_present(table, _VIEWING) or pl.lit(0))
            pace = table.sort("start").select((gap / pl.col("duration_ms")).median()).item()
        for scale in (1, 1e-3):
            if pace and 0.5 < pace * scale < 50:
                return scale
        self._warn(f"{title} has no unit, so times are left out; add [ms] or [µs] to its header")
        return None

    def _title(self, field: str) -> str:
        return self.titles.get(field, field)

    def _warn(self, message: str) -> None:
        _log.warning("%s: %s", self.path, message)


def _present(table: pl.DataFrame, fields: Iterable[str]) -> list[str]:
    return [field for field in fields if field in table]


def _blank(table: pl.DataFrame, fields: Iterable[str]) -> list[str]:
    return [field for field in _present(table, fields) if table[field].null_count() == len(table)]


def _fold_samples(rows: pl.DataFrame) -> pl.DataFrame:
    """Of each run of rows that differ only in time, keep the ends, which hold its extremes."""
    same = pl.exclude("line", "start")
    changes = pl.any_horizontal(same.ne_missing(same.shift()))
    return rows.filter(changes | changes.shift(-1, fill_value=True))


def _gathered(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join short blocks, since each costs the same calls whatever its length."""
    for rows in blocks:
        while rows.height < _ROWS_AT_ONCE and (more := next(blocks, None)) is not None:
            rows = rows.vstack(more)
        yield rows


def _onsets(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each viewing, with its earliest time."""
    earliest = pl.col("start").min() if "start" in rows else pl.lit(None, pl.Float64).alias("start")
    key = _present(rows, _VIEWING)
    return rows.group_by(key, maintain_order=True).agg(earliest) if key else rows.select(earliest)
