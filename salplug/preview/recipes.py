"""Switching a run's recipe from the page."""

from __future__ import annotations

import numpy as np

import salplug
from salplug.errors import RecipeError
from salplug.registry import installed
from salplug.runner import Run


class Recipes:
    """The installed recipes, and the one that the run began with. The page can name no file."""

    def __init__(self, run: Run, first: str) -> None:
        self._run = run
        self._first = first, run.detector
        self.current = first
        self.names = list(dict.fromkeys([*installed().names("recipe"), first]))

    def switch(self, name: object) -> None:
        if not isinstance(name, str) or name not in self.names:
            raise RecipeError(f"there is no recipe {name!r}")
        detector = self._first[1] if name == self._first[0] else salplug.create(name)
        # Try it here, so that loading a model cannot stall the run, nor a fault end it.
        trial = np.zeros((120, 160, 3), np.uint8)
        trial[40:80, 60:100] = 40, 80, 230
        detector.stream().push(trial, time=0.0)
        self._run.detector, self.current = detector, name
