"""Small videos with known content, made and inspected with PyAV alone."""

import json
import subprocess
import sys
from fractions import Fraction

import av
import cv2
import numpy as np

SALPLUG = [sys.executable, "-m", "salplug"]


def salplug_stream(*arguments, recipe="cgvs", **options):
    command = [*SALPLUG, "stream", "--recipe", recipe, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=120, **options)


def events_in(text):
    return [json.loads(line) for line in text.splitlines()]


def scene(index, size=(160, 120)):
    """A red disc that drifts to the right over a faintly textured green."""
    width, height = size
    texture = np.random.default_rng(0).integers(-12, 12, (12, 16, 1))
    image = cv2.resize((texture + np.array([70, 130, 60])).astype(np.uint8), size)
    centre = round(width * (0.3 + index % 80 / 200)), height // 2
    return cv2.circle(image, centre, height // 6, (30, 30, 220), -1)


def make_clip(path, images=20, *, codec="libx264", rate=25, sound=None, tune=None, **container):
    """With `sound` as a codec's name, there is silence but for a click at half a second."""
    if isinstance(images, int):
        images = [scene(index) for index in range(images)]
    with av.open(path.absolute(), "w", **container) as output:
        stream = output.add_stream(codec, rate)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if tune:
            tune(stream)
        if sound:
            track = output.add_stream(sound, 48000, layout="mono")
            samples = np.zeros((1, 48000 * len(images) // rate), np.float32)
            samples[0, 24000:24240] = 0.9 * np.sin(np.arange(240) / 4)
            frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = 48000, 0, Fraction(1, 48000)
            output.mux(track.encode(frame) + track.encode(None))
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = index
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def decoded(path):
    with av.open(path.absolute()) as container:
        return list(container.decode(video=0))


def click_time(path):
    """When the sound first gets loud, counted from the first picture."""
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            loud = np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.3)
            if len(loud):
                return frame.time + loud[0] / frame.sample_rate - decoded(path)[0].time
    return None


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()
