"""Every recipe through Python on one core, as a multiple of FineGrained's speed in the same run."""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import skimage.data

import salplug
from salplug import builtin

SIZES = [(320, 240), (640, 480), (1920, 1080), (3840, 2160), (8000, 6000)]


def photos(size: tuple[int, int]) -> list[np.ndarray]:
    """Photos with a camera's grain, which no recipe was tuned to."""
    names = ["coffee"] if size[0] > 4000 else ["coffee", "astronaut", "chelsea", "rocket"]
    grain = np.random.default_rng(0).integers(0, 8, (*size[::-1], 3), np.uint8)
    return [cv2.add(cv2.resize(getattr(skimage.data, n)()[..., ::-1], size), grain) for n in names]


def seconds(job: Callable[[np.ndarray], object], images: list[np.ndarray]) -> float:
    started = time.perf_counter()
    for image in images:
        job(image)
    return (time.perf_counter() - started) / len(images)


def pusher(detector: salplug.Detector) -> Callable[[np.ndarray], object]:
    """Four frames of each photo at 30 a second, timed as one. Each photo starts with a cut."""
    stream = detector.stream()
    return lambda image: [stream.push(image).focus for _ in range(4)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=list(builtin.salplug_recipes()))
    recipes = parser.parse_args().recipes
    cv2.setNumThreads(1)
    first = salplug.create("objects" if "objects" in recipes else recipes[0])
    peer = cv2.saliency.StaticSaliencyFineGrained.create()
    jobs = {
        "FineGrained": peer.computeSaliency,
        **{f"`{name}`": salplug.create(name).computeSaliency for name in recipes},
        "`search`, 3 objects": partial(first.search, count=3),
        "`convert`": lambda image: salplug.convert(image, image[::16, ::16, 0], recipe=first).mask,
        "`draw`": lambda image: salplug.draw(image, first.detect(image)),
        "cutout": lambda image: salplug.render(first.detect(image), "cutout"),
        "`push`, 4 frames": pusher(first),
    }
    for job in jobs.values():
        seconds(job, photos(SIZES[0]))
    columns = []
    for size in SIZES:
        images = photos(size)
        rounds = [
            [seconds(job, images) for job in jobs.values()]
            for _ in range(7 if size[0] < 1000 else 3 if size[0] < 2000 else 1)
        ]
        columns.append([statistics.median(times) for times in zip(*rounds, strict=True)])
    print("| |", *(f"{width}x{height} |" for width, height in SIZES))
    print("|---" + "|--:" * len(SIZES) + "|")
    for row, name in enumerate(jobs):
        cells = (f"{1e3 * c[row]:.1f} ms" + f", {c[0] / c[row]:.1f}x" * (row > 0) for c in columns)
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
