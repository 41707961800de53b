"""The one interface to whatever runs the tasks, and its two local forms."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import cv2

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Workers:
    """An executor, how many chunks to give it at a time, and the threads that each may use.

    A future fails with `died` when its worker's process ended; the executor goes on working.
    """

    executor: Executor
    slots: Callable[[], int]
    threads: int = 1
    died: type[Exception] = BrokenExecutor


@contextmanager
def local_workers(jobs: int | None, files: int) -> Iterator[Workers]:
    """`jobs` processes of one thread each, or by default as many as fill the cores.

    One job, or one file, runs in this process.
    """
    cores = cv2.getNumberOfCPUs()  # unlike os.cpu_count, it heeds a container's quota
    count = min(jobs or cores, files)
    threads = 1 if jobs else cores // count
    if 1 in (jobs, files):
        before = cv2.getNumThreads()
        try:
            yield Workers(_InThisProcess(), lambda: 1, threads)
        finally:
            cv2.setNumThreads(before)
    else:
        with _Processes(count, threads) as processes:
            yield Workers(processes, lambda: 2 * count, threads)


class _InThisProcess(Executor):
    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


class _Processes(Executor):
    """A pool that starts afresh after a crash, and whose processes never outlive this one."""

    def __init__(self, count: int, threads: int) -> None:
        self._count = count
        self._threads = threads
        # Forking is unsafe once OpenCV or onnxruntime has started threads.
        self._context = multiprocessing.get_context("spawn")
        self._their_end, self._lifeline = self._context.Pipe(duplex=False)
        self._pool = self._new_pool()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        with _inherited_settings(self._threads):  # submitting is what starts a process
            try:
                return self._pool.submit(fn, *args, **kwargs)
            except BrokenExecutor:
                self._pool.shutdown()
                self._pool = self._new_pool()
                return self._pool.submit(fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._lifeline.close()
        self._pool.shutdown(wait)
        self._their_end.close()

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self._count, self._context, _hold_on, (self._their_end,))


@contextmanager
def _inherited_settings(threads: int) -> Iterator[None]:
    """Set what a new process needs before its first import: thread limits, deafness to Ctrl-C."""
    added = [name for name in _THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(added, str(threads)))
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]) if os.name != "nt" else None
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
        if blocked is not None:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _hold_on(lifeline: Connection) -> None:
    """End this worker as soon as the command closes its end of the pipe, or is killed."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
