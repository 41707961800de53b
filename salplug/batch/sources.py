"""Finding the input files, and the name that each has in the mirrored output folder."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from salplug.batch.ledger import FILE_NAME, Ledger, open_ledger
from salplug.errors import one_line


def find_sources(
    inputs: Sequence[Path], out: Path, suffixes: Collection[str], complain: Callable[[str], None]
) -> Iterator[tuple[Path, Path]]:
    """Yield each file with its name relative to `out`, in no particular order.

    A file that is named directly counts whatever its suffix. Inside folders, hidden entries and
    the outputs of batches are passed over.
    """
    for path, name in _names(inputs):
        if not path.is_dir():
            yield path, name
            continue
        prefix = name if len(inputs) > 1 else Path()
        walk = _Walk(suffixes, complain, wanted=None if path.resolve() == out.resolve() else path)
        for file in walk.files(path, (), ()):
            yield file, prefix.joinpath(*file.parts[len(path.parts) :])


def _names(inputs: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """Each input's own name, with as much of its path as tells it from its namesakes."""
    namesakes: defaultdict[str, dict[Path, Path]] = defaultdict(dict)
    for path in inputs:
        absolute = Path(os.path.normpath(path.absolute()))
        namesakes[absolute.name].setdefault(absolute, path)
    for group in namesakes.values():
        shared = os.path.commonpath([absolute.parent for absolute in group])
        for absolute, path in group.items():
            yield path, absolute.relative_to(shared)


@dataclass(frozen=True)
class _Walk:
    suffixes: Collection[str]
    complain: Callable[[str], None]
    wanted: Path | None  # a folder that the user named, even if it holds a batch's outputs

    def files(
        self, folder: Path, above: tuple[Path, ...], ledgers: tuple[Ledger, ...]
    ) -> Iterator[Path]:
        real = folder.resolve()
        if real in above:  # a link that leads back up
            return
        with ExitStack() as stack:
            try:
                entries = stack.enter_context(os.scandir(folder))
                if folder != self.wanted and (folder / FILE_NAME).is_file():
                    ledgers = (*ledgers, stack.enter_context(open_ledger(folder)))
            except OSError as error:
                self.complain(one_line(error))
                return
            for entry in entries:
                path = folder / entry.name
                if entry.name.startswith("."):
                    continue
                if os.path.isdir(entry):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
                    yield from self.files(path, (*above, real), ledgers)
                elif path.suffix.lower() in self.suffixes and not any(
                    ledger.get(path) for ledger in ledgers
                ):
                    yield path
