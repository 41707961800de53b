"""Runs the examples of each page in order. Blocks marked `console` need more than files."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from pictures import photo

import salplug
from salplug import demo

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```$", re.M | re.S)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def folder(tmp_path):
    for name in ("photo.jpg", "photos/cat.jpg", "photos/cup.jpg"):
        salplug.imwrite(tmp_path / name, photo("chelsea" if "cat" in name else "coffee"))
    with salplug.VideoWriter(tmp_path / "clip.mp4", rate=25) as writer:
        for time, image, _ in demo.clip(1):
            writer.write(image, time)
    return tmp_path


def run(folder, *command):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, folder):
    text = page.read_text("utf-8")
    for language, code in BLOCK.findall(text):
        if language == "toml":
            (folder / "mine.toml").write_text(code)
            salplug.create(folder / "mine.toml")
        else:
            run(folder, *(["bash", "-e"] if language == "sh" else [sys.executable]), "-c", code)
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_the_demo_leaves_a_video_its_events_and_a_figure(tmp_path):
    run(tmp_path, "salplug", "demo", "-o", "shown")
    with salplug.VideoReader(tmp_path / "shown/demo-attention.mp4") as video:
        assert sum(1 for _ in video) == 150
    assert (tmp_path / "shown/demo-events.jsonl").read_text().count('"shift"') == 12
    assert salplug.imread(tmp_path / "shown/demo-explain.png").shape[1] > 1000


@pytest.mark.parametrize(("script", "printed"), [("live_video", "shift"), ("plugin", "warm")])
def test_demo_scripts(folder, script, printed):
    assert printed in run(folder, sys.executable, ROOT / f"demos/{script}.py", "clip.mp4")
