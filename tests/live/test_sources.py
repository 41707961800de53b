import functools
import json
import signal
import socket
import subprocess
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import numpy as np
import pytest
from live.servers import free_port
from media.clips import decoded, events_in, make_clip, salplug_stream

import salplug
from salplug.media.camera import Camera


def next_event(process, kind):
    return next(event for event in map(json.loads, process.stdout) if event["event"] == kind)


def test_a_slow_consumer_gets_the_newest_frame(mjpeg):
    behind = []
    for step in salplug.stream(mjpeg.url, "cgvs", frames=12):
        behind.append(mjpeg.frames_behind(step.image))
        time.sleep(5 / mjpeg.rate)
    assert mjpeg.sent > 30
    assert np.median(behind[6:]) <= 5  # a queue would be 24 frames behind, and more each time


@pytest.mark.parametrize(("trouble", "timeout"), [("stalled", 30), ("stalled", 2), ("down", 30)])
def test_an_outage_gives_one_gap_at_once_and_the_run_goes_on(
    mjpeg, start, tmp_path, trouble, timeout
):
    url = mjpeg.url.replace("//", "//admin:hunter2@")
    out = tmp_path / "out.mp4"
    out.write_text("an earlier recording")
    process = start(url, "--events", "-", "--track", "-o", out, "--timeout", timeout)
    assert next_event(process, "track")["wall_time"] == pytest.approx(time.time(), abs=60)

    mjpeg.state = trouble
    gap = next_event(process, "gap")
    time.sleep(1.2)  # long enough for the shorter timeout, and for attempts to reconnect
    mjpeg.size, mjpeg.state = (640, 360), "up"
    following = [json.loads(line) for line in islice(process.stdout, 5)]
    assert "gap" not in [event["event"] for event in following]
    assert following[0]["time"] > gap["time"]
    assert following[0]["frame"] == gap["frame"]

    process.send_signal(signal.SIGTERM)
    printed, said = process.communicate(timeout=20)
    assert process.returncode == 130
    assert "hunter2" not in printed + said
    frames = decoded(out)
    assert len(frames) > gap["frame"]
    assert {(frame.width, frame.height) for frame in frames} == {(320, 240)}


def test_ctrl_c_and_duration_both_end_a_run_during_an_outage(mjpeg, start, tmp_path):
    stopped = start(mjpeg.url, "--events", "-", "-o", tmp_path / "a.mp4", "--timeout", 300)
    next_event(stopped, "shift")
    bounded = start(mjpeg.url, "--events", "-", "-o", tmp_path / "b.mp4", "--duration", 3)
    next_event(bounded, "shift")
    mjpeg.state = "stalled"
    next_event(stopped, "gap")
    stopped.send_signal(signal.SIGINT)
    assert (stopped.wait(20), bounded.wait(20)) == (130, 0)
    assert decoded(tmp_path / "a.mp4")
    assert decoded(tmp_path / "b.mp4")


def test_rtsp_comes_back_after_its_server_is_killed(rtsp):
    steps = salplug.stream(rtsp.url, "cgvs", duration=60)
    assert next(steps).image.shape == (240, 320, 3)
    rtsp.kill()
    rtsp.start((480, 270))
    after = next(step for step in steps if step.image.shape == (270, 480, 3))
    steps.close()
    assert after.events[0]["event"] == "gap"
    assert after.image[after.focus.y, after.focus.x, 2] > 180


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
@pytest.mark.parametrize("peer", ["silent", "absent"])
def test_a_source_that_never_opens_gives_one_line_without_its_password(tmp_path, scheme, peer):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1] if peer == "silent" else free_port()
        url = f"{scheme}://admin:hunter2@127.0.0.1:{port}/video"
        done = salplug_stream(url, "-o", tmp_path / "out.mp4", "--timeout", 0.5, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"salplug: {scheme}://***@127.0.0.1:{port}/video: ")
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


@pytest.fixture
def website(tmp_path):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_on_a_web_server_is_played_once_and_in_full(tmp_path, website):
    make_clip(tmp_path / "a.mkv", 30)
    times = [step.time for step in salplug.stream(f"{website}/a.mkv", "cgvs", frames=99)]
    assert times == pytest.approx(np.arange(30) / 25)


def test_a_live_playlist_is_played_at_its_own_pace(tmp_path, website):
    make_clip(tmp_path / "a.m3u8", 150, options={"hls_flags": "omit_endlist"})
    steps = list(salplug.stream(f"{website}/a.m3u8", "cgvs", duration=1.5, timeout=3))
    assert "wall_time" in steps[0].events[0]
    assert steps[-1].time > 0.5


def test_a_live_pipe_ends_when_it_is_closed(mjpeg, start):
    process = start("-", "--live", "--events", "-", "--track", stdin=subprocess.PIPE)
    for _ in range(60):
        process.stdin.buffer.write(mjpeg.next_jpeg())
    printed, said = process.communicate(timeout=60)
    assert (process.returncode, said) == (0, "")
    assert "wall_time" in events_in(printed)[0]


def test_a_device_that_is_no_camera_gives_one_line():
    with pytest.raises(salplug.InputError, match="not found, in use, or not permitted"):
        Camera("/dev/null", (640, 480), 30)
