"""`salplug stream`: attention on a video, a camera or a folder of videos."""

from __future__ import annotations

import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import salplug
from salplug.cli.batches import batch_options, run_batch
from salplug.cli.common import profile_option, progress, recipe_option
from salplug.cli.parameters import PATH, LocalPath, pixel_size
from salplug.errors import InputError
from salplug.media import VIDEO_SUFFIXES
from salplug.media.names import STDOUT

if TYPE_CHECKING:
    from salplug.detector import Detector
    from salplug.runner import Moment

_BROWSER = "browser"
_BROWSER_TIMEOUT = 300.0  # someone has to open the page and allow the camera


def _positive(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise ValueError(f"{text} is not a number above zero")
    return number


def _seconds(name: str, text: str, kind: Callable[[str], float] = _positive) -> Any:
    return click.option(name, type=kind, metavar="SECONDS", help=text)


@click.command("stream")
@click.argument("source")
@click.option(
    "-o",
    "--out",
    type=PATH,
    help="A video: .mp4, .mov, .mkv, .webm or .gif. For a folder of videos, a folder.",
)
@recipe_option
@click.option(
    "--as",
    "view",
    type=click.Choice(["overlay", "map", "mask", "prior"]),
    default="overlay",
    show_default=True,
    help="What the video shows.",
)
@click.option(
    "--events",
    type=LocalPath(allow_dash=True),
    metavar="FILE",
    help="Write events as lines of JSON; - prints them.",
)
@click.option("--track", is_flag=True, help="Add an event with the focus in every frame.")
@_seconds("--dwell", "How long attention stays on an object.  [default: the recipe's]", float)
@_seconds("--inhibition", "How long an object is then passed over.  [default: the recipe's]", float)
@click.option("--preview", is_flag=True, help="Serve a live page. The default without any output.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The page's address.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The page's port; 0 picks one."
)
@_seconds("--duration", "Stop after this much video.")
@click.option("--frames", type=click.IntRange(min=1), metavar="N", help="Stop after N frames.")
@click.option("--live", is_flag=True, help="Treat a pipe or a file as a camera: skip, never lag.")
@click.option("--camera-size", type=pixel_size, metavar="WxH", help="The size to ask a camera for.")
@click.option("--camera-rate", type=_positive, metavar="FPS", help="The rate to ask a camera for.")
@_seconds("--timeout", "How long to wait for the source.  [default: 10; for browser 300]")
@batch_options
@profile_option
def command(
    source: str,
    out: Path | None,
    recipe: str,
    view: str,
    events: Path | None,
    preview: bool,
    host: str,
    port: int,
    profile: bool,
    jobs: int | None,
    scheduler: str | None,
    force: bool,
    **options: Any,
) -> None:
    """Follow attention through a video, live or recorded.

    SOURCE is a file, a folder of videos, a camera (0, /dev/video0), a URL (RTSP, HTTP, MJPEG),
    - for standard input, or `browser` for the camera of the browser that shows the preview.
    """
    with _stopped_by_signals():
        from salplug.profiling import Profile

        options = {name: value for name, value in options.items() if value is not None}
        timings = Profile() if profile else None
        detector = salplug.create(recipe, profile=timings)
        try:
            if source != _BROWSER and not source.isdecimal() and os.path.isdir(source):  # noqa: PTH112
                if preview or options["live"] or events == STDOUT or not (out or events):
                    raise click.UsageError("a folder of videos takes -o FOLDER or --events FOLDER")
                batch = {"jobs": jobs, "scheduler": scheduler, "force": force, "profile": profile}
                _folder(Path(source), detector, out, events, _Job(view, options), batch)
            elif scheduler is not None or jobs:
                raise click.UsageError("--jobs and --scheduler are for a folder of videos")
            else:
                shown = preview or source == _BROWSER or not (out or events)
                address = (host, port) if shown else None
                _single(source, detector, recipe, out, events, view, address, options)
        except KeyboardInterrupt:  # how a live run ends
            _report(timings)
            raise
        _report(timings)


def _report(timings: Any) -> None:
    if timings is not None:
        click.echo(timings.table(), err=True)


@dataclass(frozen=True)
class _Job:
    """For one video of a folder: its events if the target is named so, otherwise its video."""

    view: str
    options: dict[str, Any]

    def __call__(self, detector: Detector, source: Path, target: Path) -> None:
        from salplug.runner import process_video

        out, events = (None, target) if target.suffix == ".jsonl" else (target, None)
        process_video(source, out, events=events, recipe=detector, view=self.view, **self.options)


def _folder(
    folder: Path,
    detector: Detector,
    out: Path | None,
    events: Path | None,
    job: _Job,
    batch: dict[str, Any],
) -> None:
    succeeded = [
        run_batch([folder], to, job, detector, reads=VIDEO_SUFFIXES, writes=suffix, **batch)
        for to, suffix in ((out, ".mp4"), (events, ".jsonl"))
        if to
    ]
    if not all(succeeded):
        raise click.exceptions.Exit(1)


def _single(
    source: str,
    detector: Detector,
    recipe: str,
    out: Path | None,
    events: Path | None,
    view: str,
    address: tuple[str, int] | None,
    options: dict[str, Any],
) -> None:
    from salplug.media.encoder import format_of
    from salplug.media.live import Newest, Pace
    from salplug.runner.saving import Run, protect_source, save

    if out is not None:
        try:
            format_of(out)
        except InputError as error:
            raise click.UsageError(str(error)) from None
    if events == STDOUT and sys.stdout is None:
        raise click.UsageError("standard output is closed, so --events needs a file")
    protect_source(source, out, events)
    only_watched = not (out or events)
    with ExitStack() as stack:
        slot = None
        if source == _BROWSER:
            slot = Newest("the browser's camera", options.get("timeout", _BROWSER_TIMEOUT))
        run = stack.enter_context(Run(slot or source, detector, **options))
        page = None
        if address:
            from salplug.preview import BrowserCamera, Preview

            wish = options.get("camera_size"), options.get("camera_rate")
            camera = BrowserCamera(slot, *wish) if slot else None
            page = stack.enter_context(Preview(run, *address, recipe=recipe, camera=camera))
            _announce(page.url, launch=only_watched)
        no_bar = run.live or (events == STDOUT and sys.stdout.isatty())
        advance = (
            None if no_bar else stack.enter_context(progress(run.feed.name, run.expected_frames))
        )
        pace = Pace() if only_watched and not run.live else None

        def watch(moment: Moment) -> None:
            if pace:
                time.sleep(pace.delay(moment.arrival.time))
            if page:
                page.show(moment)
            if moment.step is None:
                click.echo(f"salplug: {run.feed.name}: no picture; waiting for it", err=True)
            elif advance:
                advance()

        save(run, out, events=events, view=view, watch=watch)


def _announce(url: str, *, launch: bool) -> None:
    click.echo(f"salplug: preview at {url}", err=True)
    # Without a desktop, the default browser may be one that takes over the terminal.
    desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if launch and desktop and sys.stderr.isatty():
        click.launch(url)


@contextmanager
def _stopped_by_signals() -> Iterator[None]:
    """Make a request to end act as Ctrl-C does, and let the files close before heeding another."""
    heeded = -math.inf

    def stop(*_: object) -> None:
        nonlocal heeded
        if time.monotonic() - heeded > 3:
            heeded = time.monotonic()
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # not nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
