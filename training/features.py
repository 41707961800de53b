"""Runs the frozen DINOv2 backbone once over every picture and keeps the result on disk."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from salplug_dinov2 import backbone

from training import dinov2_graph
from training.data import Sample


def cached(samples: list[Sample], work: Path) -> np.ndarray:
    """Return float16 features, one row a sample, mapped from a file of about 11 GB."""
    path = work / "features.npy"
    if not path.exists():
        dinov2_graph.write(backbone.GRAPH)
        cv2.setNumThreads(1)  # one picture a core is faster than one picture on all
        run = backbone.patch_features
        partial = path.with_suffix(".partial")
        shape = (len(samples), *run(samples[0].bgr).shape)
        features = np.lib.format.open_memmap(partial, "w+", np.float16, shape)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for index, row in enumerate(pool.map(run, (sample.bgr for sample in samples))):
                features[index] = row
        features.flush()
        partial.rename(path)
    return np.load(path, mmap_mode="r")
