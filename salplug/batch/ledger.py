"""The record, kept in the output folder, of which input each output came from and how."""

from __future__ import annotations

import logging
import os
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from salplug.errors import InputError

FILE_NAME = ".salplug-batch.sqlite"
VERSION = 1

_log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """An output's absolute source, and its stamp, which is empty unless the job succeeded."""

    source: Path
    stamp: str


class Ledger:
    """Entries by output path. They live in SQLite, so that memory does not grow with them."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder = folder
        self._database = database

    def get(self, output: Path) -> Entry | None:
        query = "SELECT source, stamp FROM outputs WHERE name = ?"
        row = self._database.execute(query, [self._key(output)]).fetchone()
        return Entry(Path(os.fsdecode(row[0])), row[1]) if row else None

    def record(self, entries: Iterable[tuple[Path, Entry]]) -> None:
        rows = ((self._key(output), bytes(entry.source), entry.stamp) for output, entry in entries)
        with self._database:
            self._database.executemany("REPLACE INTO outputs VALUES (?, ?, ?)", rows)

    def _key(self, output: Path) -> bytes:
        return name_key(Path(*output.parts[len(self._folder.parts) :]))


def name_key(name: Path) -> bytes:
    """Equal for names that macOS or Windows would take for one file."""
    return os.fsencode(unicodedata.normalize("NFC", name.as_posix()).casefold())


@contextmanager
def open_ledger(folder: Path, *, write: bool = False) -> Iterator[Ledger]:
    """Open a folder's record. A writer shuts out other batches until it ends, or is killed."""
    path = folder / FILE_NAME
    try:
        try:
            database = _connect(path, write)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
            _log.warning("%s was damaged, so nothing there counts as finished", path)
            path.unlink()
            database = _connect(path, write)
        with closing(database):
            yield Ledger(folder, database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", None) == "SQLITE_BUSY":
            raise InputError(f"another batch is writing to {folder}") from None
        raise InputError(f"{path}: {error}") from error


def _connect(path: Path, write: bool) -> sqlite3.Connection:
    database = sqlite3.connect(path.absolute(), timeout=1)
    try:
        # A power cut may lose entries, which only means that their files are done again.
        database.execute("PRAGMA synchronous = OFF")
        database.execute("PRAGMA cache_size = -500")
        if write:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version not in (0, VERSION):
            raise InputError(f"{path} is from another version of salplug; delete it to start over")
        if version == 0:
            database.executescript(
                "BEGIN; CREATE TABLE outputs (name PRIMARY KEY, source, stamp) WITHOUT ROWID;"
                f"PRAGMA user_version = {VERSION}; COMMIT"
            )
    except BaseException:
        database.close()
        raise
    return database
