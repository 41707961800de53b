"""Matching a picture to the names that an export, a folder or a COCO file has for pictures."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from salplug.errors import InputError
from salplug.media.stills import IMAGE_SUFFIXES

_LISTED = 20


def match(wanted: str, names: Collection[str]) -> str | None:
    """The name that is `wanted`: exactly, else but for case and folders, else but for its suffix.

    Raises `InputError` if several are equally close.
    """
    for closeness, form in enumerate(_forms(wanted)):
        found = [name for name in names if _forms(name)[closeness] == form]
        if len(found) > 1:
            raise InputError(f"{wanted!r} could be any of {listing(found)}")
        if found:
            return found[0]
    return None


@cache
def _forms(name: str) -> tuple[str, str, str]:
    base = re.split(r"[/\\]", unicodedata.normalize("NFC", name).casefold())[-1]
    stem, dot, suffix = base.rpartition(".")
    return name, base, stem if dot + suffix in IMAGE_SUFFIXES else base


def look_alikes(names: Iterable[str]) -> list[list[str]]:
    """Groups of names that differ only as a slip of the hand would: in case or a last full stop."""
    groups = defaultdict(list)
    for name in names:
        groups[unicodedata.normalize("NFKC", name).casefold().rstrip(".")].append(name)
    return sorted(group for group in groups.values() if len(group) > 1)


def natural(name: str) -> list[object]:
    """A sort key that puts P2 before P10."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [(int(part), part) if index % 2 else part for index, part in enumerate(parts)]


def listing(names: Iterable[str]) -> str:
    ordered = sorted(names, key=natural)
    more = f" and {len(ordered) - _LISTED} more" if len(ordered) > _LISTED else ""
    return ", ".join(map(repr, ordered[:_LISTED])) + more


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """A folder's own files with these suffixes, hidden ones aside, by name."""
    files = (path for path in folder.iterdir() if path.suffix.lower() in suffixes)
    return sorted(path for path in files if not path.name.startswith(".") and not path.is_dir())


def files_by_stem(folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """Raises `InputError` if two files differ only in their suffix."""
    found: dict[str, Path] = {}
    for path in files_in(folder, suffixes):
        if found.setdefault(path.stem, path) != path:
            raise InputError(f"{found[path.stem]} and {path.name} have one name; rename one")
    return found
