import asyncio
import http.client
import json
import re
import signal
import socket
from urllib.parse import urlsplit

import aiohttp
import cv2
import numpy as np
import pytest
from media.clips import decoded, events_in, make_clip, salplug_stream
from playwright.sync_api import expect

expect.set_options(timeout=30_000)

RED_PIXELS = """() => {
  const canvas = document.getElementById("picture");
  const { data } = canvas.getContext("2d").getImageData(0, 100, canvas.width, canvas.height - 100);
  let red = 0;
  for (let at = 0; at < data.length; at += 4) red += data[at] > 180 && data[at + 1] < 80;
  return red;
}"""


def address_of(process):
    return re.search(r"http://\S+", process.stderr.readline())[0]


def socket_of(url):
    return url.replace("/?", "/socket?")


def status_of(url, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=20)
    connection.request("GET", f"{parts.path}?{parts.query}", headers=headers)
    with connection.getresponse() as response:
        return response.status


def until(tab, condition):
    for _ in range(300):
        if condition():
            return True
        tab.wait_for_timeout(100)
    return False


def test_only_the_printed_address_on_loopback_is_served(mjpeg, start):
    url = address_of(start(mjpeg.url))
    host, port = urlsplit(url).netloc, urlsplit(url).port
    assert host.startswith("127.0.0.1:")
    assert status_of(url) == status_of(url, Host="localhost:9000") == 200
    assert status_of(url, Origin=f"http://{host}") == 200
    for path in ("/", "/page.js", "/page.css", "/socket"):
        for query in ("", "token=", "token=wrong", "token=%C3%A9"):
            assert status_of(f"http://{host}{path}?{query}") == 403
    for address in (url, socket_of(url)):
        assert status_of(address, Host=f"example.com:{port}") == 403
        assert status_of(address, Origin="http://example.com") == 403
        assert status_of(address, Origin="http://127.0.0.1:1") == 403


def test_a_port_in_use_gives_one_line(mjpeg):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        done = salplug_stream(mjpeg.url, "--port", listener.getsockname()[1], text=True)
    assert done.returncode == 1
    assert re.fullmatch(r"salplug: cannot serve the preview .* in use\n", done.stderr)


def test_stuck_and_unruly_tabs_hold_up_neither_the_run_nor_other_tabs(mjpeg, start, tmp_path):
    (tmp_path / "mine.toml").write_text('priors = ["center"]')
    process = start(mjpeg.url)
    url = socket_of(address_of(process))

    async def visit():
        async with aiohttp.ClientSession() as session:
            stuck, good = await session.ws_connect(url), await session.ws_connect(url)
            for _ in range(500):
                await stuck.send_json({"view": "overlay"})
            for nonsense in ("{", "[]", '{"view": []}', '{"camera": true}'):
                await stuck.send_str(nonsense)
            await stuck.send_bytes(b"no picture")
            await good.receive_json()
            await good.send_json({"recipe": str(tmp_path / "mine.toml")})
            assert "no recipe" in (await good.receive_json())["problem"]
            times = []
            for _ in range(10):
                await good.send_json({"view": "map"})
                message = await good.receive_bytes(timeout=20)
                end = 4 + int.from_bytes(message[:4])
                times.append(json.loads(message[4:end])["time"])
                assert cv2.imdecode(np.frombuffer(message[end:], np.uint8), 0).max() > 200
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
            return times

    assert (np.diff(asyncio.run(visit())) > 0).all()
    assert process.stderr.read() == ""


def test_the_page_shows_the_run_and_steers_it(mjpeg, start, tab):
    process = start(mjpeg.url.replace("//", "//admin:hunter2@"), "--preview", "--events", "-")
    tab.goto(address_of(process))
    expect(tab.locator("#status")).to_have_text("Running")
    expect(tab.locator("#focus")).to_contain_text("Object")
    expect(tab.locator("#weights")).to_contain_text("red-green")
    expect(tab.locator("#fps")).to_have_text(re.compile(r"[1-9]"))
    expect(tab.locator("#lag")).to_have_text(re.compile(r"\d"))
    assert "hunter2" not in tab.content()
    assert until(tab, lambda: tab.evaluate(RED_PIXELS) > 10000)

    for view in ("Map", "Prior"):
        tab.get_by_text(view, exact=True).click()
        assert until(tab, lambda: tab.evaluate(RED_PIXELS) == 0)

    tab.locator("#recipe").select_option("sig")
    expect(tab.locator("#events")).to_contain_text("cut")
    expect(tab.locator("#recipe")).to_have_value("sig")

    mjpeg.state = "down"
    expect(tab.locator("#status")).to_have_text("No signal")
    mjpeg.state = "up"
    expect(tab.locator("#status")).to_have_text("Running")

    process.send_signal(signal.SIGINT)
    expect(tab.locator("#status")).to_have_text("Ended")
    frames = [event["frame"] for event in events_in(process.stdout.read())]
    assert frames == sorted(frames)


def test_a_files_name_stays_text(start, tab, tmp_path):
    path = make_clip(tmp_path / "<img src=x onerror=alert(1)>.mp4", 1500)
    tab.goto(address_of(start(path)))
    expect(tab.locator("#source")).to_have_text(str(path))
    assert tab.locator("img").count() == 0


def test_the_browser_sends_its_own_camera(start, tab, tmp_path):
    out = tmp_path / "out.mp4"
    process = start("browser", "-o", out, "--camera-size", "320x240", "--events", "-")
    url = address_of(process)
    tab.goto(url)
    expect(tab.locator("#status")).to_have_text("Running")

    other = tab.context.new_page()
    other.goto(url)
    expect(other.locator("#status")).to_have_text("Running")
    tab.close()
    other.get_by_text("Use this camera").click()
    expect(other.locator("#status")).to_have_text("Running")

    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130
    assert "gap" in [event["event"] for event in events_in(process.stdout.read())]
    last = decoded(out)[-1].to_ndarray(format="bgr24")
    assert last.shape == (240, 320, 3)
    assert last.mean((0, 1)).argmax() == 1  # Chromium's test pattern is green


def test_a_browser_that_never_comes_gives_one_line():
    done = salplug_stream("browser", "--timeout", 0.2, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == [
        "salplug: the browser's camera: no picture within 0.2 s"
    ]


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_a_browser_plays_what_is_written(browser, tmp_path, suffix):
    out = tmp_path / f"out{suffix}"
    salplug_stream(make_clip(tmp_path / "in.mkv", 25, sound="ac3"), "-o", out, check=True)
    with browser.new_page() as page:
        page.goto(out.as_uri())
        page.evaluate("document.querySelector('video').play()")
        page.wait_for_function("document.querySelector('video').ended")
        assert page.evaluate("document.querySelector('video').videoWidth") == 160
        assert page.evaluate("document.querySelector('video').webkitAudioDecodedByteCount") > 0
