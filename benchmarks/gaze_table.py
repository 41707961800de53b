"""Time `salplug convert` on exports of two million rows, against polars reading them alone.

python benchmarks/gaze_table.py [--rows N] [--recipe R]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAYOUTS = {"fixations.csv": ",", "tobii.tsv": "\t", "tobii-commas.tsv": "\t"}
READ = "import polars, sys; polars.read_csv(sys.argv[1], separator=sys.argv[2], decimal_comma={})"


def write_inputs(folder: Path, rows: int) -> None:
    """Simulated fixations: one to a row, and as Tobii's samples at 120 Hz with 40 columns."""
    import numpy as np
    import polars as pl
    from skimage import data

    import salplug

    salplug.imwrite(folder / "cat.png", data.chelsea()[..., ::-1])
    random = np.random.default_rng(0)
    row = np.arange(rows)
    viewer = pl.Series(row * 100 // rows).cast(pl.String)
    points = random.normal((0.55, 0.5), 0.15, (rows, 2))
    x, y = (points * (451, 300)).round(2).T
    duration = random.integers(80, 600, rows)
    plain = pl.DataFrame({"subject": viewer, "index": row, "x": x, "y": y, "duration_ms": duration})
    plain.write_csv(folder / "fixations.csv")
    plain.head(1000).write_csv(folder / "short.csv")

    event = row // 30
    fixating = pl.Series(row % 30 < 26)
    tobii = pl.DataFrame().select(
        **{
            "Recording timestamp": row * 8333,
            "Participant name": "Participant " + viewer,
            "Recording name": "Recording " + viewer,
            "Presented Media name": pl.lit("cat.png"),
            "Eye movement type": pl.when(fixating)
            .then(pl.lit("Fixation"))
            .otherwise(pl.lit("Saccade")),
            "Gaze event duration": pl.when(fixating).then(217).otherwise(33),
            "Eye movement type index": event,
            "Fixation point X (MCSnorm)": pl.when(fixating).then(points[event, 0].round(4)),
            "Fixation point Y (MCSnorm)": pl.when(fixating).then(points[event, 1].round(4)),
        },
        **{f"Sample {number}": random.normal(500, 200, rows).round(2) for number in range(31)},
    )
    tobii.write_csv(folder / "tobii.tsv", separator="\t")
    tobii.write_csv(folder / "tobii-commas.tsv", separator="\t", decimal_comma=True)


def measure(*arguments: object) -> tuple[float, float, float]:
    """The least wall and CPU seconds, and the most megabytes, of three runs of Python."""
    runs = []
    for _ in range(3):
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.PIPE)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(process.stderr.read().decode())
        runs.append(
            (time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
        )
    wall, cpu, memory = zip(*runs, strict=True)
    return min(wall), min(cpu), max(memory) / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--recipe", default="objects")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, since children would inherit this one's peak of memory.
        writer = multiprocessing.Process(target=write_inputs, args=(folder, options.rows))
        writer.start()
        writer.join()
        convert = ["-m", "salplug", "convert", folder / "cat.png", "--recipe", options.recipe]
        convert += ["-o", folder / "out.png", "--table", folder / "out.csv", "--fixations"]
        print("export             MB | convert: wall  CPU    MB | polars: wall  CPU    MB | ratio")
        for export, separator in {"short.csv": ",", **LAYOUTS}.items():
            ours = measure(*convert, folder / export)
            theirs = measure("-c", READ.format("commas" in export), folder / export, separator)
            size = (folder / export).stat().st_size / 1e6
            print(
                f"{export:16} {size:4.0f} | {ours[0]:13.2f} {ours[1]:4.2f} {ours[2]:5.0f} |"
                f" {theirs[0]:12.2f} {theirs[1]:4.2f} {theirs[2]:5.0f} | {ours[0] / theirs[0]:5.1f}"
            )


if __name__ == "__main__":
    main()
