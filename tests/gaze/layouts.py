"""One small study, written out in each vendor's layout."""

from itertools import groupby
from typing import NamedTuple

SIZE = 400, 300
SCREEN = 1920, 1080
LEFT, TOP = 760, 390  # centred


class Look(NamedTuple):
    viewer: str
    x: float
    y: float
    start: int
    duration: int


LOOKS = [
    Look("Ana", 100.5, 80.5, 0, 200),
    Look("Ana", 105.25, 70.5, 240, 1250),
    Look("Ana", 300.5, 220.5, 1530, 310),
    Look("Ana", -40.5, 100.5, 1900, 150),
    Look("Jörg", 200.5, 20.5, 0, 180),
    Look("Jörg", 95.5, 85.5, 220, 400),
    Look("Jörg", 310.5, 215.5, 660, 260),
    Look("Jörg", 295.5, 225.5, 950, 330),
    Look("Zoë", 500.5, 400.5, 0, 220),
]


def table(header, rows, separator=","):
    lines = [header, *([_cell(value) for value in row] for row in rows)]
    return "".join(separator.join(line) + "\n" for line in lines)


def _cell(value):
    return f"{value:.7f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)


def _each_viewer(write, name="{}.csv"):
    viewers = groupby(LOOKS, lambda look: look.viewer)
    return {name.format(viewer): write(list(looks)) for viewer, looks in viewers}


def plain():
    rows = [(k.viewer, i, k.x, k.y, k.duration, k.start) for i, k in enumerate(LOOKS)]
    return {"plain.csv": table(["subject", "index", "x", "y", "duration_ms", "start_ms"], rows)}


def _tobii(columns, position, clock="Recording timestamp", ticks=1000):
    header = [clock, "Participant name", "Recording name", "Presented Media name"]
    header += ["Eye movement type", "Gaze event duration", "Eye movement type index", *columns]
    rows = []
    for viewer, looks in groupby(LOOKS, lambda look: look.viewer):
        who = viewer, f"Recording of {viewer}"
        rows.append((0, *who, "", "EyesNotFound", 9, 1, *[""] * len(columns)))
        for index, look in enumerate(looks, 1):
            for time in range(look.start, look.start + look.duration, 100):
                event = "Fixation", look.duration, index, *position(look)
                rows.append(((5000 + time) * ticks, *who, "scene.png", *event))
            time = (5000 + look.start + look.duration) * ticks
            rows.append((time, *who, "scene.png", "Saccade", 30, index, *[""] * len(columns)))
    return {"tobii.tsv": table(header, rows, "\t")}


def tobii_media():
    columns = ["Fixation point X (MCSnorm)", "Fixation point Y (MCSnorm)"]
    return _tobii(columns, lambda look: (look.x / SIZE[0], look.y / SIZE[1]))


def tobii_screen():
    columns = ["Fixation point X [DACS px]", "Fixation point Y [DACS px]"]
    return _tobii(columns, lambda k: (k.x + LEFT, k.y + TOP), "Recording timestamp [μs]")


def tobii_placed():
    """Shown at twice its size, with the place in the file and a clock in milliseconds."""
    columns = ["Fixation point X", "Fixation point Y"]
    columns += [f"Presented Media position {axis} (DACSpx)" for axis in "XY"]
    columns += ["Presented Media width", "Presented Media height"]
    return _tobii(columns, lambda k: (2 * k.x + 560, 2 * k.y + 240, 560, 240, 800, 600), ticks=1)


def _on_image(look):
    return 0 <= look.x < SIZE[0] and 0 <= look.y < SIZE[1]


def _core(look):
    return 7311.5 + look.start / 1000, look.duration, look.x / SIZE[0], 1 - look.y / SIZE[1]


def core_scene():
    header = ["id", "start_timestamp", "duration", "norm_pos_x", "norm_pos_y", "confidence"]
    return _each_viewer(lambda ks: table(header, [(i, *_core(k), 0.9) for i, k in enumerate(ks)]))


def core_surface():
    header = ["world_index", "fixation_id", "start_timestamp", "duration"]
    header += ["norm_pos_x", "norm_pos_y", "on_surf"]

    def write(looks):
        rows = [(f, i, *_core(k), _on_image(k)) for i, k in enumerate(looks) for f in range(3)]
        return table(header, rows)

    return _each_viewer(write)


def _neon(unit, flag, scale):
    header = ["section id", "recording id", "fixation id", "start timestamp [ns]", "duration [ms]"]
    header += [flag, f"fixation x [{unit}]", f"fixation y [{unit}]"]
    rows = []
    for index, k in enumerate(LOOKS):
        where = ("true", k.x / scale[0], k.y / scale[1]) if _on_image(k) else ("false", "", "")
        rows.append(("s", k.viewer, index, 17 * 10**17 + k.start * 10**6, k.duration, *where))
    return {"fixations.csv": table(header, rows)}


def neon_reference():
    return _neon("px", "fixation detected in reference image", (1, 1))


def neon_surface():
    return _neon("normalized", "fixation detected on surface", SIZE)


def eyelink_report():
    header = ["RECORDING_SESSION_LABEL", "TRIAL_INDEX", "shown"]
    header += [f"CURRENT_FIX_{name}" for name in ("X", "Y", "DURATION", "START")]
    rows = [(k.viewer, 1, "scene.png", k.x + LEFT, k.y + TOP, k.duration, k.start) for k in LOOKS]
    rows.append(("Ana", 2, "other.png", ".", ".", 100, 0))
    return {"report.txt": table(header, rows, "\t")}


def eyelink_asc():
    def write(looks):
        lines = ["** CONVERTED FROM a.edf", "MSG\t10 DISPLAY_COORDS 0 0 1919 1079"]
        lines += ["MSG\t900 TRIALID 1", "START\t950 \tLEFT\tRIGHT\tEVENTS", "MSG\t1004 4 SYNCTIME"]
        for k in looks:
            start, x, y = 1000 + k.start, k.x + LEFT, k.y + TOP
            lines.append(f"{start}\t  {x}\t  {y}\t 1100.0\t...")
            for eye, shift in ("L", 9), ("R", 0):
                times = f"{start}\t{start + k.duration}\t{k.duration}"
                lines.append(f"EFIX {eye}   {times}\t  {x + shift}\t  {y}\t   1100")
        lines += ["MSG\t5000 !V TRIAL_VAR picture stimuli\\scene.png", "MSG\t6000 TRIALID 2"]
        lines += ["MSG\t6001 !V IMGLOAD FILL other.png", "EFIX R   6100\t6200\t102\t900\t500\t1100"]
        return "\n".join(lines) + "\n"

    return _each_viewer(write, "{}.asc")


def gazepoint():
    header = ["MEDIA_ID", "MEDIA_NAME", "FPOGX", "FPOGY", "FPOGS", "FPOGD", "FPOGID", "FPOGV", ""]

    def write(looks):
        rows = [(0, "scene", 0.5, 0.5, 0, 0, 0, 0, "")]
        for i, k in enumerate(looks, 1):
            where = (k.x + LEFT) / SCREEN[0], (k.y + TOP) / SCREEN[1], k.start / 1000
            rows += [(0, "scene", *where, k.duration / part, i, 1, "") for part in (2000, 1000)]
        return table(header, rows)

    return _each_viewer(write)


CENTRED = {"screen": SCREEN, "placement": "center"}
# Each layout, with what it needs to be told about the screen.
LAYOUTS = {
    plain: {},
    tobii_media: {},
    tobii_screen: CENTRED,
    tobii_placed: {},
    core_scene: {},
    core_surface: {},
    neon_reference: {},
    neon_surface: {},
    eyelink_report: CENTRED,
    eyelink_asc: {"placement": "center"},
    gazepoint: CENTRED,
}


def save(layout, folder, change=lambda text: text, encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in layout().items():
        (folder / name).write_bytes(change(text).encode(encoding))
    return folder
