"""Finds the installed plugins and asks each, once, for its parts."""

from __future__ import annotations

import difflib
import logging
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from typing import Any, NamedTuple

import pluggy

from salplug.errors import RecipeError, one_line
from salplug.hookspecs import HOOKS, Hooks


class Entry(NamedTuple):
    """A part and the package that it comes from."""

    kind: str
    name: str
    value: Any
    package: str
    version: str


class Registry:
    """Every part by kind and name, and the reason for each plugin that failed to load."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.failures: dict[str, str] = {}

    def add(self, plugin: object, package: str, version: str = "") -> None:
        """Take all of a plugin's parts or, if it raises or breaks a hook's contract, none."""
        # A manager of its own, so that one plugin's fault cannot touch another.
        manager = pluggy.PluginManager("salplug")
        manager.add_hookspecs(Hooks)
        manager.register(plugin, package)
        found = []
        for caller in manager.get_hookcallers(plugin) or []:
            if not caller.has_spec():
                raise RecipeError(unknown("hook", caller.name, HOOKS.values()))
        for kind, hook in HOOKS.items():
            for parts in getattr(manager.hook, hook)():
                if not isinstance(parts, Mapping):
                    raise RecipeError(f"{hook} must return a dict, not {type(parts).__name__}")
                for name, value in parts.items():
                    usable = isinstance(value, Mapping) if kind == "recipe" else callable(value)
                    if not usable or not isinstance(name, str):
                        raise RecipeError(f"{name!r} from {hook} is not a named {kind}")
                    found.append(Entry(kind, name, value, package, version))
        self.entries += found

    def names(self, kind: str) -> list[str]:
        return sorted({entry.name for entry in self.entries if entry.kind == kind})

    def find(self, kind: str, name: str, also: Iterable[str] = ()) -> Entry:
        """Return the one part of that name. `also` holds further names to suggest."""
        claims = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if not claims:
            raise RecipeError(unknown(kind, name, [*self.names(kind), *also]))
        if len(claims) > 1:
            packages = " and ".join(sorted(entry.package for entry in claims))
            raise RecipeError(f"the {kind} {name!r} is claimed by {packages}: uninstall one")
        return claims[0]


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """Say that a name does not exist, and which valid one is nearest."""
    valid = sorted(valid)
    if nearest := difflib.get_close_matches(str(name).lower(), valid, 1, 0.5):
        return f"unknown {what} {name!r}: did you mean {nearest[0]!r}?"
    return f"unknown {what} {name!r}: " + (
        f"choose from {', '.join(valid)}" if valid else "it has none"
    )


@cache
def installed() -> Registry:
    registry = Registry()
    for part in _loaded(built_in=True), extensions():
        registry.entries += part.entries
        registry.failures |= part.failures
    return registry


@cache
def extensions() -> Registry:
    """Other packages' parts alone. Listing their commands then need not load OpenCV."""
    return _loaded(built_in=False)


def _loaded(*, built_in: bool) -> Registry:
    registry = Registry()
    for point in _entry_points():
        if (point.module == "salplug.builtin") != built_in:
            continue
        assert point.dist is not None
        about = point.dist.metadata
        try:
            registry.add(point.load(), about["Name"], about["Version"])
        except (Exception, SystemExit) as error:
            reason = registry.failures[about["Name"]] = one_line(error)
            logging.getLogger("salplug").warning(
                "plugin %s did not load: %s", about["Name"], reason
            )
    return registry


@cache
def _entry_points() -> metadata.EntryPoints:
    return metadata.entry_points(group="salplug")
