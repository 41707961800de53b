"""Labelled figures: how a result came about, and a search with its feature weights."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from salplug.attention.focus import Focus
from salplug.drawing import INK, WHITE, colour_of, draw, write
from salplug.images import fitted, resize, stretch
from salplug.parts import Features
from salplug.result import Result

_PANEL, _GAP, _CAPTION, _COLUMNS = 320, 12, 30, 4
_CARD, _ROW = 250, 20


def explain(result: Result) -> np.ndarray:
    """The input, edges, priors, each feature with its weight, each pass, and the result."""
    frame, recipe, size = result.frame, result.recipe, fitted(result.picture.size, _PANEL)
    image, features = resize(result.picture.small, size), Features(frame, recipe.features)
    voters = recipe.priors if len(recipe.priors) > 1 else ()
    panels = [
        ("input", image),
        (f"edges: {recipe.edges.name}", frame.edges.strength),
        *((f"prior: {part.name} x {part.weight:g}", part(frame)) for part in voters),
        ("priors together" if voters else f"prior: {recipe.priors[0].name}", result.maps.prior),
        *(
            (f"{name}: weight {result.weights.get(name, 0):.2f}", stretch(features[name]))
            for name in features
        ),
        *((f"pass {n}", values) for n, values in enumerate(result.maps.fused.passes, 1)),
        *((f"gate: {part.name}", part(frame)) for part in recipe.gates),
        ("saliency", result.small),
        (f"result of {recipe.name}", draw(image, result)),
    ]
    shown = [(title, values) for title, values in panels if values is not None]
    width, height = max(size[0], _CARD) + _GAP, size[1] + _CAPTION + _GAP
    figure = _blank(width * _COLUMNS + _GAP, height * -(-len(shown) // _COLUMNS))
    for index, (title, values) in enumerate(shown):
        left, top = _GAP + width * (index % _COLUMNS), _CAPTION + height * (index // _COLUMNS)
        if values.ndim == 2:
            levels = cv2.convertScaleAbs(resize(values.astype(np.float32), size), alpha=255)
            values = cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)
        figure[top : top + size[1], left : left + size[0]] = values
        write(figure, title, left, top - _CAPTION / 2, 12, WHITE)
    return figure


def search_figure(image: np.ndarray, foci: Sequence[Focus]) -> np.ndarray:
    """The scan path, above a bar chart of each object's feature weights."""
    size = fitted((image.shape[1], image.shape[0]), int(np.clip(max(image.shape), 800, 1600)))
    columns = max(1, size[0] // _CARD)
    height = _ROW * (2 + max((len(focus.weights) for focus in foci), default=0))
    figure = _blank(max(size[0], _CARD), size[1] + height * -(-len(foci) // columns))
    figure[: size[1], : size[0]] = draw(resize(image, size), foci)
    for index, focus in enumerate(foci):
        left, top = _GAP + _CARD * (index % columns), size[1] + _ROW + height * (index // columns)
        write(figure, f"{focus.id}: score {focus.score:.2f}", left, top, 12, colour_of(focus.id))
        for row, (name, weight) in enumerate(focus.weights.items(), 1):
            y, end = top + _ROW * row, left + 100 + round(95 * weight)
            write(figure, name, left, y, 10, WHITE)
            cv2.rectangle(figure, (left + 100, y - 5), (end, y + 5), colour_of(focus.id), -1)
            write(figure, f"{weight:.2f}", end + 5, y, 10, WHITE)
    return figure


def _blank(width: int, height: int) -> np.ndarray:
    return np.full((height, width, 3), INK, np.uint8)
