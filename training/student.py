"""Trains the small network that ships in the wheel."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from torch import nn

from training import fit, teacher
from training.data import Sample
from training.models import Network
from training.scenes import Studio

BATCH = 16
SIDE = 224


def train(photos: list[teacher.Labelled], unseen: list[Sample], work: Path, steps: int) -> Network:
    studio = Studio(photos)

    def draw(rng: np.random.Generator, progress: float) -> fit.Batch:
        side = 160 if progress < 0.35 else 192 if progress < 0.65 else SIDE  # small ones are cheap
        scenes = [studio.scene(rng, side) for _ in range(BATCH)]

        def shrunk(layer: np.ndarray, factor: int) -> np.ndarray:
            return cv2.resize(layer, (side // factor,) * 2, interpolation=cv2.INTER_AREA)

        targets = [(shrunk(scene.mask, 2), shrunk(scene.gaze, 4), scene.hints) for scene in scenes]
        return fit.Batch(
            [np.stack([scene.bgr for scene in scenes])],
            [np.stack(layers) for layers in zip(*targets, strict=True)],
            np.array([scene.weights for scene in scenes], np.float32),
        )

    def validate(network: nn.Module) -> str:
        pictures = np.stack([teacher.square(sample.bgr, SIDE) for sample in unseen])
        chunks = np.array_split(pictures, len(pictures) // BATCH)
        outputs = [fit.forward(network, [chunk])[:2] for chunk in chunks]
        return teacher.scores(unseen, *map(np.concatenate, zip(*outputs, strict=True)))

    network = Network()
    fit.fit(network, draw, validate, steps=steps, rate=2e-3, checkpoint=work / "network.pt")
    return network
