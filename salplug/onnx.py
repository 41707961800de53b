"""Runs an ONNX file the way that parts need: loaded late, with OpenCV's thread count."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np


class Model:
    """Call it with named arrays.

    `weights` supplies tensors that the file leaves out. It uses a `share` of OpenCV's threads.
    """

    def __init__(
        self, path: Path, weights: Callable[[], Mapping[str, np.ndarray]] = dict, share: float = 1
    ) -> None:
        self._path, self._weights, self._share = path, weights, share
        self._lock = threading.Lock()
        self._sessions: dict[int, tuple[Any, object]] = {}

    def __call__(self, **inputs: np.ndarray) -> list[np.ndarray]:
        threads = max(1, int(self._share * cv2.getNumThreads()))
        with self._lock:
            if threads not in self._sessions:
                self._sessions = {threads: self._load(threads)}
            session, _borrowed = self._sessions[threads]
        return session.run(None, inputs)

    def _load(self, threads: int) -> tuple[Any, object]:
        # Otherwise onnxruntime stores a device id, and reports its use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Idle threads would otherwise spin, and take the cores from decoding and encoding.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        weights = self._weights()
        # The session borrows these, so they are kept beside it.
        tensors = [onnxruntime.OrtValue.ortvalue_from_numpy(value) for value in weights.values()]
        if tensors:
            options.add_external_initializers(list(weights), tensors)
        providers = ["CPUExecutionProvider"]
        return onnxruntime.InferenceSession(self._path.read_bytes(), options, providers), tensors
