"""The two commands. They import the library only when they run, so that --help stays quick."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import click

import salplug

T = TypeVar("T")

_KEPT_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
_FOUND_SUFFIXES = (*_KEPT_SUFFIXES, ".heic", ".heif", ".avif", ".gif")


def _aspect(text: str) -> float:
    width, _, height = text.lower().replace("x", ":").replace("/", ":").partition(":")
    with suppress(ValueError, ZeroDivisionError):
        if 0 < (aspect := float(width) / float(height or 1)) < math.inf:
            return aspect
    raise ValueError(f"{text} is not a shape such as 9:16 or 1.5")


_path = click.Path(readable=False, path_type=Path)
_aspect_option = click.option(
    "--aspect", type=_aspect, default="9:16", show_default=True, metavar="W:H", help="The shape."
)
_recipe_option = click.option(
    "--recipe", default="objects", show_default=True, help="A recipe's name, or a TOML file."
)


@click.command()
@click.argument("images", nargs=-1, required=True, type=_path)
@click.option("-o", "--out", required=True, type=_path, help="An image file, or else a folder.")
@_aspect_option
@_recipe_option
def crop(images: tuple[Path, ...], out: Path, aspect: float, recipe: str) -> None:
    """Crop pictures, or folders of them, to a shape, keeping what stands out."""
    from salplug_reframe.window import Window

    detector = salplug.create(recipe)
    targets = _targets(images, out)
    failed = False
    for source, target in _progress(targets.items(), "Cropping", len(targets)):
        try:
            image = salplug.imread(source, alpha=target.suffix.lower() in (".png", ".webp"))
            window = Window.of((image.shape[1], image.shape[0]), aspect)
            place = window.best_place(detector.detect(image).small)
            salplug.imwrite(target, window.cut(image, place))
        except salplug.InputError as error:
            click.echo(f"salplug: {error}", err=True)
            failed = True
    if failed:
        raise click.exceptions.Exit(1)


def _targets(images: tuple[Path, ...], out: Path) -> dict[Path, Path]:
    """Raises `InputError` before any work if an output would replace an input or another output."""
    if len(images) == 1 and not images[0].is_dir() and out.suffix and not out.is_dir():
        targets = {images[0]: out}
    else:
        targets = {
            path: out / (path.name if path.suffix.lower() in _KEPT_SUFFIXES else f"{path.name}.png")
            for given in images
            for path in (_pictures_in(given) if given.is_dir() else [given])
        }
    salplug.protect(targets, targets.values())
    return targets


def _pictures_in(folder: Path) -> list[Path]:
    found = sorted(p for p in folder.glob("[!.]*") if p.suffix.lower() in _FOUND_SUFFIXES)
    if not found:
        raise salplug.InputError(f"{folder} holds no picture")
    return found


@click.command()
@click.argument("video", type=_path)
@click.option("-o", "--out", required=True, type=_path, help="The new video, such as tall.mp4.")
@_aspect_option
@_recipe_option
def reframe(video: Path, out: Path, aspect: float, recipe: str) -> None:
    """Cut a video to a shape, with a calm camera that follows what stands out."""
    import cv2

    from salplug_reframe.camera import plan
    from salplug_reframe.window import Window

    if not video.is_file():
        raise click.UsageError("VIDEO must be an existing, ordinary file, since it is read twice")
    detector = salplug.create(recipe)
    with salplug.VideoReader(video) as reader, salplug.VideoWriter(out, like=reader) as writer:
        window = Window.of(reader.size, aspect, multiple=2)
        steps = _readable_part(salplug.stream(video, detector))
        places = plan(_progress(steps, "Planning", reader.frame_count), window)
        for frame, place in zip(_progress(reader, "Writing", len(places)), places, strict=True):
            image = frame.image
            if frame.size != window.size:
                image = cv2.resize(image, window.size)
            writer.write(window.cut(image, place), frame.time)


def _readable_part(steps: Iterator[T]) -> Iterator[T]:
    """The second pass meets the same damage, and reports it once the good frames are written."""
    with suppress(salplug.InputError):
        yield from steps


def _progress(items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    hidden = total == 1 or not sys.stderr.isatty()
    with click.progressbar(items, total, label, hidden=hidden, file=sys.stderr) as bar:
        yield from bar
