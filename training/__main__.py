"""Rebuilds the bundled network and the DINOv2 head. Run it again to go on after a stop."""

from __future__ import annotations

import argparse
from pathlib import Path

import torch

from training import data, export, features, fit, student, teacher
from training.models import HEAD_DETAIL

ROOT = Path(__file__).parent.parent
HEAD = ROOT / "plugins/salplug-dinov2/src/salplug_dinov2/head.onnx"
NETWORK = ROOT / "salplug/builtin/priors/network.onnx"


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/ and davis/")
    parser.add_argument("work", type=Path, help="a folder for checkpoints and 11 GB of features")
    parser.add_argument("--head-steps", type=int, default=4000)
    parser.add_argument("--steps", type=int, default=17000)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    samples = data.load(args.data)
    tokens = features.cached(samples, args.work)
    torch.manual_seed(fit.SEED)
    head = teacher.train(samples, tokens, args.work, args.head_steps)
    picture = samples[0].bgr
    export.write(
        head, {"bgr": teacher.square(picture, HEAD_DETAIL), "tokens": tokens[0].astype("f")}, HEAD
    )

    photos = teacher.label(head, samples, tokens)
    torch.manual_seed(fit.SEED)
    network = student.train(photos, [s for s in samples if s.held_out], args.work, args.steps)
    export.write(network, {"bgr": teacher.square(picture, student.SIDE)}, NETWORK)


main()
