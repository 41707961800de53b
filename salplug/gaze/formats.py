"""The layouts of eye-tracker exports, as data.

A format maps fields to the headers that may hold them, best first. Headers are compared by their
letters and digits alone, in any case. The fields are:

- `x`, `y`, `duration`, `start`, `id`: the fixation.
- `viewer`, `stimulus`, `recording`, `trial`: the viewing that it belongs to. Trials stand in for
  stimuli where the file names none.
- `kind`, `valid`: rows that are not `Fixation`, or not true, are no fixations.
- `on`: where it is false, the fixation missed the stimulus.
- `left`, `top`, `width`, `height`, `screen_width`, `screen_height`: where the stimulus was shown.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

# Milliseconds for each unit of a header; None where the header does not say.
Units = Mapping[str, float | None]


@dataclass(frozen=True, eq=False)
class Format:
    """One layout. Positions are pixels or, with `fractions`, 0..1 of the image or screen."""

    name: str
    columns: Mapping[str, tuple[str, ...]]
    durations: Units
    starts: Units = field(default_factory=dict)
    space: Literal["image", "screen"] = "image"
    fractions: bool = False
    upwards: bool = False  # y grows from the bottom
    samples: bool = False  # a row is one sample, so `start` is that row's own time
    from_onset: bool = False  # `start` counts from when the stimulus appeared
    identity: tuple[str, ...] = ("id", "duration", "start")  # equal on the rows of one fixation
    only_with: str | None = None  # a header that tells it from a format with the same positions
    caution: str | None = None

    def headers(self) -> dict[str, tuple[str, ...]]:
        headers = {**self.columns, "duration": tuple(self.durations), "start": tuple(self.starts)}
        return headers | {key: (*headers.get(key, ()), *more) for key, more in _ANYWHERE.items()}


_ANYWHERE = {
    "viewer": (
        *("subject", "subject id", "participant", "participant id", "participant name"),
        *("viewer", "viewer id", "observer", "observer id"),
    ),
    "stimulus": (
        *("stimulus", "stimulus name", "image", "image name", "image file", "image id"),
        *("picture", "media", "media name"),
    ),
}
_SCENE_CAMERA = "positions in a scene camera's frames fit one picture only if the head was still"

_TOBII_VIEWING = {
    "id": ("Eye movement type index",),
    "kind": ("Eye movement type",),
    "viewer": ("Participant name", "Recording name"),
    "recording": ("Recording name",),
    "stimulus": ("Presented Media name", "Presented Stimulus name"),
}
_TOBII = Format(
    "Tobii Pro Lab",
    {
        **_TOBII_VIEWING,
        "x": ("Fixation point X [MCS norm]",),
        "y": ("Fixation point Y [MCS norm]",),
    },
    durations={
        f"{name}{unit}": 1
        for name in ("Gaze event duration", "Eye movement event duration")
        for unit in (" [ms]", "")
    },
    starts={
        "Recording timestamp [ms]": 1,
        "Recording timestamp [µs]": 1e-3,
        "Recording timestamp [us]": 1e-3,
        "Recording timestamp": None,
    },
    fractions=True,
    samples=True,
    identity=("id", "duration"),
)


def _dacs(name: str) -> tuple[str, ...]:
    return f"{name} [DACS px]", f"{name} [px]", name


_TOBII_SCREEN = replace(
    _TOBII,
    columns={
        **_TOBII_VIEWING,
        "x": _dacs("Fixation point X"),
        "y": _dacs("Fixation point Y"),
        "left": _dacs("Presented Media position X"),
        "top": _dacs("Presented Media position Y"),
        "width": _dacs("Presented Media width"),
        "height": _dacs("Presented Media height"),
        "screen_width": _dacs("Recording resolution width"),
        "screen_height": _dacs("Recording resolution height"),
    },
    space="screen",
    fractions=False,
)

_CORE_SURFACE = Format(
    "Pupil Core",
    {"x": ("norm_pos_x",), "y": ("norm_pos_y",), "id": ("fixation_id", "id"), "on": ("on_surf",)},
    durations={"duration": 1},
    starts={"start_timestamp": 1e3},
    fractions=True,
    upwards=True,
    only_with="on_surf",
)

_NEON_VIEWING = {
    "id": ("fixation id",),
    "viewer": ("wearer name", "recording id"),
    "recording": ("recording id",),
}
_NEON_REFERENCE = Format(
    "Pupil Neon",
    {
        **_NEON_VIEWING,
        "x": ("fixation x [px]",),
        "y": ("fixation y [px]",),
        "on": ("fixation detected in reference image",),
    },
    durations={"duration [ms]": 1},
    starts={"start timestamp [ns]": 1e-6},
    only_with="fixation detected in reference image",
)
_NEON_SURFACE = replace(
    _NEON_REFERENCE,
    columns={
        **_NEON_VIEWING,
        "x": ("fixation x [normalized]",),
        "y": ("fixation y [normalized]",),
        "on": ("fixation detected on surface",),
    },
    fractions=True,
    only_with=None,
)

EYELINK = Format(
    "EyeLink",
    {
        "x": ("CURRENT_FIX_X",),
        "y": ("CURRENT_FIX_Y",),
        "id": ("CURRENT_FIX_INDEX",),
        "viewer": ("RECORDING_SESSION_LABEL",),
        "trial": ("TRIAL_INDEX", "TRIAL_LABEL"),
    },
    durations={"CURRENT_FIX_DURATION": 1},
    starts={"CURRENT_FIX_START": 1},
    space="screen",
    from_onset=True,
)

_GAZEPOINT = Format(
    "Gazepoint",
    {
        "x": ("FPOGX",),
        "y": ("FPOGY",),
        "id": ("FPOGID",),
        "valid": ("FPOGV",),
        "stimulus": ("MEDIA_NAME",),
        "trial": ("MEDIA_ID",),
    },
    durations={"FPOGD": 1e3},
    starts={"FPOGS": 1e3},
    space="screen",
    fractions=True,
    from_onset=True,
    identity=("id", "start"),  # the duration grows from one sample to the next
)

_PLAIN = Format(
    "table of x and y",
    {
        "x": ("x", "x px", "fixation x", "fix x"),
        "y": ("y", "y px", "fixation y", "fix y"),
        "id": ("index", "fixation index", "fixation id"),
        "trial": ("trial", "trial id", "trial index"),
    },
    durations={"duration_ms": 1, "duration_s": 1e3, "duration": None},
    starts={
        f"{name}_{unit}": scale
        for name in ("start", "onset", "time")
        for unit, scale in (("ms", 1), ("s", 1e3))
    },
    from_onset=True,
    identity=("id", "duration", "start", "x", "y"),
)

# The first whose positions the header has is the one.
FORMATS = (
    _TOBII,
    _TOBII_SCREEN,
    _CORE_SURFACE,
    # Pupil Core's raw samples have the same positions, but no duration.
    replace(_CORE_SURFACE, only_with="duration", caution=_SCENE_CAMERA),
    _NEON_SURFACE,
    _NEON_REFERENCE,
    replace(_NEON_REFERENCE, only_with=None, caution=_SCENE_CAMERA),
    EYELINK,
    _GAZEPOINT,
    _PLAIN,
)
