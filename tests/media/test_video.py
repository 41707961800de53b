import errno
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from media.clips import click_time, decoded, difference, make_clip, scene

import salplug
from salplug import InputError, VideoReader, VideoWriter
from salplug.media import hdr, names

SAMPLES = {  # size as shown, frames, sound
    "animated.gif": ((200, 150), 36, False),
    "av1_hdr10_pq.mp4": ((1920, 1080), 60, True),
    "h264_ac3.mkv": ((1080, 720), 30, True),
    "h264_anamorphic_2to1.mp4": ((1280, 360), 150, False),
    "h264_interlaced_sony.mts": ((1920, 1080), 13, True),
    "h264_iphone6_rotated.mov": ((320, 568), 120, True),
    "h264_qcif_sar128_117.mp4": ((193, 144), 120, False),
    "h264_scene_cuts.mp4": ((640, 272), 250, False),
    "h264_short_aac.mp4": ((320, 240), 36, True),
    "h264_vfr.mp4": ((3026, 1386), 63, False),
    "h264_yuv444_mp3.mp4": ((1280, 720), 280, True),
    "hevc_iphone12_hlg_rotated.mp4": ((1080, 1920), 9, True),
    "mjpeg_camera_pcm.AVI": ((320, 240), 41, True),
    "vp9_10bit.webm": ((426, 240), 72, False),
    "vp9_odd_161x121.webm": ((161, 121), 30, False),
}


def copy(source, target, long_side=10000):
    with VideoReader(source) as video, VideoWriter(target, like=video) as out:
        for frame in video:
            out.write(frame.shrunk(long_side), frame.time)
    return target


def times_in(path):
    with av.open(path) as container:
        times = [frame.time for frame in container.decode(video=0)]
    return np.subtract(times, times[0])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_keeps_its_shape_times_colours_and_sound(data, tmp_path, name):
    size, count, has_sound = SAMPLES[name]
    source, out = data / "clips" / name, tmp_path / "out.mp4"
    copy(source, out, long_side=256)
    with VideoReader(source) as video, VideoReader(out) as result:
        first = next(iter(video))
        assert video.size == first.image.shape[1::-1] == size
        assert result.duration == pytest.approx(video.duration, abs=0.02)
        assert (result.sound is not None) == has_sound
        before = first.shrunk(256)
        after = next(iter(result)).image[: before.shape[0], : before.shape[1]]
    assert np.abs(after.mean((0, 1)) - before.mean((0, 1))).max() < 3
    assert len(times_in(out)) == count
    assert times_in(out) == pytest.approx(times_in(source), abs=1e-6)


@pytest.mark.parametrize("sound", ["aac", "pcm_s16le", "ac3", "libopus"])
@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_sound_stays_in_step_in_a_codec_that_browsers_play(tmp_path, sound, suffix):
    source = make_clip(tmp_path / "in.mkv", 25, sound=sound)
    out = copy(source, tmp_path / f"out{suffix}")
    assert click_time(out) == pytest.approx(0.5, abs=0.012)
    with av.open(out) as container:
        codecs = [stream.codec_context.name for stream in container.streams]
    assert codecs == {".mp4": ["h264", "aac"], ".webm": ["vp9", "opus"]}[suffix]


def test_sound_ends_with_a_video_that_is_stopped_early(tmp_path):
    source = make_clip(tmp_path / "in.mp4", 100, sound="aac")
    with VideoReader(source) as video, VideoWriter(tmp_path / "out.mp4", like=video) as out:
        for frame in list(video)[:25]:
            out.write(frame.image, frame.time)
    with VideoReader(tmp_path / "out.mp4") as result:
        assert result.duration == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_turned_and_mirrored_video_is_read_as_players_show_it(tmp_path, degrees, mirrored):
    stored = scene(0)
    stored[:30] = 255

    def tune(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    shown = np.rot90(stored, degrees // 90)[:, :: -1 if mirrored else 1]
    with VideoReader(make_clip(tmp_path / "a.mp4", [stored], tune=tune)) as video:
        assert difference(next(iter(video)).image, shown) < 5


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".gif"])
def test_pure_colours_survive_in_every_format(tmp_path, suffix):
    bars = np.array([[(255, 0, 0), (0, 255, 0), (0, 0, 255), (128, 128, 128)]], np.uint8)
    with VideoWriter(tmp_path / f"a{suffix}", rate=10) as out:
        for _ in range(3):
            out.write(bars.repeat(32, 0).repeat(32, 1))
    frames = decoded(tmp_path / f"a{suffix}")
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.2])
    assert np.abs(frames[0].to_ndarray(format="bgr24")[16, 16::32] - bars.astype(int)).max() <= 4


@pytest.mark.parametrize(("transfer", "paper_white"), [(hdr.PQ, 148), (hdr.HLG, 191)])
def test_hdr_keeps_black_black_paper_bright_and_highlights_apart(transfer, paper_white):
    ramp = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
    mapped = hdr.tone_map(ramp, transfer)[0].astype(int)
    assert np.ptp(mapped, axis=1).max() <= 1
    assert mapped[0, 0] == 0
    assert 210 < mapped[paper_white, 0] < mapped[255, 0] - 15
    assert (np.diff(mapped[:, 0]) >= 0).all()


@given(
    st.lists(st.tuples(st.integers(1, 70), st.integers(1, 70), st.floats(0, 2)), min_size=1),
    st.sampled_from([".mp4", ".webm"]),
)
def test_frames_of_any_size_at_any_times_are_all_kept(tmp_path_factory, frames, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    times = np.cumsum([wait for *_, wait in frames]) - frames[0][2]
    with VideoWriter(path) as out:
        for (width, height, _), time in zip(frames, times, strict=True):
            out.write(np.full((height, width), 200, np.uint8), time)
    assert times_in(path) == pytest.approx(times, abs=0.001 * len(frames))


@pytest.mark.parametrize("name", ["a.avi", "a.h264", "a.ts"])
def test_reordered_or_unstamped_frames_get_even_times(tmp_path, name):
    with VideoReader(make_clip(tmp_path / name)) as video:
        assert np.diff([frame.time for frame in video]) == pytest.approx([0.04] * 19)


def test_joined_transport_streams_play_on_through_a_change_of_size(tmp_path):
    small = make_clip(tmp_path / "1.ts", 30).read_bytes()
    large = make_clip(tmp_path / "2.ts", [scene(0, (320, 180))] * 10).read_bytes()
    (tmp_path / "both.ts").write_bytes(small + large)
    copy(tmp_path / "both.ts", tmp_path / "out.mp4")
    assert np.diff(times_in(tmp_path / "out.mp4")) == pytest.approx([0.04] * 39)


def truncated(folder, name):
    index_first = {"options": {"movflags": "faststart"}} if name.endswith(".mp4") else {}
    noise = np.random.default_rng(0).integers(0, 256, (40, 48, 64, 3), np.uint8)
    path = make_clip(folder / name, list(noise), **index_first)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    return path


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_truncated_video_gives_its_good_frames_and_then_says_so(tmp_path, name):
    with pytest.raises(InputError, match=r"(\d+) frames") as failure:
        copy(truncated(tmp_path, name), tmp_path / "out.mp4")
    count = len(decoded(tmp_path / "out.mp4"))
    assert 10 < count < 30
    assert f" {count} frames" in str(failure.value)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_without_its_last_bytes_is_never_taken_for_whole(data, tmp_path, name):
    content = (data / "clips" / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(0.97 * len(content))])
    with pytest.raises(InputError), VideoReader(tmp_path / name) as video:
        for _ in video:
            pass


def test_a_failure_keeps_both_the_earlier_file_and_the_new_frames(tmp_path):
    (tmp_path / "out.mp4").write_bytes(b"earlier")
    with pytest.raises(InputError):
        copy(truncated(tmp_path, "cut.mp4"), tmp_path / "out.mp4")
    assert (tmp_path / "out.mp4").read_bytes() == b"earlier"
    assert len(decoded(tmp_path / "out.partial.mp4")) > 10


def test_no_frames_make_no_file(tmp_path):
    with pytest.raises(InputError, match="uint8"), VideoWriter(tmp_path / "out.mp4") as out:
        out.write(np.zeros((4, 4), float))
    VideoWriter(tmp_path / "out.mp4").close()
    assert not list(tmp_path.iterdir())


def test_the_output_can_never_be_the_input(tmp_path):
    source = make_clip(tmp_path / "in.mp4")
    (tmp_path / "link.mp4").symlink_to(source)
    with pytest.raises(InputError, match="would replace"):
        copy(source, tmp_path / "link.mp4")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
def test_a_full_disk_is_reported_under_the_files_name(tmp_path):
    (tmp_path / "out.mkv").symlink_to("/dev/full")
    with pytest.raises(OSError, match=r"out\.mkv") as failure:
        copy(make_clip(tmp_path / "in.mp4"), tmp_path / "out.mkv")
    assert failure.value.errno == errno.ENOSPC


@pytest.mark.parametrize("name", ["%d.mp4", "http:a.mp4", "-a.mp4", "é 写.MP4"])
def test_awkward_names_are_only_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    make_clip(tmp_path / name, 3)
    assert len(decoded(Path(copy(name, name.replace(".", "2."))))) == 3


@pytest.mark.parametrize("name", ["a.mp4", "a.txt", "empty.mkv", "missing.mp4", "sound.wav"])
def test_what_is_no_video_gives_one_line(tmp_path, name):
    (tmp_path / "a.mp4").write_text("not a video\n" * 500)
    (tmp_path / "a.txt").write_text("not a video\n" * 500)
    (tmp_path / "empty.mkv").touch()
    with av.open(tmp_path / "sound.wav", "w") as output:
        output.add_stream("pcm_s16le")
        output.start_encoding()
    with pytest.raises(salplug.InputError, match=rf"\A.*{name}: .*\Z"):
        VideoReader(tmp_path / name)


@given(
    st.sampled_from(
        [
            "rtsp://admin:{}@camera:554/live",
            "rtsp://{}@camera/live",
            "rtsp:/admin:{}@camera/live",
            "admin:{}@camera/live",
            "http://camera/video?user=admin&pwd={}",
            "rtsp://camera/user=admin_password={}_channel=1",
        ]
    ),
    st.text("@:/#?%&= ab", max_size=5),
)
def test_a_label_hides_any_password(url, awkward):
    label = names.label(url.format(f"hunter{awkward}hunter"))
    assert "hunter" not in label
    assert "***" in label
