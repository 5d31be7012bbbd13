"""An entity's name goes in; one or two short lines for the map come out, with their width in pixels."""

import math
import re
import unicodedata
from dataclasses import dataclass

FONT_SIZE = 13  # as in page.css
LINE_HEIGHT = 14  # as in dish.js
WIDEST_LINE = 132
_WIDEST_UNSPLIT = 104
_FILING_NUMBER = re.compile(r"^(\d{1,3} - |\d\d\.\d\d )(?=\S)")
_GAP = re.compile(r"[ /_-]+(?=[^ /_-])")
# The widths of characters in common sans-serif fonts, in ems.
_EMOJI_EMS, _BROAD_EMS, _CAPITAL_EMS, _USUAL_EMS, _NARROW_EMS = 1.3, 0.9, 0.71, 0.57, 0.32


@dataclass(frozen=True, slots=True)
class Label:
    lines: list[str]
    width: int


def label_for(name: str, kind: str) -> Label:
    """One or two lines. Tags and folders are marked, so that colour is not the only sign of a type."""
    name = " ".join(name.split())
    if kind == "folder":
        name = _FILING_NUMBER.sub("", name.rpartition("/")[2]) + "/"
    elif kind == "tag":
        name = "#" + name
    first, rest = _split_line(name)
    if _width(rest) > WIDEST_LINE:
        rest = _fitting(rest, WIDEST_LINE - FONT_SIZE).rstrip() + "…"
    lines = [first, rest] if rest else [first]
    return Label(lines, math.ceil(max(map(_width, lines))))


def _split_line(text: str) -> tuple[str, str]:
    """Into even halves if both then fit, and otherwise after as many words as the first line holds."""
    if _width(text) <= _WIDEST_UNSPLIT:
        return text, ""
    room = len(_fitting(text, WIDEST_LINE))
    word_starts = [gap.end() for gap in _GAP.finditer(text, 0, 2 * room + 2)]
    breaks = [at for at in word_starts if len(text[:at].rstrip()) <= room] or [room]
    splits = [(text[:at].rstrip(), text[at:].lstrip()) for at in breaks]
    evenest = min(splits, key=lambda lines: max(map(_width, lines)))
    return evenest if _width(evenest[1]) <= WIDEST_LINE else splits[-1]


def _fitting(text: str, room: float) -> str:
    for at, character in enumerate(text):
        room -= _width(character)
        if room < 0:
            return text[:at]
    return text


def _width(text: str) -> float:
    """An estimate, as the reader's font is unknown. The page narrows a line that turns out wider."""
    return FONT_SIZE * sum(map(_ems, text))


def _ems(character: str) -> float:
    category = unicodedata.category(character)
    if category in ("Mn", "Cf"):
        return 0
    if category == "So":
        return _EMOJI_EMS
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    if character in "mwMW…@":
        return _BROAD_EMS
    if character in " fijlrtI.,:;'!/()-":
        return _NARROW_EMS
    return _CAPITAL_EMS if character.isupper() else _USUAL_EMS
