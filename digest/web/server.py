"""`digest serve`: listen, open the workspace, print the address, and serve until stopped."""

import errno
import gc
import ipaddress
import os
import re
import secrets
import signal
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import closing
from urllib.parse import quote

import uvicorn

from digest.session.options import Options
from digest.session.workspace import Workspace
from digest.web import limits
from digest.web.app import Site
from digest.web.guard import Access
from enzyme import EnzymeError, can_ask
from enzyme.console.program import say

DEFAULT_PORT = 8737
SHUTDOWN_SECONDS = 3
GC_ALLOCATIONS = 5000  # a command that soon exits collects garbage far more rarely


class Server(uvicorn.Server):
    """Keeps no access log, for the page's address holds the token."""

    def __init__(self, site: Site) -> None:
        config = uvicorn.Config(
            site.app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            access_log=False,
            log_config=None,
            server_header=False,
            proxy_headers=False,
            limit_concurrency=limits.CONNECTIONS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        super().__init__(config)
        self._site = site

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._site.turns.cancel_all()
        await super().shutdown(sockets)


def serve(
    options: Options, *, host: str, port: int | None, allowed_hosts: Sequence[str], allowed_origins: Sequence[str]
) -> None:
    token = _token()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that a refresh in progress is stopped too
    with listen(host, port) as listener, Workspace(options, say, may_ask=can_ask()) as workspace:
        if can_ask() and not workspace.model_choice.ready:
            workspace.model()  # a download is agreed to here and now, not in the middle of someone's question
        access = _access(token, listener, [host, *allowed_hosts], allowed_origins)
        with closing(Site(workspace, access, say)) as site:
            threading.Thread(target=site.chats.warm_up, daemon=True).start()
            gc.freeze()
            gc.set_threshold(GC_ALLOCATIONS)
            _announce(listener, access)
            Server(site).run([listener])


def listen(host: str, port: int | None) -> socket.socket:
    """With no `port`, the usual one, or any free one if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise EnzymeError(f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Nagle's algorithm would hold up each reply
    return listener


def _token() -> str:
    token = os.environ.get("DIGEST_TOKEN") or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[!-~]+", token):
        raise EnzymeError("DIGEST_TOKEN travels in an HTTP header, so it must be ASCII, with no spaces.")
    return token


def _access(token: str, listener: socket.socket, hosts: Sequence[str], origins: Sequence[str]) -> Access:
    on_network = not ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    if on_network:
        hosts = [*hosts, socket.gethostname(), f"{socket.gethostname()}.local"]
    return Access(token, {name.lower() for name in hosts}, {it.lower().rstrip("/") for it in origins}, on_network)


def _announce(listener: socket.socket, access: Access) -> None:
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    root = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
    print(f"{root}/?token={quote(access.token, safe='')}", flush=True)
    say(f"Open that address in a browser, or in Obsidian's Web viewer. The API is at {root}/v1. Ctrl-C stops.")
    if access.on_network:
        say("Other machines can reach it at this one's address, over plain HTTP: use a network that you trust.")
