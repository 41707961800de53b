"""The time that each part takes."""

from __future__ import annotations

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Profile:
    """Pass one to `salplug.create`. A part's time leaves out the parts that it calls."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.calls: Counter[str] = Counter()
        self._inner: defaultdict[int, float] = defaultdict(float)  # by thread

    @contextmanager
    def timing(self, label: str) -> Iterator[None]:
        thread = threading.get_ident()
        siblings, self._inner[thread] = self._inner[thread], 0.0
        started = time.perf_counter()
        try:
            yield
        finally:
            taken = time.perf_counter() - started
            self.seconds[label] += taken - self._inner[thread]
            self.calls[label] += 1
            self._inner[thread] = siblings + taken

    def table(self) -> str:
        width = max(map(len, ["part", *self.seconds]))
        lines = [f"{'part':{width}}  {'calls':>7}  {'ms a call':>9}  share"]
        total = sum(self.seconds.values())
        for label, seconds in sorted(self.seconds.items(), key=lambda item: -item[1]):
            calls = self.calls[label]
            lines.append(
                f"{label:{width}}  {calls:7}  {1e3 * seconds / calls:9.2f}  {seconds / total:5.0%}"
            )
        return "\n".join(lines)
