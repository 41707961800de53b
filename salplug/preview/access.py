"""Who may see the page. It shows a private camera, so every request has to prove itself."""

from __future__ import annotations

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from aiohttp import web


class Access:
    """A random token, and the host names under which the server expects to be reached."""

    def __init__(self, host: str) -> None:
        self.token = secrets.token_urlsafe(24)
        address = _address(host)
        self._private = host == "localhost" or (address is not None and address.is_loopback)
        self._names = {"localhost", host.lower()}
        if not self._private:
            machine = socket.gethostname().lower()
            self._names |= {machine, f"{machine}.local"}

    def check(self, request: web.Request) -> None:
        """Raises `HTTPForbidden`. Any port passes, since tunnels and containers change it."""
        host = request.headers.get("Host", "")
        if not self._is_ours(host):
            raise web.HTTPForbidden(text="This host name is not served here.\n")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="Other sites may not use this page.\n")
        token = request.query.get("token", "")
        if not (token.isascii() and secrets.compare_digest(token, self.token)):
            raise web.HTTPForbidden(text="Open the whole address that salplug printed.\n")

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot own a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if (address := _address(name)) is not None:
            return address.is_loopback or not self._private
        return name in self._names


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
