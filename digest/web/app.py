"""The ASGI application: a guard, and behind it the page, the routes that it calls, and the OpenAI API."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import PurePosixPath

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from digest.session.workspace import Workspace
from digest.web.chat_routes import ChatRoutes
from digest.web.following import Follower
from digest.web.guard import Access, Guard
from digest.web.openai_api import OpenAIApi
from digest.web.turns import Turns
from digest.web.vault_routes import VaultRoutes
from digest.web.wire import error_response
from enzyme import EnzymeError

# Trusted Types makes the browser refuse any string as HTML. Only the map's frame may open an obsidian: link.
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self' obsidian:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'"
)
# Not from `mimetypes`, which on Windows asks a registry that often calls scripts plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}


class Site:
    """`app` is the ASGI application. Close the site before its workspace."""

    def __init__(self, workspace: Workspace, access: Access, tell: Callable[[str], None]) -> None:
        self._files = {file.name: file.read_bytes() for file in (files("digest.web") / "static").iterdir()}
        self.turns = Turns(workspace)
        self._follower = Follower(workspace, tell)
        self.chats = ChatRoutes(workspace, self.turns, self._follower)
        routes = [
            Route("/", self._home),
            Route("/static/{name}", self._static),
            *self.chats.routes(),
            *VaultRoutes(workspace).routes(),
            *OpenAIApi(workspace, self.turns, self._follower).routes(),
        ]
        failures = (EnzymeError, OSError, HTTPException, ClientDisconnect, Exception)
        app = Starlette(routes=routes, exception_handlers=dict.fromkeys(failures, _on_failure))
        # The page holds no data. It drops the token from its address, so a reload comes without one, and gets this.
        self.app = Guard(app, access, locked=self._page(401))

    def close(self) -> None:
        self.turns.close()
        self._follower.close()

    def _page(self, status: int) -> Response:
        return HTMLResponse(self._files["index.html"], status, {"Content-Security-Policy": _PAGE_POLICY})

    async def _home(self, _: Request) -> Response:
        return self._page(200)

    async def _static(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in self._files:
            raise HTTPException(404)
        return Response(self._files[name], media_type=_MEDIA_TYPES.get(PurePosixPath(name).suffix))


async def _on_failure(_: Request, error: Exception) -> Response:
    return error_response(error)
