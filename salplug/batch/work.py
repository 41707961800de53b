"""What a worker is sent, and what it does with it."""

from __future__ import annotations

import errno
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import salplug
from salplug.errors import SalplugError, one_line

if TYPE_CHECKING:
    from salplug.detector import Detector

Job = Callable[["Detector", Path, Path], object]

# After one of these every other file would fail too.
_NOWHERE_TO_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


class Task(NamedTuple):
    """One file. `stamp` stands for all that the output depends on."""

    source: Path
    target: Path
    scratch: Path
    stamp: str


class Report(NamedTuple):
    """For each task of a chunk, why it failed or None; and the time that they took together."""

    problems: Sequence[str | None]
    seconds: float


class Work:
    """A job and its detector. It travels as the recipe, which each process builds once."""

    def __init__(self, job: Job, detector: Detector) -> None:
        self.job = job
        self.recipe = detector.recipe.table
        self.packages = dict(detector.recipe.packages)
        self.fingerprint = detector.recipe.fingerprint
        self._detector: Detector | None = detector

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_detector": None}

    def detector(self) -> Detector:
        """Raises `SalplugError` if this process would give other results than the command's."""
        if self._detector is not None:
            return self._detector
        if (detector := _built.get(self.fingerprint)) is None:
            detector = salplug.create(self.recipe)
            if detector.recipe.fingerprint != self.fingerprint:
                raise SalplugError(f"a worker has other versions: {detector.recipe.packages}")
            _built.clear()  # a cluster's worker outlives many batches
            _built[self.fingerprint] = detector
        return detector


_built: dict[str, Detector] = {}


def perform(work: Work, tasks: Sequence[Task], folder: Path, threads: int) -> Report:
    """Run a chunk of tasks, whose relative paths start from `folder`."""
    import cv2

    if cv2.getNumThreads() != threads:
        cv2.setNumThreads(threads)
    detector = work.detector()
    start = time.perf_counter()
    problems = [_attempt(work.job, detector, task, folder) for task in tasks]
    return Report(problems, time.perf_counter() - start)


def _attempt(job: Job, detector: Detector, task: Task, folder: Path) -> str | None:
    source, scratch = folder / task.source, folder / task.scratch
    try:
        job(detector, source, scratch)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NOWHERE_TO_WRITE:
            raise OSError(error.errno, error.strerror, str(task.target)) from None
        problem = one_line(error).replace(str(scratch), str(task.target))
        return f"{task.source}: {problem.removeprefix(f'{source}: ')}"
    return None
