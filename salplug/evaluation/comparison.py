"""Running methods over a data set, and keeping their scores and their best and worst cases."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from salplug.errors import InputError, PartError, one_line
from salplug.evaluation.datasets import Complain, Sample
from salplug.evaluation.fixations import score_fixations
from salplug.evaluation.flicker import Flicker
from salplug.evaluation.methods import Method, Prediction
from salplug.evaluation.objects import score_objects
from salplug.evaluation.scores import Scores, Tally
from salplug.images import fitted, resize

_EXAMPLES = 4
_THUMBNAIL = 200


@dataclass(frozen=True)
class Example:
    """One case: the image, its truth and the map side by side, and the score that ranked it."""

    label: str
    measure: str
    score: float
    picture: np.ndarray


class Extremes:
    """The few cases with the highest score times `sign`, and at most one from each video."""

    def __init__(self, sign: int) -> None:
        self._sign = sign
        self._kept: dict[str, Example] = {}

    def offer(self, sample: Sample, levels: np.ndarray, scores: Scores) -> None:
        measure = "weighted_f" if sample.mask is not None else "nss"
        score = scores.values[measure]
        full = len(self._kept) == _EXAMPLES
        rival = sample.name if sample.name in self._kept or not full else self._ranked()[-1]
        if rival not in self._kept or self._sign * (score - self._kept[rival].score) > 0:
            self._kept.pop(rival, None)
            self._kept[sample.name] = Example(sample.label, measure, score, _strip(sample, levels))

    def examples(self) -> list[Example]:
        return [self._kept[name] for name in self._ranked()]

    def _ranked(self) -> list[str]:
        return sorted(self._kept, key=lambda name: -self._sign * self._kept[name].score)


@dataclass
class Standing:
    """All that is kept of one method. `videos` has a tally for each video by its name."""

    tally: Tally = field(default_factory=Tally)
    videos: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    seconds: list[float] = field(default_factory=list)
    best: Extremes = field(default_factory=lambda: Extremes(1))
    worst: Extremes = field(default_factory=lambda: Extremes(-1))

    def add(self, sample: Sample, prediction: Prediction, scores: Scores) -> None:
        self.tally.add(scores)
        if sample.index is not None:
            self.videos[sample.name].add(scores)
        if prediction.seconds is not None:
            self.seconds.append(prediction.seconds)
        if sample.mask is None or sample.mask.any():  # any map scores 0 on an empty mask
            self.best.offer(sample, prediction.levels, scores)
            self.worst.offer(sample, prediction.levels, scores)

    def summary(self) -> dict[str, float]:
        """The mean scores, with `count` and the median `seconds` for one image."""
        timing = {"seconds": statistics.median(self.seconds)} if self.seconds else {}
        return self.tally.mean().values | {"count": self.tally.count} | timing


def compare(
    samples: Iterable[Sample],
    methods: Mapping[str, Method],
    complain: Complain,
    *,
    sigma: float | None = None,
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Standing]:
    """Score each method. A sample for which one has no map is named, and counts for none."""
    standings = {name: Standing() for name in methods}
    flicker = None
    for sample in samples:
        if sample.index == 0:
            flicker = Flicker()
        if flicker:
            flicker.advance(sample.image)
        predictions = _predict(sample, methods, complain)
        if len(predictions) == len(methods) and not (sample.mask is None and sample.points is None):
            for name, prediction in predictions.items():
                scores = _score(sample, prediction.levels, sigma)
                if flicker and (change := flicker.change(name, prediction.levels)) is not None:
                    scores.values["flicker"] = change
                standings[name].add(sample, prediction, scores)
        advance()
    if not any(standing.tally.count for standing in standings.values()):
        raise InputError("nothing could be scored")
    return standings


def _predict(
    sample: Sample, methods: Mapping[str, Method], complain: Complain
) -> dict[str, Prediction]:
    predictions = {}
    for name, method in methods.items():
        try:
            predictions[name] = method.predict(sample)
        except PartError as error:
            complain(f"{sample.label}: {one_line(error)}")
        except (InputError, OSError) as error:
            complain(one_line(error))
    return predictions


def _score(sample: Sample, levels: np.ndarray, sigma: float | None) -> Scores:
    scores = Scores({}, {}) if sample.mask is None else score_objects(levels, sample.mask)
    if sample.points is None:
        return scores
    looks = score_fixations(levels, sample.points, elsewhere=sample.elsewhere, sigma=sigma)
    return Scores(scores.values | looks.values, scores.curves | looks.curves)


def _strip(sample: Sample, levels: np.ndarray) -> np.ndarray:
    size = fitted(levels.shape[::-1], _THUMBNAIL)
    truth = np.zeros(size[::-1], np.uint8)
    if sample.mask is not None:
        truth = resize(sample.mask * np.uint8(255), size)
    elif sample.points is not None:
        for x, y in (sample.points * size / levels.shape[::-1]).astype(int).tolist():
            cv2.circle(truth, (x, y), 1, 255, -1)
    greys = (cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR) for grey in (truth, resize(levels, size)))
    gap = (0, 0), (0, 4), (0, 0)
    panels = resize(sample.image, size), *greys
    return np.hstack([np.pad(panel, gap, constant_values=160) for panel in panels])
