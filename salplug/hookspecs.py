"""What a plugin may offer. Each hook returns a dict from names to parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import pluggy

if TYPE_CHECKING:
    import click
    import numpy as np

    from salplug.frame import Frame

hookimpl = pluggy.HookimplMarker("salplug")
_hookspec = pluggy.HookspecMarker("salplug")


class Edges(NamedTuple):
    """Edge strength in 0..1, and the angle of each edge's normal in radians, y pointing down."""

    strength: np.ndarray
    orientation: np.ndarray


class Fused(NamedTuple):
    """A map in 0..1, the importance of each feature, and the map after each pass."""

    map: np.ndarray
    weights: Mapping[str, float] = MappingProxyType({})
    passes: Sequence[np.ndarray] = ()


class Prior(Protocol):
    """Annotate an option with this, and the prior that a recipe names arrives ready to call."""

    def __call__(self, frame: Frame, /) -> np.ndarray | None: ...


class Hooks(Protocol):
    @_hookspec
    def salplug_priors(self) -> Mapping[str, Callable[..., np.ndarray | None]]:
        """`(frame, *, options)` to a map in 0..1, or to `None` to abstain."""

    @_hookspec
    def salplug_features(self) -> Mapping[str, Callable[..., np.ndarray | None]]:
        """`(frame, *, options)` to a map of any range, or to `None` to abstain."""

    @_hookspec
    def salplug_fusions(self) -> Mapping[str, Callable[..., Fused]]:
        """`(frame, prior, features, *, options)` to `Fused`."""

    @_hookspec
    def salplug_edge_detectors(self) -> Mapping[str, Callable[..., Edges]]:
        """`(frame, *, options)` to `Edges`."""

    @_hookspec
    def salplug_recipes(self) -> Mapping[str, Mapping[str, Any]]:
        """Recipes, in the form that `salplug.create` takes."""

    @_hookspec
    def salplug_commands(self) -> Mapping[str, click.Command]:
        """Subcommands of `salplug`."""


HOOKS = {
    "prior": "salplug_priors",
    "feature": "salplug_features",
    "fusion": "salplug_fusions",
    "edge detector": "salplug_edge_detectors",
    "recipe": "salplug_recipes",
    "command": "salplug_commands",
}
