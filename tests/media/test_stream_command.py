import signal
import subprocess
import threading

import numpy as np
import pytest
from click.testing import CliRunner
from media.clips import SALPLUG, decoded, events_in, make_clip, salplug_stream, scene

import salplug
from salplug.cli import main
from salplug.runner import process_video


@pytest.fixture
def clip(tmp_path):
    return make_clip(tmp_path / "in.mkv", 20, sound="aac")


def test_steps_follow_the_object_in_pixels_of_the_full_frame(tmp_path):
    path = make_clip(tmp_path / "a.mp4", [scene(index, (640, 480)) for index in range(10)])
    steps = list(salplug.stream(path, "cgvs"))
    assert [step.index for step in steps] == list(range(10))
    assert [step.time for step in steps] == pytest.approx(np.arange(10) / 25)
    for step in steps:
        assert step.image.shape == (480, 640, 3)
        assert step.image[step.focus.y, step.focus.x, 2] > 200


def test_leaving_the_loop_leaves_no_thread(tmp_path):
    before = set(threading.enumerate())
    steps = salplug.stream(make_clip(tmp_path / "a.mp4", 60), "cgvs")
    next(steps)
    started = set(threading.enumerate()) - before
    steps.close()
    for thread in started:
        thread.join(10)
    assert started
    assert not any(thread.is_alive() for thread in started)


@pytest.mark.parametrize(("limit", "count"), [({"frames": 7}, 7), ({"duration": 0.4}, 10)])
def test_a_run_can_be_bounded(clip, tmp_path, limit, count):
    assert process_video(clip, tmp_path / "out.mp4", recipe="cgvs", **limit) == count
    assert len(decoded(tmp_path / "out.mp4")) == count


def test_a_failing_part_keeps_earlier_files_and_the_frames_done(clip, tmp_path):
    def fragile(frame):
        return np.full(frame.shape, 0.5 if frame.time < 0.39 else np.nan, np.float32)

    out, events = tmp_path / "out.mp4", tmp_path / "out.jsonl"
    out.write_text("earlier")
    events.write_text("earlier")
    with pytest.raises(salplug.PartError):
        process_video(clip, out, events=events, recipe={"priors": [fragile]})
    assert out.read_text() == events.read_text() == "earlier"
    assert len(decoded(tmp_path / "out.partial.mp4")) >= 10


def test_the_command_writes_the_video_and_prints_the_events(clip, tmp_path):
    out = tmp_path / "new" / "out.mp4"
    done = salplug_stream(clip, "-o", out, "--as", "mask", "--events", "-", "--track", "--profile")
    assert done.returncode == 0
    events = events_in(done.stdout)
    assert events[0]["event"] == "shift"
    assert [event["frame"] for event in events if event["event"] == "track"] == list(range(20))
    assert "wall_time" not in events[0]
    assert b"bayes" in done.stderr
    masks = [frame.to_ndarray(format="gray") for frame in decoded(out)]
    assert len(masks) == 20
    assert masks[0][60, 48] > 240 > 15 > masks[0][5, 150]


def test_a_pipe_gives_every_frame(clip, tmp_path):
    done = salplug_stream("-", "-o", tmp_path / "out.webm", input=clip.read_bytes())
    assert (done.returncode, done.stderr) == (0, b"")
    assert len(decoded(tmp_path / "out.webm")) == 20


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["missing.mp4", "-o", "out.mp4", "--events", "e.jsonl"], 1, "No such file"),
        (["in.mkv", "-o", "./in.mkv"], 1, "would replace"),
        (["in.mkv", "--events", "in.mkv"], 1, "would replace"),
        (["-", "-o", "in.mkv"], 1, "would replace"),
        (["in.mkv", "-o", "in.mkv/out.mp4"], 1, "in.mkv"),
        (["99", "-o", "out.mp4"], 1, "camera 99"),
        (["in.mkv", "-o", "out.xyz"], 2, ".mp4"),
        (["in.mkv", "-o", "out.mp4", "--duration", "nan"], 2, "above zero"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(clip, tmp_path, arguments, status, reason):
    before = clip.read_bytes()
    with clip.open("rb") as file:
        done = salplug_stream(*arguments, cwd=tmp_path, stdin=file, text=True)
    assert done.returncode == status
    assert reason in done.stderr.splitlines()[-1]
    assert status == 2 or len(done.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == [clip]
    assert clip.read_bytes() == before


def test_a_closed_pipe_ends_the_run_quietly(clip):
    command = [*SALPLUG, "stream", clip, "--recipe", "cgvs", "--events", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run_that_waits_on_a_silent_pipe(tmp_path, number):
    out = tmp_path / "out.mp4"
    command = [*SALPLUG, "stream", "-", "--recipe", "cgvs", "-o", out, "--events", "-", "--track"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(make_clip(tmp_path / "in.mkv", 60, codec="mjpeg").read_bytes()[:-9000])
        process.stdin.flush()
        for _ in range(20):
            process.stdout.readline()
        process.send_signal(number)
        assert process.wait(20) == 130
        assert process.stderr.read() == b""
    assert len(decoded(out)) >= 18


def test_a_folder_is_mirrored_and_a_rerun_skips_what_is_done(tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    make_clip(tmp_path / "in" / "a.mkv", 5)
    make_clip(tmp_path / "in" / "sub" / "b.MOV", 6)
    (tmp_path / "in" / "bad.mp4").write_text("text")
    arguments = "in", "-o", "out", "--events", "out", "--jobs", "1"
    first = salplug_stream(*arguments, cwd=tmp_path, text=True)
    assert first.returncode == 1
    assert "bad.mp4" in first.stderr
    assert len(decoded(tmp_path / "out" / "a.mp4")) == 5
    assert len(decoded(tmp_path / "out" / "sub" / "b.mp4")) == 6
    assert events_in((tmp_path / "out" / "a.jsonl").read_text())[0]["event"] == "shift"
    second = salplug_stream(*arguments, cwd=tmp_path, text=True)
    assert second.stderr.count("0 written, 2 up to date, 1 failed") == 2


@pytest.mark.parametrize(
    "arguments",
    [
        "stream clip.mp4 -o URL",
        "stream clip.mp4 --events URL",
        "detect URL -o out.png",
        "search URL",
        "convert a.png --fixations URL --table -",
        "eval URL",
    ],
)
def test_a_url_in_place_of_a_file_is_refused_without_its_password(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = "http://ana:hunter2@127.0.0.1/a.mp4"
    result = CliRunner().invoke(main, arguments.replace("URL", url).split())
    assert result.exit_code in (1, 2)
    assert "not a URL" in result.output or "No such file" in result.output
    assert "hunter2" not in result.output
    assert not list(tmp_path.iterdir())
