import errno
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from batch.running import contents, photo, photos
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import salplug
from salplug.batch import Work, open_batch
from salplug.batch.ledger import FILE_NAME
from salplug.cli import main


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def detect(*arguments, status=0, recipe="sig"):
    options = ["detect", "--recipe", recipe, "--jobs", "1"]
    result = CliRunner().invoke(main, [*options, *map(str, arguments)])
    assert result.exit_code == status, result.output
    assert result.exception is None or isinstance(result.exception, SystemExit)
    return result.stderr


@pytest.mark.parametrize(
    ("view", "channels"), [("map", ()), ("mask", ()), ("overlay", (3,)), ("cutout", (4,))]
)
def test_one_picture_to_one_file(view, channels):
    detect(photo(Path("a.jpg")), "-o", "new/a.png", "--as", view, recipe="cgvs")
    written = cv2.imread("new/a.png", cv2.IMREAD_UNCHANGED)
    assert (written.shape, written.dtype) == ((64, 96, *channels), np.uint8)
    assert list(Path("new").iterdir()) == [Path("new/a.png")]


def test_one_picture_loads_no_batch_machinery():
    script = (
        "import sys; from salplug.cli import main\n"
        "main(['detect', 'a.jpg', '-o', 'out', '--recipe', 'cgvs'], standalone_mode=False)\n"
        "print({'salplug.batch', 'sqlite3', 'distributed', 'polars', 'av'} & set(sys.modules))"
    )
    photo(Path("a.jpg"))
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
    assert Path("out/a.png").is_file()


def test_profile_shows_the_parts():
    assert "bayes" in detect(photos(Path("in"), 2), "-o", "out", "--profile", recipe="cgvs")


def test_folders_are_mirrored_and_odd_names_work():
    names = ["50%d", "a:b", "-dash", "sub/deep/é", os.fsdecode(b"latin\xe9")]
    for name in names:
        photo(Path("in", f"{name}.JPG"))
    Path("in/notes.txt").write_text("no picture")
    Path("in/._50%d.JPG").write_text("left by macOS")
    Path("in/sub/loop").symlink_to("..")
    detect("in", "-o", "out")
    assert contents(Path("out")).keys() == {f"{name}.png" for name in names}


def test_several_inputs_keep_what_tells_them_apart():
    inputs = [photo(Path(name)) for name in ("x/a.jpg", "y/a.jpg", "y/b.jpg", "y/b.jpg")]
    detect(*inputs, photo(Path("more/c.jpg")).parent, "-o", "out")
    assert contents(Path("out")).keys() == {"x/a.png", "y/a.png", "b.png", "more/c.png"}


def test_a_rerun_redoes_only_what_is_stale():
    photos(Path("in"), 5)
    assert "5 written, 0 up to date" in detect("in", "-o", "out")
    first = contents(Path("out"))
    assert "0 written, 5 up to date" in detect("in", "-o", "out")

    photo(Path("in/part0/0.jpg"), seed=9)
    Path("out/part1/1.png").unlink()
    Path("out/part0/2.png").write_bytes(b"damaged")
    assert "3 written, 2 up to date" in detect("in", "-o", "out")
    assert {name for name, _ in contents(Path("out")).items() ^ first.items()} == {"part0/0.png"}

    assert "5 written" in detect("in", "-o", "out", "--force")
    assert "5 written" in detect("in", "-o", "out", "--as", "mask")
    assert "5 written" in detect("in", "-o", "out", "--as", "mask", recipe="cgvs")


def test_bad_files_are_named_and_the_rest_go_on():
    photos(Path("in"), 2)
    Path("in/text.jpg").write_text("no picture")
    Path("in/dangling.jpg").symlink_to("nowhere")
    os.mkfifo("in/pipe.jpg")
    for done in "2 written, 0 up to date", "0 written, 2 up to date":
        lines = detect("in", "missing.jpg", "-o", "out", status=1).splitlines()
        assert sorted(line.split(": ")[1] for line in lines[:-1]) == [
            *("in/dangling.jpg", "in/pipe.jpg", "in/text.jpg", "missing.jpg")
        ]
        assert lines[-1] == f"salplug: {done}, 4 failed"


def test_an_input_that_goes_bad_keeps_its_earlier_output():
    detect(photos(Path("in"), 1), "-o", "out")
    before = contents(Path("out"))
    Path("in/part0/0.jpg").write_text("no picture")
    detect("in", "-o", "out", status=1)
    assert contents(Path("out")) == before


@dataclass(frozen=True)
class CopyName:
    """A job whose output says which input it came from."""

    def __call__(self, detector, source, target):
        target.write_text(source.name)


def run(job, folder, out):
    work = Work(job, salplug.create("sig"))
    with open_batch([folder], out, work, reads={".jpg", ".png"}, writes=".png") as batch:
        return list(batch.run(jobs=1))


NAMES = [stem + end for stem in ("a", "A", "a.jpg", "a.jpg-2") for end in (".jpg", ".JPG", ".png")]


@given(st.lists(st.sets(st.sampled_from(NAMES), min_size=1), min_size=1, max_size=3))
def test_no_two_inputs_ever_share_an_output(tmp_path_factory, arrivals):
    root = tmp_path_factory.mktemp("names")
    (root / "in").mkdir()
    before = {}
    for names in arrivals:
        for name in names:
            (root / "in" / name).touch()
        run(CopyName(), root / "in", root / "out")
        now = contents(root / "out")
        assert sorted(now.values()) == sorted(p.name.encode() for p in (root / "in").iterdir())
        assert len({name.lower() for name in now}) == len(now)
        assert before.items() <= now.items()
        before = now


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_no_output_replaces_an_input_through_a_link(link):
    original = photo(Path("in/a.jpg")).read_bytes()
    photo(Path("in/b.jpg"))
    Path("out").mkdir()
    link(Path("out/b.png"), Path("in/a.jpg").absolute())
    assert "would replace the input in/a.jpg" in detect("in", "-o", "out", status=1)
    assert "would replace the input" in detect("in/a.jpg", "-o", "out/b.png", status=1)
    assert Path("in/a.jpg").read_bytes() == original


def test_writing_among_the_inputs_harms_none_and_feeds_on_no_output():
    for name in "a.jpg", "b.png":
        photo(Path("in", name))
    originals = contents(Path("in"))
    Path("link").symlink_to("in")
    for out in "in/maps", "in/masks", "link", "in":
        detect("in", "-o", out)
    made = {f"{folder}/{name}.png" for folder in ("maps", "masks") for name in "ab"}
    assert contents(Path("in")).keys() == {*originals, *made, "a.png", "b.png.png"}
    assert originals.items() <= contents(Path("in")).items()


def test_one_picture_does_not_replace_its_namesake():
    namesake = photo(Path("a.png")).read_bytes()
    for _ in range(2):
        detect(photo(Path("a.jpg")), "-o", ".")
    assert contents(Path()).keys() == {"a.jpg", "a.png", "a.jpg.png"}
    assert Path("a.png").read_bytes() == namesake


def test_a_damaged_record_starts_over_and_a_newer_one_is_left_alone():
    detect(photos(Path("in"), 2), "-o", "out")
    Path("out", FILE_NAME).write_text("rubbish" * 100)
    assert "2 written" in detect("in", "-o", "out")
    with closing(sqlite3.connect(Path("out", FILE_NAME))) as database:
        database.execute("PRAGMA user_version = 99")
    assert "another version of salplug" in detect("in", "-o", "out", status=1)


@dataclass(frozen=True)
class FillTheDisk:
    def __call__(self, detector, source, target):
        Path("/dev/full").write_bytes(b"x")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_stops_the_batch():
    with pytest.raises(OSError, match=r"out/part0/0\.png") as caught:
        run(FillTheDisk(), photos(Path("in"), 3), Path("out"))
    assert caught.value.errno == errno.ENOSPC
    assert not contents(Path("out"))


@dataclass(frozen=True)
class StopHalfway:
    def __call__(self, detector, source, target):
        target.write_text("the good part")
        raise salplug.InputError(f"{source}: cut short, so {target} is too")


def test_a_partial_result_is_kept_and_tried_again():
    photo(Path("in/a.jpg"))
    for _ in range(2):
        problems = run(StopHalfway(), Path("in"), Path("out"))
        assert problems == ["in/a.jpg: cut short, so out/a.png is too"]
        assert contents(Path("out")) == {"a.png": b"the good part"}


def test_nothing_to_do_or_nowhere_to_write_is_one_line():
    Path("empty").mkdir()
    assert "empty holds no file" in detect("empty", "-o", "out", status=1)
    assert not Path("out").exists()
    Path("taken").touch()
    assert "taken is not a folder" in detect(photos(Path("in"), 1), "-o", "taken", status=1)
