"""Serving the page, on a thread of its own.

A tab asks for one picture at a time and gets the newest, so nothing ever queues up for it.
"""

from __future__ import annotations

import asyncio
import json
import logging
import socket
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import resources
from typing import Any, Self

from aiohttp import WSMsgType, web

from salplug.errors import InputError, one_line
from salplug.preview.access import Access
from salplug.preview.board import VIEWS, Board
from salplug.preview.camera import BrowserCamera
from salplug.preview.recipes import Recipes
from salplug.runner import Moment, Run

_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

# aiohttp logs a traceback for each malformed request, which is the sender's problem, not ours.
_http_log = logging.getLogger(__name__)
_http_log.setLevel(logging.CRITICAL)


class Preview:
    """Serves the page at `url` while the block runs. Give it each moment through `show`."""

    def __init__(
        self, run: Run, host: str, port: int, *, recipe: str, camera: BrowserCamera | None = None
    ) -> None:
        self._source, self._live = run.feed.name, run.live
        self._recipes = Recipes(run, recipe)
        self._camera = camera
        self._access = Access(host)
        self._listener = _listen(host, port)
        shown = {"": "localhost", "0.0.0.0": "localhost", "::": "localhost"}.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        self.url = f"http://{shown}:{self._listener.getsockname()[1]}/?token={self._access.token}"
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(2, "salplug-preview"))
        self._board = Board(self._loop)
        self._tabs: set[web.WebSocketResponse] = set()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._main, name="salplug-preview", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(2)

    def show(self, moment: Moment) -> None:
        """Returns at once, whatever the tabs are doing."""
        # A recording is read ahead on purpose, which is no lag.
        self._board.post(moment, moment.arrival.clock if self._live else time.monotonic())

    def _main(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        @web.middleware
        async def guard(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            self._access.check(request)
            return await handler(request)

        app = web.Application(middlewares=[guard])
        app.add_routes([web.get(path, self._file) for path in _FILES])
        app.add_routes([web.get("/socket", self._tab)])
        runner = web.AppRunner(app, access_log=None, logger=_http_log, shutdown_timeout=0.2)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        await self._stop.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(0.3):
                await asyncio.gather(*(tab.close() for tab in self._tabs))
        await runner.cleanup()

    async def _file(self, request: web.Request) -> web.Response:
        name, kind = _FILES[request.path]
        text = (resources.files(__package__) / "page" / name).read_text("utf-8")
        text = text.replace("{token}", self._access.token)
        return web.Response(text=text, content_type=kind, headers=_HEADERS)

    async def _tab(self, request: web.Request) -> web.WebSocketResponse:
        tab = web.WebSocketResponse(compress=False, heartbeat=30, max_msg_size=16 << 20)
        await tab.prepare(request)
        wanted: asyncio.Queue[str] = asyncio.Queue(1)
        sending = asyncio.create_task(self._send_pictures(tab, wanted))
        self._tabs.add(tab)
        try:
            await self._greet(tab)
            async for message in tab:
                if message.type is WSMsgType.BINARY:
                    await self._take_frame(tab, message.data)
                elif message.type is WSMsgType.TEXT:
                    await self._obey(tab, _parsed(message.data), wanted)
        except ConnectionError:
            pass
        finally:
            sending.cancel()
            self._tabs.discard(tab)
            if self._camera and self._camera.owner is tab:
                self._camera.owner = None
        return tab

    async def _greet(self, tab: web.WebSocketResponse) -> None:
        hello: dict[str, Any] = {"source": self._source, "recipes": self._recipes.names}
        if self._camera:
            hello |= {"camera": self._camera.wish(), "taken": self._camera.owner is not None}
        await tab.send_json({"type": "hello", "recipe": self._recipes.current, **hello})

    async def _obey(
        self, tab: web.WebSocketResponse, order: dict[str, Any], wanted: asyncio.Queue[str]
    ) -> None:
        if order.get("view") in VIEWS and wanted.empty():
            wanted.put_nowait(order["view"])
        if order.get("camera") and self._camera:
            self._camera.owner = tab
        if "recipe" in order:
            problem = None
            try:
                await asyncio.to_thread(self._recipes.switch, order["recipe"])
            except Exception as error:  # a plugin's recipe may fail in any way; the run goes on
                problem = one_line(error)
            await tab.send_json(
                {"type": "recipe", "recipe": self._recipes.current, "problem": problem}
            )

    async def _take_frame(self, tab: web.WebSocketResponse, jpeg: bytes) -> None:
        if self._camera and self._camera.owner is tab:
            await asyncio.to_thread(self._camera.receive, jpeg)
            await tab.send_json({"type": "received"})
        else:
            await tab.send_json({"type": "replaced"})

    async def _send_pictures(self, tab: web.WebSocketResponse, wanted: asyncio.Queue[str]) -> None:
        seen = 0
        with suppress(ConnectionError):
            while True:
                view = await wanted.get()
                seen, facts, jpeg = await self._board.newer_than(seen, view)
                text = json.dumps(facts | {"recipe": self._recipes.current}).encode()
                await tab.send_bytes(len(text).to_bytes(4) + text + jpeg)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the second is how a malformed name is reported
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"cannot serve the preview on {host}, port {port}: {reason}") from None


def _parsed(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(order := json.loads(text), dict):
            return order
    return {}
