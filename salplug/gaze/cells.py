"""Turning a column of text into numbers, flags or names, or saying which cell is at fault."""

from __future__ import annotations

from typing import NoReturn

import polars as pl

from salplug.errors import InputError

_MISSING = ["", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"]
# A spreadsheet saves these in its own language.
_TRUE = ["true", "t", "1", "1.0", "1,0", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar"]
_FALSE = ["false", "f", "0", "0.0", "0,0", "no", "n", "falsch", "faux", "falso", "onwaar"]
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234: a decimal or a thousand?


def refuse(rows: pl.DataFrame, field: str, title: str, reason: str) -> NoReturn:
    """Name the first of these rows."""
    value = str(rows[field][0] or "")[:40]
    raise InputError(f"line {rows['line'][0]}: {title} is {value!r}, {reason}")


class NumberReader:
    """Reads one file's numbers, with the decimal mark that was given or that the file shows."""

    def __init__(self, separator: str, mark: str | None) -> None:
        self._separator = separator
        self._mark = mark

    def read(self, rows: pl.DataFrame, titles: dict[str, str]) -> pl.DataFrame:
        """Replace the fields in `titles` by floats, null where a value is missing."""
        self._mark = self._mark or self._find_mark(rows, titles)
        mark = self._mark or "."
        grouping = "." if mark == "," else ","
        text = pl.col(*titles)
        if mark == ",":
            # A point must fail to parse here, or 1.234 would pass for a decimal.
            text = text.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
        numbers = rows.with_columns(text.cast(pl.Float64, strict=False))
        for field, title in titles.items():
            values = numbers[field]
            untidy = ~values.is_finite().fill_null(False) & rows[field].is_not_null()
            if untidy.any():
                tidied = _tidy(rows.select("line", field).filter(untidy), title, mark, grouping)
                numbers = numbers.with_columns(values.scatter(untidy.arg_true(), tidied))
        return numbers

    def _find_mark(self, rows: pl.DataFrame, titles: dict[str, str]) -> str | None:
        usual, unusual = (",", ".") if self._separator == ";" else (".", ",")
        doubt, seen = None, False
        for field, title in titles.items():
            marked = rows.select("line", field).filter(pl.col(field).str.contains(r"\d[.,]\d"))
            sample = marked[field].head(10_000).str.strip_chars()
            # The last mark of a number is its decimal mark, unless it comes twice.
            clear = sample.filter(~sample.str.contains(rf"{_EITHER_WAY}|,.*,\d*$|\..*\.\d*$"))
            if len(clear):
                return str(clear.str.extract(r"([.,])[^.,]*$")[0])
            seen |= not marked.is_empty()
            if len(odd := marked.filter(pl.col(field).str.contains(unusual, literal=True))):
                doubt = doubt or (odd, field, title)
        if doubt:
            refuse(*doubt, "which may be a decimal or thousands; give --decimal . or --decimal ,")
        return usual if seen else None


def _tidy(rows: pl.DataFrame, title: str, mark: str, grouping: str) -> pl.Series:
    """Read what has spaces, thousands marks or a typographic minus, or stands for no value."""
    field = rows.columns[1]
    text = rows[field].str.strip_chars().str.strip_prefix("'").str.replace("\u2212", "-")
    gap = rf"[{grouping}\s'\u2019]"
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({gap}\d{{3}})+([{mark}]\d*)?$")
    bare = text.str.replace_all(gap, "").zip_with(grouped, text)
    values = bare.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    good = values.is_finite().fill_null(False) & ~bare.str.contains(grouping, literal=True)
    if len(bad := rows.filter(~good & ~text.str.to_lowercase().is_in(_MISSING))):
        refuse(bad, field, title, f"which is not a number with {mark!r} as its decimal mark")
    return values.fill_nan(None)


def names(column: pl.Series) -> pl.Series:
    """Each name stored once, in one Unicode form, without spaces round it, and null if blank."""
    column = column.cast(pl.Categorical)
    spelt = column.unique().drop_nulls().cast(pl.String)
    tidy = spelt.str.strip_chars().str.normalize("NFC").replace("", None)
    if spelt.equals(tidy):
        return column
    return column.cast(pl.String).replace(spelt, tidy).cast(pl.Categorical)


def holds(rows: pl.DataFrame, field: str, words: list[str]) -> pl.Series:
    """Where the column has one of the words, in any case. It spells each distinct value once."""
    column = rows[field]
    spellings = [text for text in column.unique().drop_nulls() if text.strip().lower() in words]
    return column.is_in(spellings).fill_null(False)


def flags(rows: pl.DataFrame, field: str, title: str) -> pl.Series:
    """Where the column says true. A missing value is false."""
    known = holds(rows, field, _TRUE + _FALSE + _MISSING) | rows[field].is_null()
    if not known.all():
        refuse(rows.filter(~known), field, title, "which is neither true nor false")
    return holds(rows, field, _TRUE)
