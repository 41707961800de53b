"""The rate of `salplug detect` with one process and with two, and its memory as files grow.

python benchmarks/batch.py [--recipe R] [--files N]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cv2
import psutil
from skimage import data

import salplug


def write_photos(folder: Path, count: int, size: tuple[int, int]) -> Path:
    folder.mkdir()
    photos = data.astronaut(), data.chelsea(), data.coffee(), data.rocket()
    for number in range(count):
        path = folder / f"{number:05}.jpg"
        if number < len(photos):
            salplug.imwrite(path, cv2.resize(photos[number][..., ::-1], size))
        else:
            shutil.copy(folder / f"{number % len(photos):05}.jpg", path)
    return folder


def detect(folder: Path, recipe: str, jobs: int) -> tuple[float, float, float]:
    """The seconds of a fresh run, and the peak megabytes of the command and of any worker."""
    with tempfile.TemporaryDirectory() as out:
        options = ["-o", out, "--recipe", recipe, "--jobs", str(jobs)]
        started = time.perf_counter()
        command = psutil.Popen([sys.executable, "-m", "salplug", "detect", folder, *options])
        own = workers = 0
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess):
                own = max(own, command.memory_info().rss)
                workers = max([workers, *(child.memory_info().rss for child in command.children())])
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                command.wait(0.25)
        if command.returncode:
            sys.exit("salplug detect failed")
        return time.perf_counter() - started, own / 1e6, workers / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="objects")
    parser.add_argument("--files", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        photos = write_photos(Path(name, "photos"), options.files, (640, 480))
        one, two = (options.files / detect(photos, options.recipe, jobs)[0] for jobs in (1, 2))
        print(f"{options.files} photos of 640x480, {options.recipe}, start-up included:")
        print(f"  one process {one:.1f}/s, two {two:.1f}/s, ratio {two / one:.2f}")
        print("Peak memory on thumbnails with sig, two processes:")
        for count in options.files, 10 * options.files:
            _, own, worker = detect(write_photos(Path(name, str(count)), count, (96, 64)), "sig", 2)
            print(f"  {count:6} files: command {own:.0f} MB, each worker {worker:.0f} MB")


if __name__ == "__main__":
    main()
