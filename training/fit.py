"""The losses, and one seeded, resumable training loop for both models."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

SEED = 0
SAVE_EVERY = 500
BACKBONE_RATE = 0.25  # of the decoder's


@dataclass
class Batch:
    """A model's inputs, a target for each output, and how much each target counts (N, outputs)."""

    inputs: list[np.ndarray]
    targets: list[np.ndarray]
    weights: np.ndarray


def object_loss(logits: Tensor, mask: Tensor) -> Tensor:
    logits, mask = logits.flatten(1), mask.flatten(1)
    entropy = F.binary_cross_entropy_with_logits(logits, mask, reduction="none").mean(1)
    chance = logits.sigmoid()
    common = (chance * mask).mean(1)
    return entropy + 1 - (common + 1e-3) / (chance.mean(1) + mask.mean(1) - common + 1e-3)


def gaze_loss(logits: Tensor, density: Tensor) -> Tensor:
    guess, truth = logits.flatten(1).log_softmax(1), F.normalize(density.flatten(1), p=1)
    divergence = F.kl_div(guess, truth, reduction="none").sum(1)
    even = 1 / truth.shape[1]
    return divergence + 2 * (1 - F.cosine_similarity(guess.exp() - even, truth - even))


def hint_loss(guess: Tensor, hints: Tensor) -> Tensor:
    return 1 - F.cosine_similarity(guess, hints.permute(0, 3, 1, 2)).mean((1, 2))


LOSSES = (object_loss, gaze_loss, hint_loss)


def forward(model: nn.Module, inputs: list[np.ndarray]) -> list[Tensor]:
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        return [output.float() for output in model(*map(torch.from_numpy, inputs))]


def losses(model: nn.Module, batch: Batch) -> Tensor:
    """Return the weighted mean loss of each output."""
    parts = zip(LOSSES, forward(model, batch.inputs), batch.targets, strict=False)
    each = torch.stack([loss(output, torch.from_numpy(goal)) for loss, output, goal in parts], 1)
    return (each * torch.from_numpy(batch.weights)).mean(0)


def fit(
    model: nn.Module,
    draw: Callable[[np.random.Generator, float], Batch],
    validate: Callable[[nn.Module], str],
    *,
    steps: int,
    rate: float,
    checkpoint: Path,
) -> None:
    """Train on `draw(rng, progress)`, going on from the checkpoint if there is one."""
    model.to(memory_format=torch.channels_last)
    groups = [
        {
            "params": [value],
            "share": BACKBONE_RATE if name.startswith("backbone") else 1,
            "weight_decay": 0.05 if value.ndim > 1 else 0,
        }
        for name, value in model.named_parameters()
        if value.requires_grad
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    total, started = torch.zeros(1), time.monotonic()
    for step in range(done + 1, steps + 1):
        torch.manual_seed(SEED + step)
        for group in optimiser.param_groups:
            fall = math.cos(math.pi / 2 * step / steps) ** 2
            group["lr"] = rate * group["share"] * min(1, step / 150) * fall
        parts = losses(model.train(), draw(np.random.default_rng([SEED, step]), step / steps))
        optimiser.zero_grad()
        parts.sum().backward()
        optimiser.step()
        total = total + parts.detach() / SAVE_EVERY
        if step % SAVE_EVERY == 0 or step == steps:
            state = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "step": step}
            torch.save(state, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            with torch.no_grad():
                scores = validate(model.eval())
            seconds = time.monotonic() - started
            print(
                f"{checkpoint.stem} {step}/{steps} {seconds:.0f} s", total.numpy().round(3), scores
            )
            total = torch.zeros(1)
    model.eval()
