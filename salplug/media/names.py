"""What a video source's name means, and how it may be shown."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import unquote

Source = str | int | os.PathLike[str]

STDIN = "-"
STDOUT = Path("-")


def is_url(source: Source) -> bool:
    return isinstance(source, str) and re.match(r"[A-Za-z][\w+.-]+://", source) is not None


def is_camera(source: Source) -> bool:
    """An index, or a Video4Linux device or a link to one."""
    if isinstance(source, int) or (isinstance(source, str) and source.isdecimal()):
        return True
    return not is_url(source) and os.path.realpath(source).startswith("/dev/video")


def local_file(source: Source) -> Path | None:
    """The path that the source is read from, if it names one."""
    if isinstance(source, str) and source.startswith("file://"):
        return Path(unquote(source.removeprefix("file://")))
    if isinstance(source, int) or source == STDIN or is_url(source) or is_camera(source):
        return None
    return Path(source)


def label(source: Source) -> str:
    """The source's name for messages."""
    if source == STDIN:
        return "standard input"
    if is_camera(source):
        return f"camera {source}"
    return redacted(source)


def redacted(source: Source) -> str:
    """A path or URL without any password or token in it."""
    name = str(source)
    if os.path.lexists(name):
        return name
    # A mistyped URL arrives here as a missing file, so do not insist on a scheme.
    name = re.sub(r"^([A-Za-z][\w+.-]+:/+)?.*:.*@", r"\1***@", name, flags=re.DOTALL)
    if is_url(source):
        name = re.sub(r"://.*@", "://***@", name)
        name = re.sub(r"\?.*", "?***", name)
    return re.sub(r"(?i)((?:pass|pwd|token|key|secret)\w*=).*", r"\1***", name)
