"""Each command from start to exit, beside a program that only reads and writes the same file."""

from __future__ import annotations

import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from stills import SIZES, photos

SALPLUG = shutil.which("salplug", path=sysconfig.get_path("scripts"))
COPY = "import cv2; cv2.imwrite('out.png', cv2.imread('in.jpg')[..., 0] // 128)"
COMMANDS = [
    "detect in.jpg -o out.png",
    "detect in.jpg -o out.png --recipe classic",
    "detect in.jpg -o out.jpg --as overlay",
    "detect in.jpg -o out.png --as cutout",
    "search in.jpg",
    "convert in.jpg --fixations in.csv -o out.png --table out.csv",
]


def seconds(commands: list[list[str]], folder: str, repeats: int) -> list[float]:
    """The median wall time of each. They take turns, so that a slow spell hits all alike."""

    def once(command: list[str]) -> float:
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - started

    rounds = [list(map(once, commands)) for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    python, columns = [sys.executable, "-c"], []
    with tempfile.TemporaryDirectory() as folder:
        starts = {
            "import cv2": [*python, "import cv2"],
            "import salplug": [*python, "import salplug"],
            "salplug --help": [SALPLUG, "--help"],
            "salplug plugins": [SALPLUG, "plugins"],
        }
        print("| Start-up | Seconds |\n|---|--:|")
        for name, spent in zip(starts, seconds(list(starts.values()), folder, 9), strict=True):
            print(f"| `{name}` | {spent:.2f} |")
        for size in SIZES:
            cv2.imwrite(str(Path(folder, "in.jpg")), photos(size)[0])
            points = np.random.default_rng(0).normal(0.5, 0.1, (100, 2)) * size
            np.savetxt(Path(folder, "in.csv"), points, "%.1f", ",", header="x,y", comments="")
            commands = [[*python, COPY], *([SALPLUG, *line.split()] for line in COMMANDS)]
            columns.append(seconds(commands, folder, 3))
    print("\n| Seconds |", *(f"{width}x{height} |" for width, height in SIZES))
    print("|---" + "|--:" * len(SIZES) + "|")
    for row, name in enumerate(["OpenCV reads and writes", *(f"`{c}`" for c in COMMANDS)]):
        print(f"| {name} |", " | ".join(f"{column[row]:.2f}" for column in columns), "|")


if __name__ == "__main__":
    main()
