"""`salplug detect`: what stands out in pictures."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import salplug
from salplug.cli.batches import batch_options, run_batch
from salplug.cli.common import profile_option, recipe_option
from salplug.cli.outputs import is_picture_file
from salplug.cli.parameters import PATH
from salplug.files import protect

if TYPE_CHECKING:
    from salplug.detector import Detector


@dataclass(frozen=True)
class WriteView:
    """The job for one picture."""

    view: str

    def __call__(self, detector: Detector, source: Path, target: Path) -> None:
        result = detector.detect(salplug.imread(source, alpha=True))
        salplug.imwrite(target, salplug.render(result, self.view))


@click.command("detect")
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
@click.option(
    "-o",
    "--out",
    required=True,
    type=PATH,
    help="An image file for one picture; otherwise a folder that mirrors the input.",
)
@recipe_option
@click.option(
    "--as",
    "view",
    type=click.Choice(["map", "mask", "overlay", "cutout", "explain"]),
    default="map",
    show_default=True,
    help="What to write.",
)
@batch_options
@profile_option
def command(
    inputs: tuple[Path, ...], out: Path, recipe: str, view: str, profile: bool, **batch: Any
) -> None:
    """Find what stands out in pictures, or in folders of them.

    Run again on a folder, it does only what is new or stale.
    """
    from salplug.media.stills import IMAGE_SUFFIXES
    from salplug.profiling import Profile

    timings = Profile() if profile else None
    detector = salplug.create(recipe, profile=timings)
    job = WriteView(view)
    one_picture = len(inputs) == 1 and not inputs[0].is_dir()
    to_file = one_picture and is_picture_file(out)
    if to_file and batch["scheduler"] is not None:
        raise click.UsageError("with --scheduler, the output must be a folder")

    # Among the user's own pictures, only a batch's record tells which a.png may be replaced.
    to_other_folder = one_picture and out.resolve() != inputs[0].parent.resolve()
    succeeded = True
    if to_file or (to_other_folder and batch["scheduler"] is None):
        target = out if to_file else out / f"{inputs[0].stem}.png"
        protect(inputs, [target])
        job(detector, inputs[0], target)
    else:
        succeeded = run_batch(
            inputs,
            out,
            job,
            detector,
            reads=IMAGE_SUFFIXES,
            writes=".png",
            profile=profile,
            **batch,
        )
    if timings is not None:
        click.echo(timings.table(), err=True)
    if not succeeded:
        raise click.exceptions.Exit(1)
