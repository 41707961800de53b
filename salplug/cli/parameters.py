"""Kinds of value that several commands take."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import click

from salplug.media.names import is_url


class LocalPath(click.Path):
    """Refuses a URL without repeating it, since it may hold a password.

    Whether a path can be read is left to the code that opens it, which goes on with the others.
    """

    def __init__(self, **checks: Any) -> None:
        super().__init__(readable=False, path_type=Path, **checks)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if is_url(value):
            self.fail("give a file or a folder, not a URL", param, ctx)
        if value == "-" and not self.allow_dash:
            self.fail("give a file or a folder; a pipe does not work here", param, ctx)
        return super().convert(value, param, ctx)


PATH = LocalPath()
FILE_OR_STDOUT = LocalPath(dir_okay=False, allow_dash=True)


def pixel_size(text: str) -> tuple[int, int]:
    if not (size := re.fullmatch(r"([1-9]\d{0,5}) *[xX\u00d7,] *([1-9]\d{0,5})", text.strip())):
        raise ValueError(f"{text} is not a size such as 1920x1080")
    return int(size[1]), int(size[2])
