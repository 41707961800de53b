import shutil
import subprocess

import pytest
from live.servers import MjpegCamera, RtspCamera
from media.clips import SALPLUG


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.fixture
def mjpeg():
    with MjpegCamera() as camera:
        yield camera


@pytest.fixture
def rtsp(tmp_path):
    with RtspCamera(program("mediamtx"), tmp_path) as camera:
        yield camera


@pytest.fixture
def start():
    """Starts `salplug stream` with its output piped, and ends what is left of it afterwards."""
    processes = []

    def start(*arguments, **options):
        command = [*SALPLUG, "stream", "--recipe", "cgvs", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, **pipes, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def tab(browser):
    """A page that may neither log an error nor load anything from another address."""
    problems = []
    with browser.new_context(viewport={"width": 1280, "height": 760}) as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda note: note.type == "error" and problems.append(note.text))
        page.on("request", lambda request: "127.0.0.1" in request.url or problems.append(request))
        yield page
    assert not problems
