"""A study: any number of exports, asked for the fixations on one stimulus at a time."""

from __future__ import annotations

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from salplug.errors import InputError
from salplug.gaze.exports import Export, read_export
from salplug.gaze.formats import Format
from salplug.gaze.names import files_in, listing, look_alikes, match, natural
from salplug.gaze.placement import Placement, in_image_pixels
from salplug.images import Size

EXPORT_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".asc", ".xls"})  # EyeLink's .xls is text
_FIXATION_FILE = re.compile(r"(^|_)fixations($|_on_surface)")
_COLUMNS = ("viewer", "x", "y", "duration_ms", "start_ms")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gaze:
    """The fixations on one image.

    `fixations` has `viewer`, `x` and `y` (in the image's pixels), and `duration_ms` and `start_ms`
    where the export has them. `viewers` are all who were shown the image. `dropped` counts the
    fixations that missed it or had no position.
    """

    fixations: pl.DataFrame
    viewers: list[str]
    dropped: int


class Study:
    """Eye-tracker exports: files, or folders of them.

    `screen` is its (width, height) in pixels. `placement` says where the images were shown on it:
    "center" at their own size, "fit", "fill", or (left, top, width, height). A file that names no
    viewer or no stimulus lends them its own name. `stimuli` holds the names that were found.
    """

    def __init__(
        self,
        *paths: str | os.PathLike[str],
        screen: Size | None = None,
        placement: Placement | None = None,
        viewer_column: str | None = None,
        stimulus_column: str | None = None,
        decimal: str | None = None,
    ) -> None:
        self._screen, self._placement = screen, placement
        self.files = list(dict.fromkeys(file for path in paths for file in _files(Path(path))))
        chosen = {"viewer": viewer_column, "stimulus": stimulus_column}
        columns = {field: title for field, title in chosen.items() if title}

        self._file_names: set[str] = set()  # those that stand in for a stimulus's name
        tables: defaultdict[Format, list[pl.DataFrame]] = defaultdict(list)
        viewings = []
        for file, label in zip(self.files, _labels(self.files), strict=True):
            export = read_export(file, columns=columns, decimal=decimal)
            naming = self._naming(export, label)
            tables[export.format].append(export.fixations.with_columns(**naming))
            viewings.append(export.viewings.select(**naming).drop_nulls())
        self._tables = {key: pl.concat(parts, how="diagonal") for key, parts in tables.items()}
        self._viewings = pl.concat(viewings).unique()
        self.stimuli = set(self._viewings["stimulus"])
        self._warn_of_doubts()

    def _warn_of_doubts(self) -> None:
        for caution in {format.caution for format in self._tables} - {None}:
            _log.warning("%s", caution)
        if unnamed := sum(table["stimulus"].null_count() for table in self._tables.values()):
            _log.warning("left out %d fixations whose rows name no stimulus", unnamed)
        for names in self._viewings:
            for alike in look_alikes(names.unique()):
                _log.warning("%s each count as a %s of their own", listing(alike), names.name)

    def on(self, name: str, size: Size, *, stimuli: Sequence[str] = (), only: bool = True) -> Gaze:
        """The fixations on the image with this file name and (width, height).

        `stimuli` gives the export's own names for it instead, or "*" for all. An image that is the
        `only` one needs no matching name, unless the exports mix stimuli.
        """
        shown = pl.col("stimulus").is_in(self._choose(name, stimuli, only))
        parts = [
            in_image_pixels(rows, format, size, self._screen, self._placement)
            for format, table in self._tables.items()
            if len(rows := table.filter(shown))
        ]
        table = pl.concat([_NO_FIXATIONS, *parts], how="diagonal")
        on_image = table.select(name for name in _COLUMNS if name in table).filter(
            pl.col("x").is_between(0, size[0], "left"), pl.col("y").is_between(0, size[1], "left")
        )
        viewers = sorted(set(self._viewings.filter(shown)["viewer"]), key=natural)
        return Gaze(on_image, viewers, table.height - on_image.height)

    def _choose(self, name: str, stimuli: Sequence[str], only: bool) -> list[str]:
        if "*" in stimuli:
            return list(self.stimuli)
        if stimuli:
            return [
                match(stimulus, self.stimuli) or self._missing(stimulus) for stimulus in stimuli
            ]
        if found := match(name, self.stimuli):
            return [found]
        if only and self.stimuli <= self._file_names:
            return list(self.stimuli)
        if only and len(self.stimuli) == 1:
            _log.warning("taking %s to be the stimulus %s", name, listing(self.stimuli))
            return list(self.stimuli)
        return [self._missing(name, "; choose with --stimulus" if only else "")]

    def _missing(self, name: str, advice: str = "") -> str:
        raise InputError(
            f"no stimulus is named {name!r}; there are {listing(self.stimuli)}{advice}"
        )

    def _naming(self, export: Export, label: str) -> dict[str, pl.Expr]:
        """How each row of an export gets a viewer and a stimulus."""
        viewings = export.viewings
        viewer = pl.col("viewer") if "viewer" in viewings else pl.lit(label, pl.Categorical)
        names = [field for field in ("stimulus", "trial") if field in viewings]
        if "stimulus" not in viewings and (
            not names or not viewings.with_columns(viewer=viewer)["viewer"].is_duplicated().any()
        ):
            self._file_names.add(export.path.stem)
            return {"viewer": viewer, "stimulus": pl.lit(export.path.stem, pl.Categorical)}
        return {"viewer": viewer, "stimulus": pl.coalesce(names)}


_NO_FIXATIONS = pl.DataFrame(schema={"viewer": pl.Categorical, "x": pl.Float64, "y": pl.Float64})


def _files(path: Path) -> Iterable[Path]:
    if not path.is_dir():
        return [path]
    if not (files := files_in(path, EXPORT_SUFFIXES)):
        raise InputError(f"{path} holds no file that ends in {', '.join(sorted(EXPORT_SUFFIXES))}")
    # Gazepoint and Pupil put samples and summaries beside these, and the samples repeat them.
    named = [file for file in files if _FIXATION_FILE.search(file.stem)]
    if named and (others := [file.name for file in files if file not in named]):
        _log.warning("%s: read only the files of fixations, and not %s", path, listing(others))
    return named or files


def _labels(files: Sequence[Path]) -> list[str]:
    """Each file's stem or, where all are called fixations.csv, the path that tells them apart."""
    stems = [file.stem for file in files]
    if len(set(stems)) == len(stems):
        return stems
    root = os.path.commonpath([file.absolute().parent for file in files])
    return [file.absolute().relative_to(root).as_posix() for file in files]
