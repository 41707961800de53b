"""EyeLink's `.asc` log, turned into the rows of a fixation report."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from salplug.errors import InputError
from salplug.media.stills import IMAGE_SUFFIXES

_EVENT = re.compile(r"\n(EFIX|MSG|START)[ \t]+(.*)")
# A message may give, after its time, how many milliseconds ago the thing itself happened.
_MESSAGE = re.compile(r"(\d+(?:\.\d+)?)\s+(?:(-?\d+)\s+)?(?:!V\s+)?(\S+)\s*(.*)")
_SUFFIX = "|".join(map(re.escape, sorted(IMAGE_SUFFIXES)))
_PICTURE = re.compile(rf"\S+\s+(.*(?:{_SUFFIX}))(?:\s|$)", re.IGNORECASE)
_ONSETS = ("SYNCTIME", "DISPLAY_ONSET", "STIM_ONSET", "START", "TRIALID")  # best first
_FIELDS = ("start", "duration", "x", "y", "trial", "stimulus", "screen_width", "screen_height")


def is_asc(text: str) -> bool:
    return re.search(r"^(EFIX[ \t]+[LR]|(MSG|START)[ \t]+\d)", text, re.MULTILINE) is not None


@dataclass
class _Trial:
    name: str | None = None
    times: dict[str, float] = field(default_factory=dict)
    pictures: dict[str, set[str]] = field(default_factory=dict)
    fixations: list[tuple[int, str, float, list[str]]] = field(default_factory=list)

    def rows(self, screen: tuple[str | None, ...]) -> Iterator[tuple[object, ...]]:
        if not self.fixations:
            return
        # Both eyes report the same fixations. Keep the one that was tracked more often.
        counts = Counter(eye for _, eye, _, values in self.fixations if values[1] != ".")
        kept = max({eye for _, eye, _, _ in self.fixations}, key=lambda eye: (counts[eye], eye))
        onset = next((self.times[n] for n in _ONSETS if n in self.times), self.fixations[0][2])
        named = (self.pictures.get(message, set()) for message in ("TRIAL_VAR", "IMGLOAD"))
        picture = next((min(names) for names in named if len(names) == 1), None)
        for line, eye, start, values in self.fixations:
            if eye == kept:
                yield line, str(start - onset), *values, self.name, picture, *screen


def read_asc(blocks: Iterable[str]) -> Iterator[pl.DataFrame]:
    """Yield one eye's fixations as text, with times from each trial's onset."""
    schema = {"line": pl.UInt32, **dict.fromkeys(_FIELDS, pl.String)}
    trial = _Trial()
    screen: tuple[str | None, ...] = (None, None)
    rows: list[tuple[object, ...]] = []
    for line, kind, rest in _events(blocks):
        try:
            if kind == "EFIX":
                eye, start, _end, duration, x, y, *_ = rest.split()
                trial.fixations.append((line, eye, float(start), [duration, x, y]))
            elif kind == "START":
                trial.times.setdefault(kind, float(rest.split()[0]))
            elif message := _MESSAGE.match(rest):
                time, delay, word, text = message.groups()
                if word == "TRIALID":
                    rows += trial.rows(screen)
                    trial = _Trial(text.strip())
                elif word == "DISPLAY_COORDS":
                    left, top, right, bottom = map(float, text.lstrip("= ").split()[:4])
                    screen = str(_span(left, right)), str(_span(top, bottom))
                elif word in ("TRIAL_VAR", "IMGLOAD") and (picture := _PICTURE.match(text)):
                    trial.pictures.setdefault(word, set()).add(picture[1])
                trial.times.setdefault(word.upper(), float(time) - int(delay or 0))
        except (ValueError, IndexError):
            raise InputError(f"line {line}: cannot read {f'{kind} {rest}'[:80]!r}") from None
        if len(rows) > 100_000:
            yield pl.DataFrame(rows, schema, orient="row")
            rows = []
    yield pl.DataFrame([*rows, *trial.rows(screen)], schema, orient="row")


def _events(blocks: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    line = 0
    for block in blocks:
        text, counted = "\n" + block, 0
        for event in _EVENT.finditer(text):
            line += text.count("\n", counted, event.start() + 1)
            counted = event.start() + 1
            yield line, event[1], event[2]
        line += text.count("\n", counted) - 1


def _span(first: float, last: float) -> float:
    """Scripts write a screen of 1920 pixels as 0 to 1919 or as 0 to 1920."""
    return last - first + (last - first) % 2
