"""`salplug demo`"""

from __future__ import annotations

from pathlib import Path

import click

import salplug
from salplug.cli.common import progress, recipe_option
from salplug.cli.parameters import LocalPath

_SECONDS, _RATE = 6, 25


@click.command("demo")
@click.option(
    "-o",
    "--output",
    "folder",
    type=LocalPath(file_okay=False),
    default="salplug-demo",
    show_default=True,
    help="The folder to write in.",
)
@recipe_option
def command(folder: Path, recipe: str) -> None:
    """Make a short clip, and show attention moving over it."""
    from salplug.demo import clip
    from salplug.runner import process_video

    detector = salplug.create(recipe)
    source, video, events, figure = (
        folder / f"demo-{name}"
        for name in ("input.mp4", "attention.mp4", "events.jsonl", "explain.png")
    )
    with (
        progress("Making a clip", _SECONDS * _RATE) as advance,
        salplug.VideoWriter(source, rate=_RATE) as writer,
    ):
        for time, image, _ in clip(_SECONDS, _RATE):
            writer.write(image, time)
            advance()
    with progress("Streaming it", _SECONDS * _RATE) as advance:
        process_video(source, video, events=events, recipe=detector, watch=lambda _: advance())
    salplug.imwrite(figure, salplug.render(detector.detect(image), "explain"))
    click.echo(f"Play {video}\nRead {events}\nLook at {figure}", err=True)
