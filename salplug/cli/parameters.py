"""Kinds of value that several commands take."""

from __future__ import annotations

import re
from pathlib import Path

import click

# Not checked here: the code that opens a path names its fault, and goes on with the others.
PATH = click.Path(readable=False, path_type=Path)
FILE_OR_STDOUT = click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path)


def pixel_size(text: str) -> tuple[int, int]:
    if not (size := re.fullmatch(r"([1-9]\d{0,5}) *[xX\u00d7,] *([1-9]\d{0,5})", text.strip())):
        raise ValueError(f"{text} is not a size such as 1920x1080")
    return int(size[1]), int(size[2])


def picture_path(text: str) -> Path:
    if text == "-":
        raise ValueError("pictures are not written to standard output; name a file or a folder")
    return Path(text)
