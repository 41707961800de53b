"""An export's text, in blocks of whole lines, so that a long file takes little memory."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from salplug.errors import InputError

MAX_BYTES = 16 * 10**9

_BLOCK = 4 << 20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_blocks(path: Path) -> Iterator[str]:
    """Yield text that ends at a line's end, outside quotes, with "\\n" for every line break."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"larger than {MAX_BYTES // 10**9} GB; export fewer columns or recordings")
    with path.open("rb", buffering=_BLOCK) as file:
        encoding = _encoding(file.peek())  # type: ignore[attr-defined]
        # A stray byte stays visible, and keeps two names apart, as an escape such as \xf6.
        text = io.TextIOWrapper(file, encoding, errors="backslashreplace")
        while block := text.read(_BLOCK):
            rest = text.readline(_BLOCK)
            if len(rest) == _BLOCK:
                raise InputError(f"a line is longer than {_BLOCK >> 20} MB, so this is no table")
            block += rest
            if '"' in block and block.count('"') % 2:
                block += _up_to_closing_quote(text)
            yield block.removeprefix("\ufeff")


def _encoding(start: bytes) -> str:
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("this is a spreadsheet or an archive; save the table as CSV")
    while len(start) > _BLOCK - 8 and not start[-2:].isascii():  # not in mid-character
        start = start[:-2]
    matches = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=1)
    if not matches:
        raise InputError("not text in UTF-8, UTF-16 or Latin-1")
    # The ranking goes by prose. In a table, letters that are valid UTF-8 are no accident.
    return max(matches, key=lambda m: m.encoding == "utf_8" and m.multi_byte_usage > 0).encoding


def _up_to_closing_quote(text: io.TextIOWrapper) -> str:
    """The rest of a cell that spans lines. It gives up soon, since the quote may be a stray."""
    lines = [text.readline(_BLOCK)]
    while lines[-1].count('"') % 2 == 0 and len(lines) < 100:
        lines.append(text.readline(_BLOCK))
    return "".join(lines)
