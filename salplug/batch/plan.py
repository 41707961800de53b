"""Which output each input gets, and which of them are still to be made."""

from __future__ import annotations

import hashlib
import itertools
import os
import sqlite3
import stat
from collections.abc import Iterator
from pathlib import Path

from salplug.batch.ledger import Ledger, name_key
from salplug.errors import InputError, one_line

_SCHEMA = """
PRAGMA cache_size = -500;
PRAGMA journal_mode = OFF;
CREATE TABLE sources (path PRIMARY KEY, name, stem, identity, state) WITHOUT ROWID;
CREATE INDEX stems ON sources (stem);
CREATE INDEX identities ON sources (identity);
CREATE TABLE taken (name PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE pending (source, target, stamp);
"""


class Plan:
    """The files of one run. They live in a temporary database, so that memory stays flat."""

    def __init__(self, out: Path, suffix: str) -> None:
        self._out = out
        self._suffix = suffix
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self.problems: list[str] = []
        self.found = 0
        self.pending = 0

    def close(self) -> None:
        self._database.close()

    def add(self, source: Path, name: Path) -> None:
        """Take in a source, whose output is to be named after `name`."""
        try:
            status = source.stat()
        except OSError as error:
            self.problems.append(one_line(error))
            return
        if not stat.S_ISREG(status.st_mode):
            self.problems.append(f"{source}: not an ordinary file")
            return
        # The change time shows an edit even where a tool puts the modification time back.
        state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        row = bytes(source), bytes(name), name_key(name.with_suffix("")), _identity(status), state
        insert = "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, ?)"
        self.found += self._database.execute(insert, row).rowcount

    def settle(self, ledger: Ledger, method: str, *, force: bool) -> None:
        """Name each output, and list those that `method` has not made from the present input.

        Raises `InputError` if an output would replace an input.
        """
        query = """SELECT path, name, state, (SELECT count(*) FROM sources WHERE stem = s.stem) > 1
                   FROM sources AS s ORDER BY path"""
        for path, name, state, shared in self._database.execute(query):
            source = _path(path)
            target = self._choose_target(source, _path(name), shared, ledger)
            stamp = hashlib.sha256(f"{method} {state}".encode()).hexdigest()[:20]
            if os.path.exists(target):  # noqa: PTH110 (Path.exists raises on too long a name)
                self._refuse_if_input(target)
                entry = ledger.get(target)
                if not force and entry and entry.stamp == finished_stamp(stamp, target):
                    continue
            row = path, bytes(target), stamp
            self._database.execute("INSERT INTO pending VALUES (?, ?, ?)", row)
            self.pending += 1

    def __iter__(self) -> Iterator[tuple[Path, Path, str]]:
        """Yield the source, target and stamp of each pending file."""
        for source, target, stamp in self._database.execute("SELECT * FROM pending"):
            yield _path(source), _path(target), stamp

    def _choose_target(self, source: Path, name: Path, shared: bool, ledger: Ledger) -> Path:
        """`a.png` for `a.jpg`; failing that `a.jpg.png`, then `a.jpg-2.png`."""
        numbered = (f"{name.name}-{number}" for number in itertools.count(2))
        stems = itertools.chain([name.stem, name.name], numbered)
        while True:
            stem = next(stems)
            candidate = name.with_name(stem + self._suffix)
            target = self._out / candidate
            if entry := ledger.get(target):
                free = entry.source.name == source.name or not entry.source.exists()
            else:
                free = not (shared and stem == name.stem) and not _lies_beside(target, source)
            claim = "INSERT OR IGNORE INTO taken VALUES (?)"
            if free and self._database.execute(claim, [name_key(candidate)]).rowcount:
                return target

    def _refuse_if_input(self, target: Path) -> None:
        query = "SELECT path FROM sources WHERE identity = ?"
        if row := self._database.execute(query, [_identity(target.stat())]).fetchone():
            raise InputError(f"the output {target} would replace the input {_path(row[0])}")


def finished_stamp(stamp: str, output: Path) -> str:
    """Add the output's own state, so that one that was changed since is made again."""
    status = output.stat()
    return f"{stamp} {status.st_size} {status.st_mtime_ns}"


def _lies_beside(target: Path, source: Path) -> bool:
    """A file among the user's pictures that no batch wrote is one of those pictures."""
    return os.path.lexists(target) and target.parent.samefile(source.parent)


def _identity(status: os.stat_result) -> str:
    return f"{status.st_dev} {status.st_ino}"


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))
