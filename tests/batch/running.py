"""Photos, a plugin and the real command, for the tests of batches."""

import os
import subprocess
import sys
import time

import cv2
import numpy as np

import salplug

PLUGIN = """
import os, time
import salplug

def slow(frame):
    if frame.shape[0] > frame.shape[1]:
        os._exit(1)
    time.sleep(0.05)
    return salplug.stretch(frame.bgr[..., 2])

@salplug.hookimpl
def salplug_priors():
    return {"slow": slow}

@salplug.hookimpl
def salplug_recipes():
    return {"slow": {"priors": ["slow"], "fusion": "none"}}
"""


def photo(path, seed=0, size=(96, 64)):
    random = np.random.default_rng(seed)
    image = np.full((*size[::-1], 3), 90, np.uint8)
    cv2.circle(image, random.integers(20, 44, 2).tolist(), 12, (20, 40, 230), -1)
    salplug.imwrite(path, image)
    return path


def photos(folder, count):
    for number in range(count):
        photo(folder / f"part{number % 2}" / f"{number}.jpg", number)
    return folder


def contents(folder):
    """Every file in an output folder but the batch's record, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".sqlite")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def with_plugin(folder, version="1.0"):
    """An environment in which the recipe `slow` is installed. It crashes on upright pictures."""
    info = folder / f"slow_plugin-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: slow-plugin\nVersion: {version}\n"
    )
    (info / "entry_points.txt").write_text("[salplug]\nslow = slow_plugin\n")
    (folder / "slow_plugin.py").write_text(PLUGIN)
    return os.environ | {"PYTHONPATH": str(folder)}


def start(*arguments, **options):
    command = [sys.executable, "-m", "salplug", "detect", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def finish(process, status=0):
    """Standard error's lines. Reading them to the end also waits for every worker."""
    try:
        errors = process.communicate(timeout=120)[1]
    finally:
        process.kill()
    assert process.returncode == status, errors
    assert "Traceback" not in errors, errors
    return errors.splitlines()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def wait_for_outputs(folder, count):
    wait_until(lambda: len(list(folder.glob("part*/*.png"))) >= count)
