"""The accuracy that the docs promise, on the public data."""

import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("dataset", "recipe", "least", "most"),
    [
        ("ecssd", "objects", {"max_f": 0.90, "s_measure": 0.894}, {"mae": 0.050}),
        ("ecssd", "classic", {"max_f": 0.72, "weighted_f": 0.60}, {}),
        ("ecssd", "cgvs", {"max_f": 0.635, "weighted_f": 0.519}, {"mae": 0.207}),
        ("asd", "boundary-center", {}, {"mae": 0.080}),
        ("osie", "gaze", {"nss": 2.8, "cc": 0.74}, {}),
        ("osie", "it", {"auc_judd": 0.758}, {}),
        ("osie", "gb", {"auc_judd": 0.790}, {}),
        ("osie", "sig", {"auc_judd": 0.775}, {}),
    ],
)
def test_scores(data, tmp_path, dataset, recipe, least, most):
    command = ["eval", data / dataset, "--recipe", recipe, "--json", tmp_path / "scores.json"]
    subprocess.run([sys.executable, "-m", "salplug", *command], check=True)
    scores = json.loads((tmp_path / "scores.json").read_text())[recipe]
    assert all(scores[name] >= bound for name, bound in least.items()), scores
    assert all(scores[name] <= bound for name, bound in most.items()), scores
