"""The two ways in which stages of video work overlap, both through bounded queues."""

from __future__ import annotations

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Generic, TypeVar

import cv2

T = TypeVar("T")

DEPTH = 3
POLL = 0.1  # seconds between looks at a stop flag
# A thread that waits on a silent pipe or socket cannot be woken. It is left to end by itself.
GRACE = 0.5


def codec_threads() -> int:
    """Follow OpenCV's count, which heeds a container's quota and a batch's share of the cores."""
    cores = cv2.getNumThreads()
    return 1 if cores <= 1 else min(cores + 1, 12)


class Ahead(Generic[T]):
    """Runs a generator on a thread of its own, a few items ahead of whoever iterates."""

    def __init__(self, items: Generator[T, None, None]) -> None:
        self._queue: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(DEPTH)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._fill, args=[items], daemon=True)
        self._thread.name = "salplug-decode"
        self._thread.start()

    def __iter__(self) -> Generator[T, None, None]:
        while (entry := self._queue.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]

    def close(self) -> None:
        self._closed.set()
        with suppress(queue.Empty):
            while True:
                self._queue.get_nowait()
        self._thread.join(GRACE)

    def _fill(self, items: Generator[T, None, None]) -> None:
        try:
            with closing(items):
                for item in items:
                    self._queue.put((item,))
                    if self._closed.is_set():
                        return
            self._queue.put(None)
        except BaseException as error:
            self._queue.put(error)


class Behind:
    """Runs jobs in order on a thread of its own, a few behind whoever submits them.

    A job's error is raised by a later call.
    """

    def __init__(self, name: str) -> None:
        self._pool = ThreadPoolExecutor(1, f"salplug-{name}")
        self._jobs: deque[Future[object]] = deque()

    def submit(self, job: Callable[[], object]) -> None:
        self._jobs.append(self._pool.submit(job))
        while self._jobs and (len(self._jobs) > DEPTH or self._jobs[0].done()):
            self._jobs.popleft().result()

    def close(self, last_job: Callable[[], object] = lambda: None) -> None:
        """Wait for all jobs. `last_job` runs even if others fail or the wait is interrupted."""
        self._jobs.append(self._pool.submit(last_job))
        self._pool.shutdown()
        while self._jobs:
            self._jobs.popleft().result()


def within(timeout: float | None, job: Callable[[], T]) -> T:
    """Wait for a job that may block in C, yet stay open to Ctrl-C. Raises `TimeoutError`."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(job())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="salplug-open", daemon=True).start()
    return outcome.result(timeout)
