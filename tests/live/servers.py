"""Network cameras on loopback, which can be made to misbehave."""

import itertools
import socket
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
from media.clips import scene


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class MjpegCamera(ThreadingHTTPServer):
    """Set `state` to "stalled", "down" or "up". Each frame's top rows hold its number in binary."""

    def __init__(self, size=(320, 240), rate=30):
        super().__init__(("127.0.0.1", 0), _MjpegHandler)
        self.size, self.rate, self.state = size, rate, "up"
        self.sent = 0
        self.url = f"http://127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.state = "down"
        self.shutdown()
        self.server_close()

    def next_jpeg(self):
        self.sent += 1
        image = scene(self.sent, self.size)
        for bit in range(16):
            image[:8, 8 * bit : 8 * bit + 8] = 255 * (self.sent >> bit & 1)
        return cv2.imencode(".jpg", image)[1].tobytes()

    def frames_behind(self, image):
        return self.sent - sum(int(image[4, 8 * bit + 4, 1] > 127) << bit for bit in range(16))


class _MjpegHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        if camera.state == "down":
            self.send_error(503)
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(ConnectionError):
            while camera.state != "down":
                if camera.state == "up":
                    jpeg = camera.next_jpeg()
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")
                time.sleep(1 / camera.rate)

    def log_message(self, *_):
        pass


class RtspCamera:
    """mediamtx, and a thread that publishes H.264 to it for as long as it lives."""

    def __init__(self, program, folder):
        port = free_port()
        self.url = f"rtsp://127.0.0.1:{port}/camera"
        unused = "".join(f"{name}: no\n" for name in ("rtmp", "hls", "webrtc", "srt"))
        (folder / "mediamtx.yml").write_text(
            f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n{unused}paths:\n  camera:\n"
        )
        self._command, self._folder = [program, "mediamtx.yml"], folder

    def __enter__(self):
        self.start((320, 240))
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self, size):
        self._server = subprocess.Popen(self._command, cwd=self._folder, stdout=subprocess.DEVNULL)
        publishing = threading.Event()
        self._publisher = threading.Thread(target=self._publish, args=[size, publishing])
        self._publisher.start()
        if not publishing.wait(20):
            self.kill()
            raise TimeoutError("mediamtx did not start")

    def kill(self):
        self._server.kill()
        self._server.wait()
        self._publisher.join()

    def _publish(self, size, publishing):
        while self._server.poll() is None:
            time.sleep(0.1)
            options = {"rtsp_transport": "tcp"}
            with suppress(av.FFmpegError), av.open(self.url, "w", "rtsp", options) as output:
                stream = output.add_stream("libx264", 25, {"tune": "zerolatency", "g": "10"})
                stream.codec_context.width, stream.codec_context.height = size
                for index in itertools.count():
                    frame = av.VideoFrame.from_ndarray(scene(index, size), "bgr24")
                    output.mux(stream.encode(frame))
                    publishing.set()
                    time.sleep(0.04)
