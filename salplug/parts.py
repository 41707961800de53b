"""A part with its options bound. Calling it checks the result, and names the part if it fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from salplug.errors import PartError, one_line
from salplug.frame import Frame
from salplug.hookspecs import Edges, Fused
from salplug.profiling import Profile


@dataclass(frozen=True, eq=False)
class Part:
    kind: str
    name: str
    function: Callable[..., Any]
    options: Mapping[str, Any]
    weight: float = 1.0
    profile: Profile | None = None

    def __call__(self, frame: Frame) -> Any:
        """Run a prior, feature or edge detector, once a frame."""
        return frame.shared(self._checked)

    def fuse(self, frame: Frame, prior: np.ndarray, features: Sequence[Part]) -> Fused:
        return self._checked(frame, prior, Features(frame, features))

    def _checked(self, frame: Frame, *given: object) -> Any:
        label = f"{self.kind} {self.name!r}"
        try:
            with self.profile.timing(label) if self.profile else nullcontext():
                return self._conformed(self.function(frame, *given, **self.options), frame.shape)
        except PartError:
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, _Breach) else f"failed: {one_line(error)}"
            raise PartError(f"the {label} {reason}") from error

    def _conformed(self, value: Any, shape: tuple[int, int]) -> Any:
        if self.kind in ("prior", "feature"):
            return None if value is None else _map(value, shape, unit=self.kind == "prior")
        wanted = Fused if self.kind == "fusion" else Edges
        if not isinstance(value, wanted):
            raise _Breach(f"returned {type(value).__name__}, not salplug.{wanted.__name__}")
        if isinstance(value, Edges):
            return Edges(_map(value.strength, shape), _map(value.orientation, shape, unit=False))
        assert isinstance(value, Fused)
        weights = {name: float(weight) for name, weight in value.weights.items()}
        if not np.isfinite(sum(weights.values())):
            raise _Breach("returned NaN or infinity as a weight")
        return Fused(_map(value.map, shape), weights, value.passes)


class Features(Mapping[str, np.ndarray]):
    """Feature maps by name, computed when read. Those that abstain are left out."""

    def __init__(self, frame: Frame, parts: Sequence[Part]) -> None:
        self._frame, self._parts = frame, {part.name: part for part in parts}

    def __getitem__(self, name: str) -> np.ndarray:
        if (values := self._parts[name](self._frame)) is None:
            raise KeyError(name)
        return values

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._parts if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _Breach(Exception):
    """A result that breaks the contract."""


def _map(value: Any, shape: tuple[int, int], unit: bool = True) -> np.ndarray:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "buif":
        raise _Breach(f"returned {type(value).__name__}, not an array of real numbers")
    if value.shape != shape:
        raise _Breach(f"returned the shape {value.shape}, not the frame's {shape}")
    value = np.array(value, np.float32, order="C")  # a copy, in case the part reuses its buffer
    low, high = value.min(), value.max()
    if not np.isfinite([low, high]).all():
        raise _Breach("returned NaN or infinity")
    if unit and (low < 0 or high > 1):
        if low < -1e-3 or high > 1.001:
            raise _Breach(f"returned values from {low:g} to {high:g}, outside 0..1")
        value.clip(0, 1, value)
    return value
