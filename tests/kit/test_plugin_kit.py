"""A stranger's plugin, from `new-plugin` to a video, in an environment of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import RED, disc_mask, discs, overlap

import salplug
from salplug.testing import check_prior

ROOT = Path(__file__).parents[2]
BROKEN = {
    "crashes": "import a_library_that_is_missing",
    "misfits": "import salplug\n@salplug.hookimpl\ndef salplug_priors(frame):\n    return {}",
}


def test_a_new_plugin_runs_beside_broken_ones(tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    for name in ("odd-colour", *BROKEN):
        run(sys.executable, "-m", "salplug", "new-plugin", name)
    for name, source in BROKEN.items():
        (tmp_path / name / f"src/salplug_{name}/__init__.py").write_text(source)
    uv = sys.executable, "-m", "uv"
    run(*uv, "venv", "--python", sys.executable, "env")
    run(*uv, "pip", "install", "-p", "env", ROOT, "./odd-colour[test]", "./crashes", "./misfits")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    assert "2 passed" in run(programs / "pytest", "odd-colour").stdout

    listed = json.loads(run(programs / "salplug", "plugins", "--json").stdout)
    (prior,) = (p for p in listed["parts"] if (p["kind"], p["name"]) == ("prior", "odd-colour"))
    assert (prior["package"], prior["options"]) == ("salplug-odd-colour", {"gain": 1.0})
    reasons = {failed["package"]: failed["reason"] for failed in listed["failed"]}
    assert "a_library_that_is_missing" in reasons["salplug-crashes"]
    assert "frame" in reasons["salplug-misfits"]

    image, truth = discs((150, 110, 50, RED)), disc_mask(150, 110, 50)
    salplug.imwrite(tmp_path / "set/images/a.png", image)
    salplug.imwrite(tmp_path / "set/masks/a.png", truth)
    with salplug.VideoWriter(tmp_path / "clip.mp4", rate=25) as writer:
        for _ in range(5):
            writer.write(image)

    def use(*arguments):
        done = run(programs / "salplug", *arguments, "--recipe", "odd-colour")
        assert done.stderr.count("did not load") == 2
        return done

    done = use("detect", "set/images/a.png", "-o", "mask.png", "--as", "mask", "--profile")
    assert "prior 'odd-colour'" in done.stderr
    assert overlap(salplug.imread(tmp_path / "mask.png")[..., 0], truth) > 0.8
    shift = json.loads(use("stream", "clip.mp4", "--events", "-").stdout)
    assert truth[shift["y"], shift["x"]]
    use("eval", "set", "--json", "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["odd-colour"]["max_f"] > 0.9


@pytest.mark.parametrize(
    ("prior", "fault"),
    [
        (lambda frame: frame.bgr / 255, "shape"),
        (lambda frame: frame.grey, "outside 0..1"),
        (lambda frame: frame.grey / np.ptp(frame.grey).clip(0, 1) / 255, "NaN"),
        (lambda frame: np.random.random(frame.shape), "second run"),
        (lambda frame: frame.bgr.fill(0), "read-only"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_contract_checks_catch_faults(prior, fault):
    with pytest.raises(AssertionError, match=fault):
        check_prior(prior)
