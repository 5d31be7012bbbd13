"""The words in canvases and Excalidraw drawings, without the geometry around them."""

import json
import re
from collections.abc import Iterator

from enzyme.vault.files import Unindexable

_EXCALIDRAW_DATA = re.compile(r"^(?:%%\n+)?#{1,2} (?:Excalidraw Data|Text Elements)[ \t]*$", re.MULTILINE)
_EXCALIDRAW_PAYLOAD = re.compile(
    r"^(?:%%\n+)?#{1,2} (?:Drawing|Embedded [Ff]iles|Element Links)[ \t]*$|^```(?:compressed-)?json", re.MULTILINE
)
_EXCALIDRAW_BANNER = re.compile(r"^==⚠.*$", re.MULTILINE)


def excalidraw_markdown(body: str) -> str:
    """The labels of a drawing kept as a note, on their own lines. The plugin may have put them inside a comment."""
    labels = _EXCALIDRAW_DATA.search(body)
    if payload := _EXCALIDRAW_PAYLOAD.search(body, labels.end() if labels else 0):
        body = body[: payload.start()]
    body = _EXCALIDRAW_DATA.sub(lambda match: "\n" * match[0].count("\n"), body)
    return _EXCALIDRAW_BANNER.sub("", body)


def cards(text: str) -> Iterator[tuple[str, int]]:
    """The Markdown of each card, label and arrow in a JSON canvas or drawing, with its line in the file."""
    try:
        drawing = json.loads(text or "{}")
        items = [item for key in ("nodes", "edges", "elements") for item in drawing.get(key) or []]
        shown = [item for item in items if not item.get("isDeleted")]
    except (ValueError, RecursionError, AttributeError, TypeError):
        raise Unindexable("not a valid JSON drawing; open and save it in Obsidian") from None
    id_lines, line, offset = {}, 1, 0
    for match in re.finditer(r'"id"\s*:\s*"([^"\n]*)"', text):
        line, offset = line + text.count("\n", offset, match.start()), match.start()
        id_lines[match[1]] = line
    for item in shown:
        content = f"[[{item['file']}]]" if "file" in item else item.get("text") or item.get("label")
        if isinstance(content, str):
            yield content.encode(errors="replace").decode(), id_lines.get(str(item.get("id")), 1)
