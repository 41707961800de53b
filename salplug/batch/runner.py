"""Handing a plan's files to workers, and moving their results into place."""

from __future__ import annotations

import itertools
import os
import shutil
from collections.abc import Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from salplug.batch.cluster import cluster_workers
from salplug.batch.ledger import Entry, Ledger, open_ledger
from salplug.batch.plan import Plan, finished_stamp
from salplug.batch.sources import find_sources
from salplug.batch.work import Report, Task, Work, perform
from salplug.batch.workers import Workers, local_workers
from salplug.errors import InputError

_SCRATCH_FOLDER = ".salplug-partial"
_CHUNK_SECONDS = 0.5  # long enough to hide the cost of sending, short enough to lose little
_LARGEST_CHUNK = 64
_SOURCES_CHECKED = 200


@contextmanager
def open_batch(
    inputs: Sequence[Path],
    out: Path,
    work: Work,
    *,
    reads: Collection[str],
    writes: str,
    force: bool = False,
) -> Iterator[Batch]:
    """Plan the work on files, and on what folders hold with the suffixes in `reads`.

    Outputs get the suffix `writes`. Those that are up to date are skipped, unless `force`.
    Raises `InputError` if there is no file, or an output would replace an input.
    """
    with closing(Plan(out, writes)) as plan:
        for source, name in find_sources(inputs, out, reads, plan.problems.append):
            plan.add(source, name)
        if not plan.found:
            nothing = f"{inputs[0]} holds no file that ends in {', '.join(sorted(reads))}"
            raise InputError("; ".join(plan.problems) or nothing)
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is not a folder, and several outputs need one")
        out.mkdir(parents=True, exist_ok=True)
        if not os.access(out, os.W_OK):
            raise InputError(f"{out}: the folder is read-only")
        with open_ledger(out, write=True) as ledger:
            try:
                plan.settle(ledger, f"{work.fingerprint} {work.job!r}", force=force)
                yield Batch(plan, ledger, work, out / _SCRATCH_FOLDER / os.urandom(6).hex())
            finally:
                # We hold the lock, so the rest in there was left by runs that were killed.
                shutil.rmtree(out / _SCRATCH_FOLDER, ignore_errors=True)


class Batch:
    """A planned run: `pending` files to do, `skipped` ones, and `problems` met in finding them."""

    def __init__(self, plan: Plan, ledger: Ledger, work: Work, scratch: Path) -> None:
        self._plan = plan
        self._ledger = ledger
        self._work = work
        self._scratch = scratch
        self.pending = plan.pending
        self.skipped = plan.found - plan.pending
        self.problems = plan.problems

    def run(
        self, *, jobs: int | None = None, scheduler: str | None = None
    ) -> Generator[str | None, None, None]:
        """Do the pending files. As each ends, yield None, or one line that says why it failed."""
        if not self.pending:
            return
        self._scratch.mkdir(parents=True)
        tasks = (
            Task(source, target, self._scratch / f"{number}{target.suffix}", stamp)
            for number, (source, target, stamp) in enumerate(self._plan)
        )
        with self._workers(jobs, scheduler) as workers:
            for chunk, report in self._dispatch(workers, tasks):
                yield from self._publish(chunk, report.problems)

    def _workers(self, jobs: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
        if scheduler is None:
            return local_workers(jobs, self.pending)
        spread = itertools.islice(self._plan, 0, None, self.pending // _SOURCES_CHECKED + 1)
        return cluster_workers(scheduler, self._work, [row[0] for row in spread], self._scratch)

    def _dispatch(
        self, workers: Workers, tasks: Iterator[Task]
    ) -> Iterator[tuple[list[Task], Report]]:
        """Keep a few chunks in flight, and yield each with its report."""

        def submit(chunk: list[Task]) -> Future[Report]:
            return workers.executor.submit(perform, self._work, chunk, Path.cwd(), workers.threads)

        running: dict[Future[Report], list[Task]] = {}
        suspects: list[Task] = []
        unsent, size = self.pending, 1
        while unsent or running or suspects:
            while unsent and not suspects and len(running) < (slots := workers.slots()):
                chunk = list(itertools.islice(tasks, min(size, unsent // (2 * slots) + 1)))
                running[submit(chunk)] = chunk
                unsent -= len(chunk)
            # A crash takes innocent files with it. Only one that crashes alone is to blame.
            alone = not running
            if alone:
                chunk = [suspects.pop()]
                running[submit(chunk)] = chunk
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                chunk = running.pop(future)
                try:
                    report = future.result()
                except workers.died:
                    if not alone:
                        suspects += chunk
                        continue
                    report = Report([f"{chunk[0].source}: the worker crashed on this file"], 1)
                fitting = int(_CHUNK_SECONDS * len(chunk) / max(report.seconds, 1e-3))
                size = max(1, min(fitting, 2 * size, _LARGEST_CHUNK))
                yield chunk, report

    def _publish(self, chunk: list[Task], problems: Sequence[str | None]) -> list[str | None]:
        """Only this process moves outputs, so a worker of a killed run can spoil nothing."""
        outcomes = dict(zip(chunk, problems, strict=True))
        entries = {}
        for task, problem in outcomes.items():
            if task.scratch.exists():
                stamp = "" if problem else finished_stamp(task.stamp, task.scratch)
                entries[task] = Entry(task.source.absolute(), stamp)
            elif not problem:
                outcomes[task] = f"{task.source}: no output was written"
        # Recorded first: an entry without its file is stale, but a file without one is not ours.
        self._ledger.record((task.target, entry) for task, entry in entries.items())
        for task in entries:
            try:
                task.target.parent.mkdir(parents=True, exist_ok=True)
                task.scratch.replace(task.target)
            except OSError as error:
                outcomes[task] = f"{task.source}: cannot write {task.target}: {error.strerror}"
        return list(outcomes.values())
