"""Writing the map as one file that asks nothing of the network."""

import base64
import hashlib
import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template

from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.map.content import describe
from enzyme.system import write_atomically

MAX_ENTITIES = 500
_SCRIPTS = ("elements.js", "dish.js", "timeline.js", "panel.js", "main.js")


def write_page(index: Index, file: Path, query: str | None = None, limit: int = 80) -> None:
    if not 1 <= limit <= MAX_ENTITIES:
        raise EnzymeError(f"A map cannot show {limit:,} entities. Give a limit from 1 to {MAX_ENTITIES}.")
    _check_destination(file)
    style, script = _asset("page.css"), '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))
    # Without a "<", nothing in a note can end the element that holds the data.
    content = json.dumps(asdict(describe(index, query, limit)), separators=(",", ":")).replace("<", "\\u003c")
    page = Template(_asset("page.html")).substitute(
        style=style, style_hash=_policy_hash(style), script=script, script_hash=_policy_hash(script), content=content
    )
    write_atomically(file, [page.encode()])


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
