"""Contract checks for plugin authors' tests. The built-in parts pass them too.

Each takes a part's function or installed name, and its options. It runs the part on noise, flat,
tiny and thin images and in a short video, and raises `AssertionError` with the cause.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np

from salplug.errors import PartError
from salplug.frame import Frame
from salplug.images import Picture
from salplug.recipe import Recipe, RecipeSource, resolve
from salplug.registry import installed
from salplug.result import compute, framed

PartSource = str | Callable[..., Any]


def check_prior(part: PartSource, **options: Any) -> None:
    """A prior gives `None` or a finite map in 0..1 of the frame's shape, the same every time."""
    _check({"priors": [{"name": part, **options}]}, lambda recipe, frame: [recipe.priors[0](frame)])


def check_feature(part: PartSource, **options: Any) -> None:
    """A feature gives `None` or a finite map of the frame's shape, the same every time."""
    table = {"priors": ["center"], "features": [{"name": part, **options}]}
    _check(table, lambda recipe, frame: [recipe.features[0](frame)])


def check_edge_detector(part: PartSource, **options: Any) -> None:
    """An edge detector gives `Edges` of the frame's shape, the same every time."""
    _check(
        {"priors": ["center"], "edges": {"name": part, **options}},
        lambda _, frame: list(frame.edges),
    )


def check_fusion(part: PartSource, **options: Any) -> None:
    """A fusion gives `Fused` with a map in 0..1, from an empty or a full prior too."""

    def run(recipe: Recipe, frame: Frame) -> list[Any]:
        centre = recipe.priors[0](frame)
        priors = centre, np.zeros_like(centre), np.ones_like(centre)
        return [recipe.fusion.fuse(frame, prior, recipe.features).map for prior in priors]

    _check({"priors": ["center"], "fusion": {"name": part, **options}}, run)


def check_recipe(recipe: RecipeSource) -> None:
    """All of a recipe's parts keep their contracts together."""
    _check(recipe, lambda whole, frame: [compute(Picture.of(frame.bgr), frame, whole).fused.map])


def _check(source: RecipeSource, run: Callable[[Recipe, Frame], list[Any]]) -> None:
    recipe = resolve(source, installed()).for_video()
    rounds = []
    for _ in range(2):
        outputs = {}
        for title, frame in _frames(recipe):
            before = frame.bgr.copy()
            try:
                outputs[title] = run(recipe, frame)
            except PartError as error:
                raise AssertionError(f"on {title}, {error}") from error
            np.testing.assert_array_equal(frame.bgr, before, f"on {title}, the input was changed")
        rounds.append(outputs)
    for title in rounds[0]:
        for first, second in zip(rounds[0][title], rounds[1][title], strict=True):
            if (first is None) != (second is None) or (
                first is not None and not np.allclose(first, second, atol=1e-5)
            ):
                raise AssertionError(f"on {title}, a second run gave another result")


def _frames(recipe: Recipe) -> Iterator[tuple[str, Frame]]:
    noise = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    texture = cv2.GaussianBlur(noise, (0, 0), 1.5)
    discs = [cv2.circle(texture.copy(), (60 + 4 * n, 55), 25, (30, 40, 220), -1) for n in range(3)]
    stills = {
        "a disc": discs[0],
        "a grey image": discs[0][..., 2],
        "noise": noise,
        "a black image": np.zeros_like(noise),
        "a flat image": np.full_like(noise, 200),
        "one pixel": noise[:1, :1],
        "a row": noise[:1],
        "a column": noise[:, :1],
    }
    for title, image in stills.items():
        yield title, framed(Picture.of(image), recipe, None)
    frame, state = None, dict[Any, Any]()
    for index, image in enumerate(discs):
        frame = framed(
            Picture.of(image), recipe, None, time=index / 25, previous=frame, state=state
        )
        yield f"frame {index} of a video", frame
