"""What the page asks of the vault with no model: the open note, search, names, suggestions and the map.

Starlette runs a handler that is not `async` on a thread, so none of these holds up an answer.
"""

import heapq
from functools import partial
from itertools import zip_longest

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

import enzyme
from digest.session.workspace import Workspace
from digest.web import limits
from digest.web.markdown import plain_text, tree_of
from digest.web.views import excerpt_view, note_url, note_view
from digest.web.wire import field, json_response, read_json
from enzyme import Excerpt, Index, fold

SEARCH_RESULTS = 15
COMPLETIONS = 8
RELATED_NOTES = 6
RELATED_CANDIDATES = 40  # a well-linked note's nearest are mostly linked already
SUGGESTIONS = 4


class VaultRoutes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._names: tuple[str, list[tuple[str, str]]] = "", []  # an index's version, and its notes' folded names

    def routes(self) -> list[Route]:
        return [
            Route("/api/state", self._state),
            Route("/api/overview", self._overview),
            Route("/api/related", self._related),
            Route("/api/search", self._search),
            Route("/api/names", self._complete_name),
            Route("/api/markdown", self._read_markdown, methods=["POST"]),
            Route("/map", self._map),
        ]

    def _state(self, _: Request) -> Response:
        """The page polls this, and asks for the rest again only when it changes."""
        index = self._workspace.index
        path = index.files.open_note() if index.files else None
        open_note = note_view(path, index) if path else None
        return json_response(
            {"version": _version(index), "open_note": open_note, "trouble": self._workspace.refresh_failure}
        )

    def _overview(self, _: Request) -> Response:
        petri = self._workspace.index.petri()
        overview = {
            "vault": self._workspace.owner.resolve().name,
            "model": self._workspace.model_choice.name,
            "notes": petri.notes,
            "suggestions": _suggestions(petri),
        }
        return json_response(overview)

    def _related(self, request: Request) -> Response:
        index = self._workspace.index
        path = request.query_params.get("note", "")
        if not index.shows(path):
            return json_response({"notes": [], "indexed": False})
        unlinked = [note for note in index.related(path, limit=RELATED_CANDIDATES) if not note.linked]
        return json_response({"notes": [_snippet(it, index) for it in unlinked[:RELATED_NOTES]], "indexed": True})

    def _search(self, request: Request) -> Response:
        index, scope = self._workspace.index, self._workspace.scope
        query = request.query_params.get("q", "")[: limits.SEARCH_CHARACTERS]
        if not query.strip():
            return json_response({"results": [], "weak": False})
        self._workspace.wait_for_embedder()
        found = index.catalyze(query, limit=SEARCH_RESULTS, folders=scope.folders, tags=scope.tags)
        results = [_snippet(result, index) | {"date": result.date} for result in found.results]
        return json_response({"results": results, "weak": found.familiarity == "none"})

    def _complete_name(self, request: Request) -> Response:
        index = self._workspace.index
        version, names = self._names
        if version != _version(index):
            names = [(fold(name), name) for name in set(index.note_names())]
            self._names = _version(index), names
        typed = fold(request.query_params.get("q", ""))
        ranked = ((not folded.startswith(typed), len(name), name) for folded, name in names if typed in folded)
        best = [name for *_, name in heapq.nsmallest(COMPLETIONS, ranked)]
        return json_response({"names": [name for name in best if index.resolve(name)]})  # a tag may hide one at once

    async def _read_markdown(self, request: Request) -> Response:
        """Most excerpts are never opened, so each is parsed only when it is."""
        text = field(await read_json(request), "text", str, "")[: limits.PROMPT_CHARACTERS]
        blocks = await run_in_threadpool(tree_of, text, partial(note_url, self._workspace.index))
        return json_response({"blocks": blocks})

    def _map(self, _: Request) -> Response:
        """The map's own policy, in its HTML, allows only its own script and style."""
        page = enzyme.map_page(self._workspace.index)
        return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'self'"})


def _snippet(excerpt: Excerpt, index: Index) -> dict[str, object]:
    return excerpt_view(excerpt, index) | {"text": plain_text(excerpt.content)}


def _version(index: Index) -> str:
    return f"{index.path.stat().st_mtime_ns} {index.rules}"


def _suggestions(petri: enzyme.Petri) -> list[dict[str, str]]:
    """One catalyst from each leading entity in turn. A vault without any gets plain questions about its entities."""
    by_entity = [[{"text": it.text, "about": _written(entity)} for it in entity.catalysts] for entity in petri.entities]
    catalysts = [catalyst for round_ in zip_longest(*by_entity) for catalyst in round_ if catalyst]
    named = [_written(entity) for entity in petri.entities if entity.type in ("tag", "link")]
    plain = ["What themes keep coming up?", "What tasks are open?", *(f"Summarise {name}" for name in named)]
    return [*catalysts, *({"text": text, "about": ""} for text in plain)][:SUGGESTIONS] if petri.notes else []


def _written(entity: enzyme.PetriEntity) -> str:
    return {"tag": "#{}", "link": "[[{}]]", "folder": "{}/"}.get(entity.type, "{}").format(entity.name)
