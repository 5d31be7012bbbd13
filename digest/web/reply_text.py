"""An answer goes in; the Markdown that an API client shows comes out: the text, and under a rule its sources."""

import re

from digest.core.events import Answer
from digest.core.sources import Source

_RULE = "\n\n---\n\n"
_SOURCES = "Sources"
_WEAK = "Sources (weak matches)"
_UNCITED = "Sources (shown to the model; it cited none)"
_WARNING = "Check:"
_NOT_FROM_NOTES = "Nothing was found in your notes for this, so the reply does not come from them."

# The opening of a Markdown image, or of an HTML tag that could load something.
_LOADS = re.compile(r"!(?=\[)|<(?=[a-z][\w-]*[\s/]|style|script)", re.IGNORECASE)
_MAY_YET_LOAD = re.compile(r"(?:!|<[\w-]*)\Z")
_WORD_JOINER = "\u2060"
_PUNCTUATION = re.compile(r"[\\`*_\[\]]")


class ImageBreaker:
    """Clients draw images, and a note can tell a model to put secrets in an image's address.

    An invisible character keeps such markup as text. The end of a piece is held back if the next could complete it.
    """

    def __init__(self) -> None:
        self._held = ""

    def add(self, piece: str, *, is_last: bool = False) -> str:
        text = self._held + piece
        unfinished = None if is_last else _MAY_YET_LOAD.search(text)
        cut = unfinished.start() if unfinished else len(text)
        self._held = text[cut:]
        return _LOADS.sub(rf"\g<0>{_WORD_JOINER}", text[:cut])


def footer(answer: Answer) -> str:
    parts = []
    if answer.sources and answer.text and not answer.listing:  # a listing links its own rows
        heading = _WEAK if answer.weak else _SOURCES if answer.cited else _UNCITED
        parts.append("\n".join([f"{heading}:", "", *map(_source_line, answer.sources)]))
    if warnings := warnings_about(answer):
        parts.append("\n".join([_WARNING, "", *(f"- {' '.join(warning.split())}" for warning in warnings)]))
    return _RULE + "\n\n".join(parts) if parts else ""


def warnings_about(answer: Answer) -> list[str]:
    warnings = [flag.message for flag in answer.flags]
    if answer.text and answer.nothing_found and not answer.declined:
        warnings.append(_NOT_FROM_NOTES)
    return warnings


def without_footer(reply: str) -> str:
    text, rule, rest = reply.rpartition(_RULE)
    return text if rule and rest.startswith((_SOURCES, _WARNING)) else reply


def _source_line(source: Source) -> str:
    place = _PUNCTUATION.sub(r"\\\g<0>", source.place)
    return f"- [{source.number}] [{place}]({source.url})" + (f", {source.provenance}" if source.provenance else "")
