"""`salplug convert`: from a fixation map or an eye-tracker export to outlined structures."""

from __future__ import annotations

import logging
import math
from collections import Counter
from pathlib import Path
from typing import Any

import click

import salplug
from salplug.cli.common import progress, recipe_option
from salplug.cli.outputs import is_picture_file, write_text
from salplug.cli.parameters import FILE_OR_STDOUT, PATH, pixel_size
from salplug.errors import InputError, PartError, one_line
from salplug.files import protect

_SAME_FILE = "\0"  # what --by-viewer is without a file of its own

_log = logging.getLogger(__name__)


def _placement(_: click.Context, __: click.Parameter, text: str | None) -> object:
    if text in (None, "center", "centre", "fit", "fill"):
        return "center" if text == "centre" else text
    try:
        box = tuple(map(float, str(text).split(",")))
    except ValueError:
        box = ()
    if len(box) != 4 or not math.isfinite(sum(box)) or min(box[2:]) <= 0:
        raise click.BadParameter("give center, fit, fill, or pixels as LEFT,TOP,WIDTH,HEIGHT")
    return box


@click.command("convert")
@click.argument("image", type=PATH)
@click.option(
    "--map", "maps", type=PATH, metavar="FILE", help="A grey image or .npy, or a folder of them."
)
@click.option(
    "--fixations",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="An eye-tracker export, or a folder of them; repeatable.",
)
@click.option("--model", metavar="NAME", help="Convert the map of this recipe or prior.")
@click.option("-o", "--out", type=PATH, help="An image file, or a folder.")
@click.option(
    "--as",
    "view",
    type=click.Choice(["map", "mask", "labels", "overlay"]),
    help="What to write.  [default: map]",
)
@click.option(
    "--table",
    type=FILE_OR_STDOUT,
    metavar="CSV",
    help="Write one row for each structure; - is standard output.",
)
@click.option(
    "--by-viewer",
    is_flag=False,
    flag_value=_SAME_FILE,
    metavar="[CSV]",
    help="Write one row for each structure and viewer: here, or else in --table.",
)
@click.option(
    "--outlines", type=FILE_OR_STDOUT, metavar="JSON", help="Write the outlines as COCO polygons."
)
@click.option("--regions", type=PATH, metavar="JSON", help="Measure these COCO outlines instead.")
@recipe_option
@click.option(
    "--single", is_flag=True, help="Fit one Gaussian, for one structure, as in the paper."
)
@click.option(
    "--sigma",
    type=click.FloatRange(min=0, min_open=True),
    metavar="PIXELS",
    help="The blur of fixations.  [default: 3% of the long side]",
)
@click.option("--screen", type=pixel_size, metavar="WxH", help="The screen's size in pixels.")
@click.option(
    "--placement",
    callback=_placement,
    metavar="WHERE",
    help="Where the image was on the screen: center, fit, fill or LEFT,TOP,WIDTH,HEIGHT.",
)
@click.option(
    "--stimulus",
    "stimuli",
    multiple=True,
    metavar="NAME",
    help="The image's name in the export; repeatable, or * for all.",
)
@click.option("--stimulus-column", metavar="HEADER", help="The column that names the stimulus.")
@click.option("--viewer-column", metavar="HEADER", help="The column that names the viewer.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The export's decimal mark.")
def command(
    image: Path,
    maps: Path | None,
    fixations: tuple[Path, ...],
    model: str | None,
    out: Path | None,
    view: str | None,
    table: Path | None,
    by_viewer: str | None,
    outlines: Path | None,
    regions: Path | None,
    recipe: str,
    single: bool,
    sigma: float | None,
    stimuli: tuple[str, ...],
    **reading: Any,
) -> None:
    """Outline the objects that were looked at, and count the looks.

    Give one of --map, --fixations and --model. IMAGE may be a folder of stimuli.
    """
    long_table = Path(by_viewer) if by_viewer and by_viewer != _SAME_FILE else None
    if by_viewer == _SAME_FILE:
        table, long_table = None, table
    for wrong, message in (
        (
            sum(map(bool, (maps, fixations, model))) != 1,
            "give one of --map, --fixations and --model",
        ),
        (not (out or table or long_table or outlines), "give -o, --table or --outlines"),
        (by_viewer and not long_table, "--by-viewer needs a file, or --table"),
        (
            not fixations and (by_viewer or stimuli or sigma or any(reading.values())),
            "the options about viewers, stimuli and the screen need --fixations",
        ),
        (
            view == "labels" and out and out.suffix.lower() in (".jpg", ".jpeg"),
            "JPEG would blur the labels; use .png",
        ),
        (regions and view not in (None, "overlay"), "--regions can be drawn only --as overlay"),
        (image.is_dir() and stimuli, "--stimulus names one image, so it does not go with a folder"),
        (
            image.is_dir() and maps and not maps.is_dir(),
            "a folder of images needs a folder of maps",
        ),
    ):
        if wrong:
            raise click.UsageError(message)

    from salplug.gaze.converter import Converter, fixation_model
    from salplug.gaze.maps import files_for

    if fixations or regions or table or outlines:  # a map alone need not wait for polars to load
        from salplug.gaze.findings import Findings
        from salplug.gaze.outlines import Regions
        from salplug.gaze.study import Study

    targets = _targets(image, out)
    converter = Converter(
        salplug.create(recipe),
        maps=files_for(maps, targets) if maps else {},
        model=fixation_model(model) if model else None,
        study=Study(*fixations, **reading) if fixations else None,
        stimuli=stimuli,
        regions=Regions(regions) if regions else None,
        only=not image.is_dir(),
        single=single,
        sigma=sigma,
    )
    exports = converter.study.files if converter.study else []
    inputs = [*targets, *converter.maps.values(), *exports, regions]
    protect(inputs, [*targets.values(), table, long_table, outlines])

    findings = None
    if table or long_table or outlines:
        findings = Findings(
            structures=bool(table), viewers=bool(long_table), outlines=bool(outlines)
        )
    failures = 0
    with progress(str(image), len(targets)) as advance:
        for source, target in targets.items():
            try:
                converted = converter.convert(source)
            except (InputError, PartError) as error:
                _log.error("%s", one_line(error))
                failures += 1
            else:
                if target:
                    salplug.imwrite(target, converted.picture(view or "map"))
                if findings:
                    findings.add(converted)
                _log.warning("%s", converted.summary())
            advance()
    if findings and failures < len(targets):
        if table:
            write_text(table, findings.structures_csv(), for_spreadsheets=True)
        if long_table:
            write_text(long_table, findings.viewers_csv(), for_spreadsheets=True)
        if outlines:
            write_text(outlines, findings.outlines.as_json())
    if failures:
        raise click.exceptions.Exit(1)


def _targets(image: Path, out: Path | None) -> dict[Path, Path | None]:
    """Each image, with the picture to write for it."""
    from salplug.gaze.names import files_in
    from salplug.media.stills import IMAGE_SUFFIXES

    sources = files_in(image, IMAGE_SUFFIXES) if image.is_dir() else [image]
    if not sources:
        raise InputError(f"{image} holds no image")
    if out is None:
        return dict.fromkeys(sources)
    if not image.is_dir() and is_picture_file(out):
        return {image: out}
    uses = Counter(source.stem.casefold() for source in sources)
    return {s: out / f"{s.stem if uses[s.stem.casefold()] == 1 else s.name}.png" for s in sources}
