"""An index goes in; its map comes out, as one page that asks nothing of the network."""

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.map.content import describe
from enzyme.system import write_atomically

MAX_ENTITIES = 500
_SCRIPTS = ("elements.js", "viewport.js", "dish.js", "matching.js", "timeline.js", "panel.js", "main.js")


def map_page(index: Index, query: str | None = None, limit: int = 80) -> str:
    """The HTML of a map of the `limit` leading entities, or of those that have most to do with `query`."""
    if not 1 <= limit <= MAX_ENTITIES:
        raise EnzymeError(f"A map cannot show {limit:,} entities. Give a limit from 1 to {MAX_ENTITIES}.")
    style = _asset("page.css")
    script = '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))
    content = json.dumps(describe(index, query, limit), separators=(",", ":"), default=_fields)
    return Template(_asset("page.html")).substitute(
        style=style,
        style_hash=_policy_hash(style),
        script=script,
        script_hash=_policy_hash(script),
        content=content.replace("<", "\\u003c"),  # without a "<", nothing in a note can end the element that holds it
    )


def write_page(index: Index, file: Path, query: str | None = None, limit: int = 80) -> None:
    _check_destination(file)
    write_atomically(file, [map_page(index, query, limit).encode()])


def _fields(record: Any) -> dict[str, object]:
    return {name: getattr(record, name) for name in record.__slots__}


def _check_destination(file: Path) -> None:
    if file.is_dir():
        raise EnzymeError(f"{file} is a folder. Name a file, such as {file / 'petri.html'}.")
    if file.exists() and file.suffix.lower() not in (".html", ".htm"):
        raise EnzymeError(f"{file} exists and is not a web page, so it was left alone. Give a name that ends in .html.")
    if not file.parent.is_dir():
        raise EnzymeError(f"There is no folder {file.parent}. Make it, or name a file somewhere else.")


def _asset(name: str) -> str:
    return (files("enzyme.map") / "assets" / name).read_text(encoding="utf-8")


def _policy_hash(text: str) -> str:
    """How a Content-Security-Policy names the one inline script or style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
