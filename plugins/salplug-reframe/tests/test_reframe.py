import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from salplug_reframe.camera import plan_shot
from salplug_reframe.window import Window

import salplug
from salplug.cli import main

WIDE = Window.of((320, 180), 9 / 16)


def picture(x, y=90, size=(320, 180), ground=(70, 130, 60)):
    return cv2.circle(
        np.full((size[1], size[0], 3), ground, np.uint8), (x, y), 24, (30, 30, 220), -1
    )


def red_pixels(image):
    return int(((image[..., 2] > 170) & (image[..., 1] < 80)).sum())


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--recipe", "classic"])


def camera_x(centres, rate=25):
    """The window's left edge in each frame, for a disc at these centres."""
    maps = [(picture(round(x))[..., 2] > 170).astype(np.float32) for x in centres]
    times = np.arange(len(maps)) / rate
    places = plan_shot(times, np.array([WIDE.costs(each) for each in maps]), WIDE)
    return np.array([WIDE.box(place)[0] for place in places])


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(1, 500), st.integers(1, 500), st.floats(0.01, 100), st.integers(0, 99))
def test_a_window_is_the_largest_of_its_shape_and_lies_inside(width, height, aspect, seed):
    window = Window.of((width, height), aspect)
    place = window.best_place(np.random.default_rng(seed).random((16, 24), np.float32))
    assert window.cut(np.empty((height, width)), place).shape == (window.height, window.width)
    assert window.width == width or window.height == height
    assert abs(window.width - aspect * window.height) <= max(1, aspect)


def test_the_window_stays_in_the_middle_when_nothing_stands_out():
    assert WIDE.best_place(np.zeros((90, 160), np.float32)) == 0.5


def test_of_two_objects_that_do_not_fit_the_larger_is_kept_whole():
    saliency = np.zeros((180, 320), np.float32)
    saliency[60:100, 20:60] = saliency[40:140, 220:290] = 1
    assert WIDE.cut(saliency, WIDE.best_place(saliency)).sum() == 100 * 70


def test_the_camera_holds_still_for_a_wobble_or_a_brief_distraction():
    centres = 100 + 12 * np.sin(np.arange(100) / 2)
    centres[50:52] = 280
    assert np.ptp(camera_x(centres)) == 0


@pytest.mark.parametrize("rate", [10, 60])
def test_the_camera_pans_smoothly_with_an_object_that_crosses(rate):
    centres = np.linspace(30, 290, 3 * rate)
    left = camera_x(centres, rate)
    assert ((left <= centres - 20) & (centres + 20 <= left + WIDE.width)).all()
    assert 0 <= np.diff(left).min() <= np.diff(left).max() <= 200 / rate


def test_crop_keeps_the_object_along_either_axis(tmp_path):
    salplug.imwrite(tmp_path / "wide.png", picture(250))
    salplug.imwrite(tmp_path / "tall.png", picture(90, 70, (180, 320)))
    (tmp_path / "bad.jpg").write_text("text")
    result = run("crop", tmp_path, "-o", tmp_path / "out", "--aspect", "1:1")
    assert result.exit_code == 1
    assert "bad.jpg" in result.stderr
    for name in ("wide.png", "tall.png"):
        cropped = salplug.imread(tmp_path / "out" / name)
        assert cropped.shape == (180, 180, 3)
        assert red_pixels(cropped) == red_pixels(picture(250))


def test_crop_refuses_to_replace_its_input_or_to_guess_a_shape(tmp_path):
    path = tmp_path / "a.png"
    salplug.imwrite(path, picture(250))
    assert "would replace" in run("crop", path, "-o", tmp_path).stderr
    assert run("crop", path, "-o", tmp_path / "b.png", "--aspect", "9:0").exit_code == 2
    assert salplug.imread(path).shape == (180, 320, 3)


def test_reframe_jumps_at_a_cut_and_keeps_every_frame_and_the_sound(tmp_path):
    with av.open(tmp_path / "in.mkv", "w") as output:
        video = output.add_stream("libx264", 25)
        video.codec_context.width, video.codec_context.height = 320, 180
        sound = output.add_stream("aac", 48000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 38400), np.float32), "flt", "mono")
        silence.sample_rate, silence.pts = 48000, 0
        output.mux(sound.encode(silence) + sound.encode(None))
        for image in [picture(70)] * 10 + [picture(250, ground=(230, 220, 200))] * 10:
            output.mux(video.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        output.mux(video.encode(None))
    assert run("reframe", tmp_path / "in.mkv", "-o", tmp_path / "out.mp4").exit_code == 0
    with salplug.VideoReader(tmp_path / "out.mp4") as result:
        assert result.size == (102, 180)
        assert result.sound is not None
        reds = [red_pixels(frame.image) for frame in result]
    assert reds == pytest.approx([red_pixels(picture(70))] * 20, rel=0.1)
