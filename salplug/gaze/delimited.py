"""Finding a table's header and format, and cutting out the columns that the format names."""

from __future__ import annotations

import csv
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from salplug.errors import InputError
from salplug.gaze.formats import FORMATS, Format
from salplug.media.stills import IMAGE_SUFFIXES

_SEPARATORS = "\t;,|"
_HEADER_WITHIN = 200  # lines
_LONGEST_HEADER = 100_000  # characters


@dataclass(frozen=True)
class Header:
    """A table's header: its line (from 1), its cells, and the column that holds each field."""

    format: Format
    separator: str
    line: int
    cells: list[str]
    columns: dict[str, int]

    def title(self, field: str) -> str:
        return self.cells[self.columns[field]]


def plain(title: str) -> str:
    """A header's letters and digits, which outlast changes of case, brackets and spacing."""
    return "".join(filter(str.isalnum, title.casefold()))


def find_header(text: str, chosen: Mapping[str, str]) -> Header | None:
    """The first line that has a known format's positions. `chosen` names columns for fields."""
    lines = [line[:_LONGEST_HEADER] for line in text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]]
    for (index, line), separator in itertools.product(enumerate(lines), _SEPARATORS):
        if separator not in line:
            continue
        cells = _cells(line, separator)
        titles = [plain(cell) for cell in cells]
        for format in FORMATS:
            if _fits(format, set(titles)):
                columns = _columns(format, cells, titles, chosen)
                if "stimulus" not in columns:
                    rows = (_cells(row, separator) for row in lines[index + 1 :])
                    columns |= _column_of_pictures(cells, rows)
                return Header(format, separator, index + 1, cells, columns)
    return None


def read_rows(header: Header, blocks: Iterator[str]) -> Iterator[pl.DataFrame]:
    """Yield the rows under the header, as text, with a column for each field and for `line`."""
    first = "".join(next(blocks).split("\n", header.line)[header.line :])
    line = header.line + 1
    # The header is our own, with a spare column in which a row that is too long shows.
    spare = len(header.cells)
    names = header.separator.join(map(str, range(spare + 1)))
    for block in itertools.chain([first], blocks):
        starts = ('\n"', header.separator + '"')
        quoted = '"' in block and (block[0] == '"' or any(start in block for start in starts))
        try:
            cells = pl.read_csv(
                f"{names}\n{block}".encode(),
                separator=header.separator,
                quote_char='"' if quoted else None,
                columns=sorted({*header.columns.values(), spare}),
                infer_schema=False,
                null_values="",
                truncate_ragged_lines=True,
            ).with_row_index("line", line)
        except pl.exceptions.PolarsError:
            where = line + _first_stray_quote(block, header.separator)
            raise InputError(f"line {where}: a quotation mark is out of place") from None
        line += cells.height
        if len(long := cells.filter(pl.col(str(spare)).str.strip_chars() != "")):
            raise InputError(
                f"line {long['line'][0]} has more cells than the header; "
                f"is there a {header.separator!r} in a number or name without quotes round it?"
            )
        rows = cells.select("line", **{field: str(at) for field, at in header.columns.items()})
        repeats_header = rows["x"] == header.title("x")  # where files were joined
        yield rows.filter(~repeats_header.fill_null(False)) if repeats_header.any() else rows


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _fits(format: Format, titles: set[str]) -> bool:
    needed = [format.columns["x"], format.columns["y"]]
    if format.only_with:
        needed.append((format.only_with,))
    return all(titles.intersection(map(plain, names)) for names in needed)


def _columns(
    format: Format, cells: list[str], titles: list[str], chosen: Mapping[str, str]
) -> dict[str, int]:
    columns = {}
    for field, names in (format.headers() | {key: (n,) for key, n in chosen.items()}).items():
        if title := next((title for title in map(plain, names) if title in titles), None):
            columns[field] = titles.index(title)
            if titles.count(title) > 1:
                raise InputError(f"two columns are named {cells[columns[field]]!r}; rename one")
        elif field in chosen:
            raise InputError(f"no column is named {chosen[field]!r}; there are {', '.join(cells)}")
    return columns


def _column_of_pictures(cells: list[str], rows: Iterable[list[str]]) -> dict[str, int]:
    """Experimenters name the stimulus column as they like, but it holds the pictures' names."""
    found = {
        at
        for row in rows
        for at, value in enumerate(row[: len(cells)])
        if value[value.rfind(".") :].lower() in IMAGE_SUFFIXES
    }
    if len(found) > 1:
        titles = ", ".join(cells[at] for at in sorted(found))
        raise InputError(f"the columns {titles} all name pictures; choose with --stimulus-column")
    return {"stimulus": found.pop()} if found else {}


def _first_stray_quote(block: str, separator: str) -> int:
    for index, line in enumerate(block.split("\n")):
        try:
            list(csv.reader([line], delimiter=separator, strict=True))
        except csv.Error:
            return index
        if line.count('"') % 2:
            return index
    return 0
