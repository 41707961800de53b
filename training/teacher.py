"""Trains the DINOv2 head, which then labels what the public data leaves unlabelled."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from torch import nn

from training import fit
from training.data import GAZE_SIZE, Sample
from training.models import HEAD_DETAIL, HINTS, Head

BATCH = 16
# OSIE has the most viewers and the most varied scenes, so it sets the style of the gaze map.
DRAWS = {"duts": 1.0, "davis": 0.4, "osie": 2.0, "eyecrowd": 0.5, "scene": 0.7}


@dataclass
class Labelled:
    """A picture with every target that the small network learns."""

    source: str
    bgr: np.ndarray
    mask: np.ndarray
    gaze: np.ndarray
    hints: np.ndarray


def square(image: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(image, (side, side))


def chances(sources: list[str]) -> np.ndarray:
    draws = np.array([DRAWS[source] for source in sources])
    return np.asarray(draws / draws.sum())


def scores(samples: list[Sample], objects: np.ndarray, gaze: np.ndarray) -> str:
    """Describe how well logits fit held-out samples."""
    errors, correlations = [], []
    for sample, logits, looks in zip(samples, objects[:, 0], gaze[:, 0], strict=True):
        if sample.mask is not None:
            chance = (1 + np.tanh(cv2.resize(logits, sample.mask.shape[::-1]) / 2)) / 2
            errors.append(np.abs(chance - sample.mask / 255).mean())
        elif sample.source == "osie":
            guess = square(np.exp(looks - looks.max()), GAZE_SIZE)
            correlations.append(np.corrcoef(guess.ravel(), sample.density().ravel())[0, 1])
    return f"held out: MAE {np.mean(errors):.4f}, CC {np.mean(correlations):.3f}"


def _inputs(samples: list[Sample], features: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    pictures = np.stack([square(samples[row].bgr, HEAD_DETAIL) for row in rows])
    return [pictures, features[rows]]


def _predict(
    head: nn.Module, samples: list[Sample], features: np.ndarray, rows: np.ndarray
) -> list[np.ndarray]:
    chunks = np.array_split(rows, -(-len(rows) // BATCH))
    outputs = [fit.forward(head, _inputs(samples, features, chunk)) for chunk in chunks]
    return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]


def train(samples: list[Sample], features: np.ndarray, work: Path, steps: int) -> Head:
    held_out = np.array([sample.held_out for sample in samples])
    rows, unseen = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    odds = chances([samples[row].source for row in rows])

    def draw(rng: np.random.Generator, progress: float) -> fit.Batch:
        chosen = rng.choice(rows, BATCH, p=odds)
        masks = np.zeros((BATCH, HEAD_DETAIL, HEAD_DETAIL), np.float32)
        gaze = np.ones((BATCH, GAZE_SIZE, GAZE_SIZE), np.float32)
        weights = np.zeros((BATCH, 2), np.float32)
        for slot, sample in enumerate(samples[row] for row in chosen):
            if sample.mask is not None:
                masks[slot], weights[slot, 0] = square(sample.mask, HEAD_DETAIL) / 255, 1
            else:
                gaze[slot], weights[slot, 1] = (
                    sample.density(),
                    0.6 if sample.source == "osie" else 0.3,
                )
        arrays = [*_inputs(samples, features, chosen), masks, gaze]
        if rng.random() < 0.5:
            arrays = [np.flip(array, 2).copy() for array in arrays]
        return fit.Batch(arrays[:2], arrays[2:], weights)

    def validate(head: nn.Module) -> str:
        return scores([samples[row] for row in unseen], *_predict(head, samples, features, unseen))

    head = Head()
    fit.fit(head, draw, validate, steps=steps, rate=3e-3, checkpoint=work / "head.pt")
    return head.requires_grad_(False)


def label(head: Head, samples: list[Sample], features: np.ndarray) -> list[Labelled]:
    """Give each training picture a mask, a gaze map and hints, the missing ones model-labelled."""
    last_layer = features[..., -384:]
    spread = last_layer[::40].reshape(-1, 384).astype(np.float32)
    centre, axes = cv2.PCACompute(spread, np.empty(0), maxComponents=HINTS)
    rows = np.flatnonzero([not sample.held_out for sample in samples])
    labelled = []
    for chunk in np.array_split(rows, len(rows) // BATCH):
        objects, gaze = _predict(head, samples, features, chunk)
        for row, logits, looks in zip(chunk, objects[:, 0], gaze[:, 0], strict=True):
            sample, density = samples[row], np.exp(looks - looks.max())
            density /= density.mean()
            if sample.points is not None:
                trust = 0.7 if sample.source == "osie" else 0.3
                density += trust * (sample.density() - density)
            mask = (
                (127.5 * (1 + np.tanh(logits))).astype(np.uint8)
                if sample.mask is None
                else sample.mask
            )
            hints = ((last_layer[row] - centre) @ axes.T).astype(np.float16)
            labelled.append(Labelled(sample.source, sample.bgr, mask, density, hints))
    return labelled
