"""The built-in parts. They register, and are written, as any plugin's are."""

from __future__ import annotations

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from salplug import hookimpl
from salplug.builtin import edges, features
from salplug.builtin.fusions import bayes, cohesion, hull, odds
from salplug.builtin.priors import boundary, fixation, layout, learned, motion, regions

Parts = dict[str, Callable[..., Any]]


@hookimpl
def salplug_priors() -> Parts:
    return {
        "center": layout.center,
        "edge-layout": layout.edge_layout,
        "gaussian-fit": layout.gaussian_fit,
        "given": layout.given,
        "boundary": boundary.boundary,
        "center-contrast": boundary.center_contrast,
        "ranking": regions.ranking,
        "geodesic": regions.geodesic,
        "compactness": regions.compactness,
        "redness": regions.redness,
        "it": fixation.itti_koch,
        "gb": fixation.graph_based,
        "sig": fixation.signature,
        "learned-objects": learned.learned_objects,
        "learned-gaze": learned.learned_gaze,
        "motion": motion.motion,
    }


@hookimpl
def salplug_features() -> Parts:
    return {
        "luminance": features.luminance,
        "red-green": features.red_green,
        "blue-yellow": features.blue_yellow,
        "edge-density": features.edge_density,
        "motion": motion.motion,
    }


@hookimpl
def salplug_fusions() -> Parts:
    return {
        "none": bayes.none,
        "bayes": bayes.bayes,
        "odds": odds.odds,
        "hull-bayes": hull.hull_bayes,
        "region-bayes": cohesion.region_bayes,
    }


@hookimpl
def salplug_edge_detectors() -> Parts:
    return {"color-opponent": edges.color_opponent}


@hookimpl
def salplug_recipes() -> dict[str, dict[str, Any]]:
    files = sorted(Path(__file__).with_name("recipes").glob("*.toml"))
    return {file.stem: tomllib.loads(file.read_text("utf-8")) for file in files}
