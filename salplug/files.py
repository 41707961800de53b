"""Writing files so that nothing is ever lost."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from salplug.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    target = Path(path)
    if target.exists() and not target.is_file():  # a device or a pipe must stay what it is
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if error.filename is None or str(error.filename) == str(scratch):
            error.filename = str(path)
        raise
    finally:
        if scratch.exists():
            scratch.unlink()


def protect(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse outputs that are an input or each other, through links too."""
    taken = {_identity(path): f"the input {path}" for path in inputs if path}
    for path in filter(None, outputs):
        identity = _identity(path)
        if identity in taken:
            raise InputError(f"the output {path} would replace {taken[identity]}")
        taken[identity] = f"the output {path}"


def _identity(path: Path) -> object:
    if path.is_file():
        status = path.stat()
        return status.st_dev, status.st_ino
    return path.resolve()
