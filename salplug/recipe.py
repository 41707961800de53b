"""Reads a recipe, checks it, and resolves its names to parts."""

from __future__ import annotations

import hashlib
import inspect
import json
import math
import numbers
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from salplug.errors import RecipeError, one_line
from salplug.parts import Part
from salplug.profiling import Profile
from salplug.registry import Registry, unknown

MAX_NESTING = 16
MAX_SIZE = 4096
MAX_FILE_BYTES = 1_000_000

DEFAULTS: dict[str, Any] = {
    "summary": "",
    "priors": [],
    "features": ["luminance", "red-green", "blue-yellow", "edge-density"],
    "fusion": "bayes",
    "gates": [],
    "edges": "color-opponent",
    "size": 160,
    "attention": {
        "winners": None,
        "objects": True,
        "closer": None,
        "grow": {"name": "bayes", "passes": 2, "smallest": 0.04, "largest": 0.4, "median": 0.05},
        "dwell": 0.5,
        "inhibition": 0.5,
    },
    "stream": {"priors": [], "features": [], "gates": [], "steadiness": 0.06, "refresh": 0.0},
}
RecipeSource = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Attention:
    winners: Part | None  # None: the recipe's own map
    objects: Part | bool  # the map whose connected parts are objects; True: the recipe's own
    closer: Part | None  # run on a window round a winner that lies on no object
    grow: Part
    dwell: float
    inhibition: float


@dataclass(frozen=True)
class Recipe:
    """A resolved recipe. `table` builds it again, and `packages` gives the versions it uses."""

    name: str
    table: dict[str, Any]
    packages: dict[str, str]
    priors: tuple[Part, ...]
    features: tuple[Part, ...]
    gates: tuple[Part, ...]
    fusion: Part
    edges: Part
    size: int
    attention: Attention
    stream_parts: dict[str, tuple[Part, ...]]
    steadiness: float
    refresh: float

    def for_video(self) -> Recipe:
        added: dict[str, Any] = {
            role: getattr(self, role) + parts for role, parts in self.stream_parts.items()
        }
        return replace(self, **added, stream_parts={})

    @property
    def fingerprint(self) -> str:
        """Changes when the recipe or the version of any of its parts does."""
        text = json.dumps([self.table, self.packages], sort_keys=True, default=repr)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def resolve(source: RecipeSource, registry: Registry, profile: Profile | None = None) -> Recipe:
    resolver = _Resolver(registry, profile)
    if isinstance(source, Mapping):
        return resolver.recipe("custom", source)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a recipe is a name, a TOML file or a dict, not {type(source).__name__}")
    path = Path(source)
    is_file = source not in registry.names("recipe") and (path.suffix or os.path.isfile(path))  # noqa: PTH113
    table = None if is_file else resolver.find("recipe", str(source))
    try:
        return resolver.recipe(
            path.stem if is_file else str(source), _read(path) if table is None else table
        )
    except RecipeError as error:
        raise RecipeError(f"recipe {source}: {error}") from None


def options_of(kind: str, function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return a part's parameters, apart from those that the engine fills."""
    parameters = list(inspect.signature(function).parameters.values())
    return {
        p.name: p for p in parameters[3 if kind == "fusion" else 1 :] if p.kind != p.VAR_POSITIONAL
    }


def seconds(value: object, what: str) -> float:
    return _number(value, f"{what} (in seconds)", 0, math.inf)


def _read(path: Path) -> dict[str, Any]:
    from charset_normalizer import from_bytes

    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise RecipeError(f"a recipe file may hold at most {MAX_FILE_BYTES:,} bytes")
        return tomllib.loads(str(from_bytes(path.read_bytes()).best()).removeprefix("\ufeff"))
    except OSError as error:
        raise RecipeError(error.strerror or one_line(error)) from None
    except tomllib.TOMLDecodeError as error:
        raise RecipeError(f"not valid TOML: {error}") from None
    except RecursionError:
        raise RecipeError(f"parts may be nested at most {MAX_NESTING} deep") from None


class _Resolver:
    def __init__(self, registry: Registry, profile: Profile | None) -> None:
        self.registry, self.profile = registry, profile
        self.packages: dict[str, str] = {}

    def find(self, kind: str, name: str) -> Any:
        entry = self.registry.find(kind, name)
        self.packages[entry.package] = entry.version
        return entry.value

    def recipe(self, name: str, given: Mapping[str, Any]) -> Recipe:
        table = _completed(given, DEFAULTS, "recipe key")
        attention, stream = (
            _completed(table[key], DEFAULTS[key], f"[{key}] key") for key in ("attention", "stream")
        )
        still, video = (
            {role: self.parts(role, level[role]) for role in ("priors", "features", "gates")}
            for level in (table, stream)
        )
        if not any(prior.weight for prior in still["priors"]):
            raise RecipeError("a recipe needs at least one prior, with a weight above 0")
        names = [feature.name for feature in still["features"] + video["features"]]
        if len(set(names)) < len(names):
            raise RecipeError(f"the feature {max(names, key=names.count)!r} is listed twice")
        winners, objects, closer = (attention[key] for key in ("winners", "objects", "closer"))
        return Recipe(
            name=name,
            table={**table, "attention": attention, "stream": stream},
            packages=self.packages,
            priors=still["priors"],
            features=still["features"],
            gates=still["gates"],
            fusion=self.part("fusion", table["fusion"]),
            edges=self.part("edge detector", table["edges"]),
            size=int(_number(table["size"], "size", 16, MAX_SIZE)),
            attention=Attention(
                winners=None if winners is None else self.part("prior", winners),
                objects=objects if isinstance(objects, bool) else self.part("prior", objects),
                closer=None if closer is None else self.part("prior", closer),
                grow=self.part("fusion", attention["grow"]),
                dwell=seconds(attention["dwell"], "dwell"),
                inhibition=seconds(attention["inhibition"], "inhibition"),
            ),
            stream_parts=video,
            steadiness=seconds(stream["steadiness"], "steadiness"),
            refresh=seconds(stream["refresh"], "refresh"),
        )

    def parts(self, role: str, specs: Any) -> tuple[Part, ...]:
        specs = specs if isinstance(specs, list | tuple) else [specs]
        kind = "feature" if role == "features" else "prior"
        return tuple(self.part(kind, spec, weighted=role == "priors") for spec in specs)

    def part(self, kind: str, spec: Any, depth: int = 0, weighted: bool = False) -> Part:
        if depth >= MAX_NESTING:
            raise RecipeError(
                f"parts may be nested at most {MAX_NESTING} deep: does one refer to itself?"
            )
        options = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
        target = options.pop("name", None)
        if isinstance(target, str):
            name, function = target, self.find(kind, target)
        elif callable(target):
            name, function = getattr(target, "__name__", type(target).__name__), target
        else:
            raise RecipeError(f"each {kind} must be a name, a function, or a table with a name")
        label = f"{kind} {name!r}"
        weight = (
            _number(options.pop("weight", 1), f"the weight of the {label}", 0, math.inf)
            if weighted
            else 1
        )

        accepted = options_of(kind, function)
        if not any(p.kind == p.VAR_KEYWORD for p in accepted.values()):
            for key in sorted(options.keys() - accepted.keys(), key=str):
                raise RecipeError(
                    f"{label}: {unknown('option', key, [*accepted, *['weight'] * weighted])}"
                )
        for key, parameter in accepted.items():
            value = options.get(key, parameter.default)
            if value is parameter.empty:
                if parameter.kind != parameter.VAR_KEYWORD:
                    raise RecipeError(f"the {label} needs the option {key!r}")
            elif value is not None and re.search(r"\bPrior\b", str(parameter.annotation)):
                options[key] = self.part("prior", value, depth + 1)
            elif key in options:
                _check_type(value, parameter, f"the option {key!r} of the {label}")
        return Part(kind, name, function, options, weight, self.profile)


def _completed(given: Any, defaults: Mapping[str, Any], what: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise RecipeError(f"expected a table of {what}s, not {given!r}")
    for key in given:
        if key not in defaults:
            raise RecipeError(unknown(what, key, defaults))
    return {**defaults, **given}


def _number(value: object, what: str, low: float, high: float) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not low <= float(value) <= high
        or math.isinf(value)
    ):
        limits = f"of at least {low}" if math.isinf(high) else f"from {low} to {high}"
        raise RecipeError(f"{what} must be a number {limits}, not {value!r}")
    return float(value)


_TYPES: dict[str, tuple[type, str]] = {
    "bool": (bool, "true or false"),
    "int": (numbers.Integral, "a whole number"),
    "float": (numbers.Real, "a number"),
    "str": (str, "text"),
}


def _check_type(value: object, parameter: inspect.Parameter, what: str) -> None:
    declared = str(getattr(parameter.annotation, "__name__", parameter.annotation))
    if parameter.annotation is parameter.empty:  # a default of 1 does not rule out 1.5
        declared = type(parameter.default).__name__.replace("int", "float")
    if declared in _TYPES and not isinstance(value, _TYPES[declared][0]):
        raise RecipeError(f"{what} must be {_TYPES[declared][1]}, not {value!r}")
