"""`salplug eval`: how well recipes, or another tool's maps, match a data set."""

from __future__ import annotations

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

import salplug
from salplug.cli.common import progress
from salplug.cli.outputs import write_text
from salplug.cli.parameters import FILE_OR_STDOUT, PATH, LocalPath
from salplug.files import protect
from salplug.media.names import STDOUT

if TYPE_CHECKING:
    from salplug.evaluation.methods import Method

_FOLDER = LocalPath(exists=True, file_okay=False)
_log = logging.getLogger(__name__)


@click.command("eval")
@click.argument("dataset", type=_FOLDER)
@click.option(
    "--recipe",
    "recipes",
    multiple=True,
    help="A name or TOML file; repeatable.  [default: objects, or gaze for fixations]",
)
@click.option(
    "--maps", multiple=True, type=_FOLDER, help="Score the maps in this folder; repeatable."
)
@click.option(
    "--only",
    multiple=True,
    metavar="NAMES",
    help="Only these images or videos: names or patterns, with commas between.",
)
@click.option("--frame-by-frame", is_flag=True, help="On video, also detect each frame on its own.")
@click.option(
    "--sigma",
    type=click.FloatRange(0.1, 1000),
    metavar="PIXELS",
    help="The blur of fixations for CC, SIM and KL.  [default: 3% of the long side]",
)
@click.option(
    "--json",
    "json_file",
    type=FILE_OR_STDOUT,
    help="Write all scores to this file, or to standard output with -.",
)
@click.option(
    "--report",
    type=PATH,
    metavar="DIR",
    help="Write DIR/index.html, with curves and the best and worst cases.",
)
def command(
    dataset: Path,
    recipes: tuple[str, ...],
    maps: tuple[Path, ...],
    only: tuple[str, ...],
    frame_by_frame: bool,
    sigma: float | None,
    json_file: Path | None,
    report: Path | None,
) -> None:
    """Score recipes against masks or fixations.

    DATASET holds images/ with masks/ or fixations/, or videos NAME.mp4 with masks NAME/00000.png.
    """
    from salplug.evaluation.comparison import compare
    from salplug.evaluation.datasets import Videos, open_dataset
    from salplug.evaluation.report import html_page, text_table

    problems: list[str] = []

    def complain(problem: str) -> None:
        problems.append(problem)
        _log.warning("%s", problem)

    page = report if report is None or report.suffix == ".html" else report / "index.html"
    protect([Path(recipe) for recipe in recipes if Path(recipe).is_file()], [json_file, page])
    names = [name.strip() for text in only for name in text.split(",")]
    samples = open_dataset(dataset, complain, names)
    if frame_by_frame and not isinstance(samples, Videos):
        raise click.UsageError("--frame-by-frame needs a data set of videos")
    if not recipes and not maps:
        recipes = ("objects" if samples.has_masks else "gaze",)
    methods = _methods(recipes, maps, frame_by_frame)
    with progress(str(dataset), len(samples)) as advance:
        standings = compare(samples, methods, complain, sigma=sigma, advance=advance)

    if json_file != STDOUT:
        click.echo(text_table(standings))
    if json_file:
        scores = {name: standing.summary() for name, standing in standings.items()}
        write_text(json_file, json.dumps(scores, indent=2) + "\n")
    if page:
        write_text(page, html_page(f"salplug eval: {dataset.resolve().name}", standings, problems))
    if problems:
        raise click.exceptions.Exit(1)


def _methods(
    recipes: tuple[str, ...], maps: tuple[Path, ...], frame_by_frame: bool
) -> dict[str, Method]:
    from salplug.evaluation.methods import Detecting, Saved

    methods: dict[str, Method] = {}

    def add(method: Method, short: str, given: str) -> str:
        name = next(
            name for name in (short, given, f"{given} #{len(methods) + 1}") if name not in methods
        )
        methods[name] = method
        return name

    for recipe in dict.fromkeys(recipes):
        detector = salplug.create(recipe)
        name = add(Detecting(detector), detector.recipe.name, recipe)
        if frame_by_frame:
            methods[f"{name} (frame by frame)"] = Detecting(detector, frame_by_frame=True)
    for folder in dict.fromkeys(maps):
        add(Saved(folder), folder.resolve().name, str(folder))
    return methods
