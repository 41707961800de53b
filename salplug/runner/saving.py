"""Writing a run out as a video and as lines of events."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import salplug
from salplug.files import protect
from salplug.media import names
from salplug.media.threads import Behind
from salplug.media.writer import VideoWriter, saved_even_in_part
from salplug.runner.steps import Moment, Run

if TYPE_CHECKING:
    from salplug.attention.stream import Step

StrPath = str | os.PathLike[str]
Watcher = Callable[[Moment], object]


def process_video(
    source: names.Source,
    output: StrPath | None,
    *,
    events: StrPath | None = None,
    recipe: Any = "objects",
    view: str = "overlay",
    watch: Watcher | None = None,
    **options: Any,
) -> int:
    """Turn one video into the video `output` and the file `events`. Returns the frames done.

    `recipe` and `options` are those of `stream`; the rest are those of `save`.
    """
    protect_source(source, output, events)
    with Run(source, recipe, **options) as run:
        return save(run, output, events=events, view=view, watch=watch)


def protect_source(source: names.Source, output: StrPath | None, events: StrPath | None) -> None:
    """Refuse outputs that would replace the source, or each other."""
    read = Path("/dev/stdin") if source == names.STDIN else names.local_file(source)
    protect(
        [read], [Path(path) for path in (output, events) if path and Path(path) != names.STDOUT]
    )


def save(
    run: Run,
    output: StrPath | None,
    *,
    events: StrPath | None = None,
    view: str = "overlay",
    watch: Watcher | None = None,
) -> int:
    """Play a run to its end, and return the number of frames.

    `view` is one that `render` knows. `events` is a path, or "-" for standard output. `watch` is
    called with each moment, on this thread.
    """
    frames, interrupt = 0, None
    with ExitStack() as stack:
        watchers = [watch] if watch else []
        if events is not None:
            watchers.append(stack.enter_context(_events_to(events, live=run.live)))
        if output is not None:
            watchers.append(stack.enter_context(_video_to(output, run, view)))
        try:
            for moment in run:
                for watcher in watchers:
                    watcher(moment)
                frames += moment.step is not None
        except KeyboardInterrupt as error:
            if not run.live:
                raise
            interrupt = error  # the usual end of a live run, so its files count as complete
    if interrupt:
        raise interrupt
    return frames


@contextmanager
def _video_to(path: StrPath, run: Run, view: str) -> Iterator[Watcher]:
    def draw(step: Step, time: float) -> None:
        writer.write(salplug.render(step, view), time)

    def add(moment: Moment) -> None:
        if moment.step is not None:
            drawing.submit(partial(draw, moment.step, moment.arrival.time))

    with (
        VideoWriter(path, like=run.reader, rate=run.feed.rate) as writer,
        closing(Behind("draw")) as drawing,
    ):
        yield add


@contextmanager
def _events_to(path: StrPath, *, live: bool) -> Iterator[Watcher]:
    """Unbuffered, so that a reader gets each line at once and a stalled one cannot hold up exit."""
    target = Path(path)
    if target == names.STDOUT:
        raw = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
        yield partial(_write_events, raw, "standard output")
        return
    with ExitStack() as stack:
        # Written in place, for `tail -f`, unless a failure would cost a finished earlier file.
        if target.is_file() and not live:
            target = stack.enter_context(saved_even_in_part(target))
        target.parent.mkdir(parents=True, exist_ok=True)
        file = None

        def add(moment: Moment) -> None:
            nonlocal file
            file = file or stack.enter_context(target.open("wb", buffering=0))
            _write_events(file, path, moment)

        try:
            yield add
        except Exception:
            if file and target.is_file() and target.stat().st_size == 0:
                target.unlink()
            raise


def _write_events(file: IO[bytes], name: StrPath, moment: Moment) -> None:
    lines = "".join(json.dumps(event) + "\n" for event in moment.events).encode()
    try:
        while lines:
            lines = lines[file.write(lines) :]
    except OSError as error:
        error.filename = name
        raise
