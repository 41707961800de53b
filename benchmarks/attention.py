"""How well search and conversion find objects: python benchmarks/attention.py DATA [RECIPE]

DATA holds ecssd/, with images/ and masks/, and osie/, with images/ and fixations/.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import salplug
from salplug.evaluation import score_objects


def masked(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for path in sorted((folder / "images").iterdir()):
        mask = salplug.imread(folder / "masks" / f"{path.stem}.png")[..., 0] > 128
        yield salplug.imread(path), mask


def simulated(mask: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """30 fixations inside a mask, with 12 pixels of noise."""
    points = random.choice(np.argwhere(mask), 30)[:, ::-1] + random.normal(0, 12, (30, 2))
    return points.clip(0, np.subtract(mask.shape[::-1], 1))


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    return float((a & b).sum() / (a | b).sum())


def main() -> None:
    data, detector = Path(sys.argv[1]), salplug.create(*sys.argv[2:])
    held, areas = [], []
    for path in sorted((data / "osie/images").iterdir()):
        image, table = salplug.imread(path), data / "osie/fixations" / f"{path.stem}.csv"
        x, y = np.loadtxt(table, delimiter=",", skiprows=1, usecols=(2, 3)).astype(int).T
        found = np.zeros(image.shape[:2], bool)
        for focus in detector.search(image, 3):
            found |= focus.mask > 0
        held.append(found[y, x].mean())
        areas.append(found.mean())
    print(f"OSIE, first three of search: {np.mean(held):.1%} of fixations in {np.mean(areas):.1%}")

    random, samples = np.random.default_rng(0), list(masked(data / "ecssd"))
    firsts, converted, chosen, leaks = [], [], [], []
    for image, mask in samples:
        foci = detector.search(image, 1)
        firsts.append(overlap(foci[0].mask > 0, mask) if foci else 0)
        result = salplug.convert(image, points=simulated(mask, random), recipe=detector)
        converted.append(score_objects(result.saliency, mask).values["weighted_f"])
    print(f"ECSSD, first of search: IoU {np.mean(firsts):.3f}")
    print(f"ECSSD, simulated fixations: weighted F {np.mean(converted):.3f}")

    for (image, mask), (other, _) in zip(samples[::2], samples[1::2], strict=False):
        pair = np.hstack([image, cv2.resize(other, image.shape[1::-1])])
        truth = np.hstack([mask, np.zeros_like(mask)])
        found = salplug.convert(pair, points=simulated(truth, random), recipe=detector).mask > 0
        chosen.append(overlap(found, truth))
        leaks.append(found[:, mask.shape[1] :].sum() / max(1, found.sum()))
    print(
        f"ECSSD in pairs, simulated fixations on one: IoU {np.mean(chosen):.3f},",
        f"with {np.mean(leaks):.1%} of the result on the other photo",
    )


if __name__ == "__main__":
    main()
