"""The options, progress and exit status that every command over many files shares."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from salplug.cli.common import progress

if TYPE_CHECKING:
    from salplug.batch import Job
    from salplug.detector import Detector


def batch_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `jobs`, `scheduler` and `force`, to be passed on to `run_batch`."""
    jobs = click.option(
        "--jobs",
        "-j",
        type=click.IntRange(min=1),
        metavar="N",
        help="Processes, with one thread each.  [default: all cores]",
    )
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    force = click.option("--force", is_flag=True, help="Redo outputs that are up to date.")
    return jobs(scheduler(force(command)))


def run_batch(
    inputs: Sequence[Path],
    out: Path,
    job: Job,
    detector: Detector,
    *,
    reads: Collection[str],
    writes: str,
    jobs: int | None,
    scheduler: str | None,
    force: bool,
    profile: bool = False,
) -> bool:
    """Run `job` as `salplug.batch` describes, naming each file that fails. True if none did.

    With `profile` it runs in this process, where the detector's profile can see it.
    """
    from salplug.batch import Work, open_batch

    if scheduler is not None and jobs:
        raise click.UsageError("--jobs counts local processes, so it does not go with --scheduler")
    if profile and (scheduler is not None or (jobs or 1) > 1):
        raise click.UsageError("--profile times one process; leave out --jobs and --scheduler")

    work = Work(job, detector)
    with open_batch(inputs, out, work, reads=reads, writes=writes, force=force) as batch:
        for line in batch.problems:
            _say(line)
        done, failed = 0, len(batch.problems)
        outcomes = batch.run(jobs=1 if profile else jobs, scheduler=scheduler)
        with closing(outcomes), progress(str(out), batch.pending) as advance:
            for problem in outcomes:
                if problem:
                    _say(problem)
                    failed += 1
                else:
                    done += 1
                advance()
    _say(f"{done} written, {batch.skipped} up to date, {failed} failed")
    return not failed


def _say(line: str) -> None:
    # Looked up now, because the progress bar replaces sys.stderr to print above itself.
    click.echo(f"salplug: {line}", file=sys.stderr)
