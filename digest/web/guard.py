"""Who may come in. Each request's Host, Origin and token are checked here, before any route sees it."""

import ipaddress
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from digest.web.wire import Refusal, error_response

OBSIDIAN_ORIGINS = ("app://obsidian.md", "capacitor://localhost")  # its desktop and iOS apps
_PAGES = ("/", "/map")  # a browser navigates to these, so it can give the token only in the address
_ON_EVERY_RESPONSE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",  # each page sets its own
}


@dataclass(frozen=True, slots=True)
class Access:
    """`hosts` are names besides localhost. `origins` are other sites that may call the API, with the token."""

    token: str
    hosts: Collection[str] = ()
    origins: Collection[str] = ()
    on_network: bool = False

    def allows_host(self, header: str) -> bool:
        """Against DNS rebinding, in which another site's name comes to mean this machine. An address cannot do that."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
            if name == "localhost" or name in self.hosts:
                return True
            return ipaddress.ip_address(name).is_loopback or self.on_network
        except ValueError:
            return False

    def has_token(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            given = request.query_params.get("token", "") if request.scope["path"] in _PAGES else ""
        return secrets.compare_digest(given.strip().encode(), self.token.encode())


class Guard:
    """ASGI middleware. Without the token, it serves only the page's own code and the `locked` page."""

    def __init__(self, app: ASGIApp, access: Access, locked: Response) -> None:
        self._app, self._access, self._locked = app, access, locked

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        added = dict(_ON_EVERY_RESPONSE)
        if self._is_api_client(request):
            added |= _cors_headers(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(raw=list(message["headers"]))
                for name, value in added.items():
                    headers.setdefault(name, value)
                message = {**message, "headers": headers.raw}
            await send(message)

        await self._handler(request)(scope, receive, send_with_headers)

    def _handler(self, request: Request) -> ASGIApp:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._access.allows_host(host):
            cure = "Use the address that `digest serve` printed, or start it with --allow-host NAME."
            return error_response(Refusal(403, "host_not_allowed", f"This server does not go by that name. {cure}"))
        if origin not in (None, f"http://{host}", f"https://{host}") and not self._is_api_client(request):
            cure = "To let one use the API, start `digest serve` with --allow-origin URL."
            return error_response(Refusal(403, "origin_not_allowed", f"Other sites may not call this server. {cure}"))
        if request.method == "OPTIONS" and self._is_api_client(request):
            return Response(status_code=204)  # a CORS preflight never carries the key
        if self._access.has_token(request) or request.scope["path"].startswith("/static/"):
            return self._app
        if request.scope["path"] == "/":
            return self._locked
        cure = "Give the one in the address that `digest serve` printed, as a bearer key."
        return error_response(Refusal(401, "invalid_api_key", f"The token is missing or wrong. {cure}"))

    def _is_api_client(self, request: Request) -> bool:
        origin = request.headers.get("origin")
        return request.scope["path"].startswith("/v1/") and origin in (*OBSIDIAN_ORIGINS, *self._access.origins)


def _cors_headers(request: Request) -> dict[str, str]:
    return {
        "Access-Control-Allow-Origin": request.headers["origin"],
        "Access-Control-Allow-Methods": "GET, POST",
        # OpenAI's JavaScript client sends headers of its own, which change between releases.
        "Access-Control-Allow-Headers": request.headers.get("access-control-request-headers", "authorization"),
        "Access-Control-Allow-Private-Network": "true",
        "Vary": "Origin",
    }
