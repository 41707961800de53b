"""`salplug search`"""

from __future__ import annotations

import json
from pathlib import Path

import click

import salplug
from salplug.cli.common import recipe_option
from salplug.cli.parameters import PATH
from salplug.files import protect


@click.command("search")
@click.argument("image", type=PATH)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    help="The most objects to find.",
)
@click.option(
    "-o",
    "--output",
    type=PATH,
    help="Draw the scan path and feature weights here.",
)
@recipe_option
def command(image: Path, count: int, output: Path | None, recipe: str) -> None:
    """List an image's objects in order of attention, as JSON."""
    from salplug.figures import search_figure

    protect([image], [output])
    detector, bgr = salplug.create(recipe), salplug.imread(image)
    foci = detector.search(bgr, count)
    if output:
        salplug.imwrite(output, search_figure(bgr, foci))
    click.echo("[" + ",\n ".join(json.dumps(focus.as_dict()) for focus in foci) + "]")
