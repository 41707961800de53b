"""Where a command's results go."""

from __future__ import annotations

from pathlib import Path

import click

from salplug.files import replacing
from salplug.media.names import STDOUT


def is_picture_file(out: Path) -> bool:
    """Whether `-o` names the picture itself, rather than a folder for it."""
    from salplug.media.stills import IMAGE_SUFFIXES

    return out.suffix.lower() in IMAGE_SUFFIXES and not out.is_dir()


def write_text(path: Path, text: str, *, for_spreadsheets: bool = False) -> None:
    """Write UTF-8 to standard output, or to a file that appears whole or not at all."""
    if path == STDOUT:
        click.echo(text.encode(errors="replace"), nl=False)
        return
    # Excel reads a file without a byte-order mark in the system's own code page.
    marked = for_spreadsheets and not text.isascii()
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode("utf-8-sig" if marked else "utf-8", "replace"))
