"""Video at 1080p: rates against plain decoding and transcoding, lag, and a long soak.

    python benchmarks/video.py [--recipe objects] [--clip VIDEO] [--lag] [--soak 50000]

Without --clip, the camera pans over one of scikit-image's photos while another crosses it.
"""

from __future__ import annotations

import argparse
import asyncio
import itertools
import multiprocessing
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import aiohttp
import av
import cv2
import numpy as np
import psutil
import skimage.data

import salplug
from salplug.media.encoder import format_of
from salplug.runner import process_video

WIDTH, HEIGHT, RATE = 1920, 1080, 30
CLOCK_BITS = 24


def scene(frames: int) -> Iterator[np.ndarray]:
    """With fine grain, so that it is about as costly to code as what a camera records."""
    ground = cv2.resize(skimage.data.coffee()[..., ::-1], (WIDTH + 400, HEIGHT + 200))
    ground = cv2.add(ground, np.random.default_rng(0).integers(0, 14, ground.shape, np.uint8))
    cat = cv2.resize(skimage.data.chelsea()[..., ::-1], (540, 360))
    for phase in (1 - np.cos(np.arange(frames) / 40)) / 2:
        left, top, x = round(400 * phase), round(200 * phase), round(1300 * (1 - phase))
        image = ground[top : top + HEIGHT, left : left + WIDTH].copy()
        image[600:960, x : x + 540] = cat
        yield image


def encode(frames: Iterator[av.VideoFrame], target: Path, options: dict[str, str]) -> None:
    first = next(frames)
    with av.open(target, "w") as output:
        stream = output.add_stream("libx264", RATE, options)
        stream.codec_context.width, stream.codec_context.height = first.width, first.height
        stream.codec_context.thread_type = "AUTO"
        for index, frame in enumerate(itertools.chain([first], frames)):
            frame.pts, frame.time_base, frame.pict_type = (
                index,
                1 / stream.codec_context.framerate,
                0,
            )
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))


def decode(clip: Path) -> Iterator[av.VideoFrame]:
    with av.open(clip) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        yield from container.decode(video=0)


def rates(clip: Path, detector: salplug.Detector, repeats: int) -> None:
    count = sum(1 for _ in decode(clip))
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.mp4")
        jobs: dict[str, Callable[[], object]] = {
            "decoding alone": lambda: sum(1 for _ in decode(clip)),
            "step.focus": lambda: sum(bool(s.focus) for s in salplug.stream(clip, detector)),
            "plain transcoding": lambda: encode(decode(clip), out, dict(format_of(out).options)),
            "writing the overlay": lambda: process_video(clip, out, recipe=detector),
        }
        runs = [[timed(job) for job in jobs.values()] for _ in range(repeats)]
    wall, cpu = np.median(runs, axis=0).T
    print(f"{count} frames, {cv2.getNumberOfCPUs()} cores, median of {repeats}\n")
    print("| Work | Frames a second | CPU ms a frame | Rate against its floor | By CPU time |")
    print("|---|---|---|---|---|")
    for row, name in enumerate(jobs):
        ratios = f"{wall[row - 1] / wall[row]:.2f} | {cpu[row - 1] / cpu[row]:.2f}"
        figures = f"{count / wall[row]:.0f} | {1e3 * cpu[row] / count:.1f}"
        print(f"| {name} | {figures} | {ratios if row % 2 else '|'} |")


def timed(job: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    return time.perf_counter() - wall, time.process_time() - cpu


def milliseconds() -> int:
    return round(time.time() * 1000) % 2**CLOCK_BITS


def serve_camera(port: Any, rate: float, stamped: bool) -> None:
    """MJPEG on loopback. A stamped frame carries its time of capture as a row of squares."""
    images = list(scene(60))
    images += images[::-1]
    ready = [cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1] for image in images]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(ConnectionError):
                for image, jpeg in itertools.cycle(zip(images, ready, strict=True)):
                    time.sleep(-time.monotonic() % (1 / rate))
                    if stamped:
                        bits = milliseconds() >> np.arange(CLOCK_BITS) & 1
                        image[:16, : 16 * CLOCK_BITS] = 255 * bits.repeat(16)[:, None]
                        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpeg) + jpeg.tobytes() + b"\r\n")

        def log_message(self, *_: object) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    port.put(server.server_port)
    server.serve_forever()


@contextmanager
def camera(rate: float, *, stamped: bool) -> Iterator[str]:
    context = multiprocessing.get_context("spawn")
    port = context.Queue()
    process = context.Process(target=serve_camera, args=(port, rate, stamped))
    process.start()
    try:
        yield f"http://127.0.0.1:{port.get(timeout=120)}/"
    finally:
        process.kill()


def lag(detector: salplug.Detector) -> None:
    lags = []
    with camera(RATE, stamped=True) as url:
        for step in salplug.stream(url, detector, duration=20):
            bits = step.image[8, 8 : 16 * CLOCK_BITS : 16, 1] > 127
            lags.append((milliseconds() - bits @ 2 ** np.arange(CLOCK_BITS)) % 2**CLOCK_BITS)
            time.sleep(5 / RATE)
    print("\n| Consumer five times too slow | Median lag, ms | Longest |\n|---|---|---|")
    for number, part in enumerate(np.array_split(lags[1:], 4), 1):
        print(f"| quarter {number} of 20 s | {statistics.median(part):.0f} | {part.max()} |")


async def come_and_go(url: str, done: threading.Event) -> None:
    """Tabs that watch for a while, and leave in the middle of a picture."""
    async with aiohttp.ClientSession() as session:
        for view in itertools.cycle(["overlay", "map", "prior"]):
            if done.is_set():
                return
            with suppress(aiohttp.ClientError, ConnectionError):
                async with session.ws_connect(url.replace("/?", "/socket?")) as tab:
                    for _ in range(20):
                        await tab.send_json({"view": view})
                        await tab.receive()
            await asyncio.sleep(0.5)


def soak(recipe: str, frames: int, rate: float) -> None:
    print("\n| Frames | Memory, MB | Threads |\n|---|---|---|")
    with camera(rate, stamped=False) as url:
        command = [sys.executable, "-m", "salplug", "stream", url, "--recipe", recipe, "--preview"]
        start = partial(subprocess.Popen, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        with start([*command, "--events", "-", "--track"]) as run:
            page = next(line for line in run.stderr if "preview at" in line).split()[-1]
            done = threading.Event()
            threading.Thread(target=asyncio.run, args=[come_and_go(page, done)]).start()
            try:
                process, due = psutil.Process(run.pid), frames // 10
                for line in run.stdout:
                    if (frame := int(re.findall(r'"frame": (\d+)', line)[0])) >= due:
                        megabytes = process.memory_info().rss / 1e6
                        print(
                            f"| {frame} | {megabytes:.0f} | {process.num_threads()} |", flush=True
                        )
                        due += frames // 10
                    if frame >= frames:
                        break
            finally:
                done.set()
                run.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--recipe", default="objects")
    parser.add_argument("--clip", type=Path, help="an H.264 video to use instead")
    parser.add_argument("--frames", type=int, default=300, help="the length of the made clip")
    parser.add_argument("--repeats", type=int, default=3, help="0 leaves the rates out")
    parser.add_argument("--lag", action="store_true")
    parser.add_argument("--soak", type=int, metavar="FRAMES")
    parser.add_argument("--soak-rate", type=float, default=60, help="of the soak's camera")
    args = parser.parse_args()
    detector = salplug.create(args.recipe)
    detector.detect(next(scene(1)))  # loads the model

    if args.repeats:
        with tempfile.TemporaryDirectory() as folder:
            clip = args.clip or Path(folder, "clip.mp4")
            if not args.clip:
                frames = (av.VideoFrame.from_ndarray(x, "bgr24") for x in scene(args.frames))
                encode(frames, clip, {"preset": "veryfast", "b": "10M"})
            rates(clip, detector, args.repeats)
    if args.lag:
        lag(detector)
    if args.soak:
        soak(args.recipe, args.soak, args.soak_rate)


if __name__ == "__main__":
    main()
