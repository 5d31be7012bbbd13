"""What asking a model for gists and for catalysts have in common: prompts, schemas, and reading the replies."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from enzyme.models.chat.protocol import Json
from enzyme.terminal import inert

# Left free, small models start a string with punctuation, or leave it empty.
_NOT_A_LETTER = r"\x00-@\[\\\]{}"
_NOT_IN_A_STRING = r'"\\\n'
_STRING = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?|\]')


class Form(NamedTuple):
    """What all requests of one kind share."""

    system: str
    schema: Json
    max_tokens: int


def macros_in(template: Path) -> Any:
    return jinja2.Template(template.read_text(encoding="utf-8"), undefined=jinja2.StrictUndefined).module


def line_pattern(*, not_opening: str = "", without: str = "", ending: str = "") -> str:
    """One line that starts with a letter. Each argument is the inside of a character class."""
    end = f"[{ending}]" if ending else ""
    return f"^[^{_NOT_A_LETTER}{not_opening}][^{_NOT_IN_A_STRING}{without}{ending}]+{end}$"


def string(pattern: str | None = None) -> Json:
    return {"type": "string", "pattern": pattern or line_pattern()}


def list_of(item: Json, fewest: int, most: int) -> Json:
    return {"type": "array", "items": item, "minItems": fewest, "maxItems": most}


def strings_under(key: str, reply: str) -> list[str]:
    """Read as strings, not as one document, so that a reply cut short still yields those that it finished."""
    found, current_key = [], ""
    for quoted, colon in _STRING.findall(reply):
        if not quoted:  # the end of a list
            current_key = ""
        with suppress(ValueError):
            text = " ".join(inert(json.loads(quoted, strict=False)).lstrip(",;:-* ").split())
            if colon:
                current_key = text
            elif current_key == key and text:
                found.append(text.encode(errors="replace").decode())
    return found
