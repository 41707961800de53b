"""How much of the object a 9:16 crop loses, beside a centre crop and the `smartcrop` package.

    pip install smartcrop
    python benchmarks/reframe.py DATA [--recipe objects]

DATA holds ecssd/ (images/ and masks/) and davis/ (NAME.mp4 and NAME/00000.png ...). "Excess" is
the share of the true mask that is lost, less the least that any crop of that shape loses.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import smartcrop
from PIL import Image
from salplug_reframe.camera import plan
from salplug_reframe.window import Window

import salplug

ASPECT = 9 / 16


def excess(mask_file: Path, window: Window, place: float) -> float:
    mask = np.asarray(Image.open(mask_file).convert("1"))
    wide = window.width < window.size[0]
    side = window.width if wide else window.height
    kept = np.convolve(mask.sum(axis=0 if wide else 1), np.ones(side), "valid")
    return float((kept.max() - kept[round(place * (len(kept) - 1))]) / max(mask.sum(), 1))


def smartcrop_place(bgr: np.ndarray, window: Window) -> float:
    """Held to the largest crop, as the others are."""
    picture = Image.fromarray(bgr[..., ::-1].copy())
    found = smartcrop.SmartCrop().crop(
        picture, window.width // 2, window.height // 2, min_scale=1, num_scale_steps=1
    )["top_crop"]
    spare = sum(window.size) - window.width - window.height
    return min(1.0, (found["x"] + found["y"]) / max(spare, 1))


def stills(folder: Path, detector: salplug.Detector, every: int) -> dict[str, list[float]]:
    losses = defaultdict(list)
    for path in sorted((folder / "images").iterdir())[::every]:
        bgr = salplug.imread(path)
        window = Window.of((bgr.shape[1], bgr.shape[0]), ASPECT)
        places = {
            "centre": 0.5,
            "smartcrop": smartcrop_place(bgr, window),
            "salplug": window.best_place(detector.detect(bgr).small),
        }
        for name, place in places.items():
            losses[name].append(excess(folder / "masks" / f"{path.stem}.png", window, place))
    return losses


def videos(
    folder: Path, detector: salplug.Detector, every: int
) -> tuple[dict[str, list[float]], dict[str, list[float]]]:
    """Each clip's mean excess, and its camera's mean speed in picture widths a second."""
    losses, speeds = defaultdict(list), defaultdict(list)
    for path in sorted(folder.glob("*.mp4"))[::every]:
        with salplug.VideoReader(path) as video:
            window = Window.of(video.size, ASPECT, multiple=2)
            framewise = np.array([smartcrop_place(frame.image, window) for frame in video])
        paths = {
            "centre": np.full_like(framewise, 0.5),
            "smartcrop": framewise,
            "salplug": plan(salplug.stream(path, detector), window),
        }
        masks = sorted(path.with_suffix("").iterdir())
        for name, places in paths.items():
            pairs = zip(masks, places, strict=True)
            losses[name].append(float(np.mean([excess(mask, window, at) for mask, at in pairs])))
            speeds[name].append(np.abs(np.diff(places)).mean() * (1 - window.share) * video.rate)
    return losses, speeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", default="objects")
    parser.add_argument("--every", type=int, default=1, help="use every Nth picture and clip")
    args = parser.parse_args()
    detector = salplug.create(args.recipe)

    tables = {"ecssd": (stills(args.data / "ecssd", detector, args.every), {})}
    tables["davis"] = videos(args.data / "davis", detector, args.every)
    print("| Set | Method | Excess loss | Against centre | Panning, widths a second |")
    print("|---|---|---|---|---|")
    for data_set, (losses, speeds) in tables.items():
        for name, values in losses.items():
            loss, ratio = np.mean(values), np.mean(values) / np.mean(losses["centre"])
            speed = f"{np.mean(speeds[name]):.2f}" if speeds else ""
            print(f"| {data_set} | {name} | {loss:.1%} | {ratio:.2f} | {speed} |")


if __name__ == "__main__":
    main()
