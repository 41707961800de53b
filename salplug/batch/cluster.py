"""Workers on a Dask cluster, checked before they are given anything."""

from __future__ import annotations

import logging
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from salplug.batch.work import Work
from salplug.batch.workers import Workers
from salplug.errors import InputError, SalplugError, one_line

if TYPE_CHECKING:
    from distributed import Client

_WAIT_SECONDS = 10


@contextmanager
def cluster_workers(
    address: str, work: Work, sources: Sequence[Path], scratch: Path
) -> Iterator[Workers]:
    """Connect, and raise `InputError` unless every worker can do `work` on these paths."""
    if "@" in address:
        raise InputError("a scheduler's address has no user or password; give tcp://HOST:PORT")
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError, get_address_host_port
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'salplug[dask]'") from None

    try:
        get_address_host_port(address)  # a client that fails on this hangs when it is collected
    except (ValueError, NotImplementedError):
        raise InputError(f"a scheduler's address is tcp://HOST:PORT, not {address!r}") from None

    with _quiet("distributed"), _quiet("distributed.client"):
        try:
            client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error})") from None
        try:
            with client:
                _check(client, address, work, sources, scratch.absolute())
                yield Workers(client.get_executor(pure=False), _Slots(client), died=KilledWorker)
        except (CancelledError, ConnectionError, CommClosedError) as error:
            raise InputError(f"lost the scheduler at {address}; run again to go on") from error


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    """Dask logs pages of traceback for what it also raises, and we report in one line."""
    log = logging.getLogger(name)
    level = log.level
    log.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        log.setLevel(level)


class _Slots:
    """Enough chunks to keep every thread busy, as workers join and leave."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._count = 0
        self._expires = 0.0

    def __call__(self) -> int:
        if self._client.status != "running":
            raise CancelledError
        if time.monotonic() > self._expires:
            self._count = 2 * max(sum(self._client.nthreads().values()), 1)
            self._expires = time.monotonic() + 5
        return self._count


def _check(
    client: Client, address: str, work: Work, sources: Sequence[Path], scratch: Path
) -> None:
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except TimeoutError:
        raise InputError(f"the scheduler at {address} has no workers") from None

    faults: defaultdict[str, list[str]] = defaultdict(list)
    # Asked through the standard library, since a worker may lack salplug itself.
    for package in sorted({"salplug", *work.packages}):
        ours = metadata.version(package)
        for worker, theirs in client.run(metadata.version, package, on_error="return").items():
            if isinstance(theirs, Exception):
                faults[f"{package} {ours} is not installed"].append(worker)
            elif theirs != ours:
                faults[f"{package} is {theirs}, not {ours},"].append(worker)
    if not faults:
        paths = [source.absolute() for source in sources]
        for worker, fault in client.run(_survey, work, paths, scratch, on_error="return").items():
            if fault:
                faults[fault if isinstance(fault, str) else one_line(fault)].append(worker)
    if faults:
        raise InputError("; ".join(f"{fault} on {_some(who)}" for fault, who in faults.items()))


def _survey(work: Work, sources: Sequence[Path], scratch: Path) -> str | None:
    """What keeps this worker from the work, if anything does."""
    try:
        work.detector()
    except SalplugError as error:
        return one_line(error)
    if missing := [source for source in sources if not source.exists()]:
        return f"the input {missing[0]} is missing"
    try:
        # The folder's name is random, so only a shared file system has it.
        tempfile.TemporaryFile(dir=scratch).close()
    except OSError as error:
        return f"the output folder is not shared, or not writable ({error.strerror}),"
    return None


def _some(workers: list[str]) -> str:
    more = f" and {len(workers) - 3} more" if len(workers) > 3 else ""
    return f"worker {', '.join(sorted(workers)[:3])}{more}"
