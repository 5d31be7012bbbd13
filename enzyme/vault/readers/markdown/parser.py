"""The CommonMark parser, and the small changes to a source that make it read Markdown as people type it."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import pyromark

from enzyme.vault.files import Unindexable
from enzyme.vault.readers.markdown.lines import SPACER

MAX_LINK_NESTING = 1000

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_WIKILINKS
)
_TABLE_ROW = re.compile(r"^\|.*", re.MULTILINE)
_LINK_PIPE = re.compile(r"(\[\[[^\[\]|\\]+)\|")
_NOT_A_DEFINITION = re.compile(r"^( *\[[^\[\]^\n]+\])(?=: *+(?:\[\[|[^\s/.#<]*+\.?$))", re.MULTILINE)
_MARK_AND_NO_BREAK_SPACE = re.compile(r"^([ \t>]*+(?:#{1,6}|[-*+]|\d{1,9}[.)]))\u00a0", re.MULTILINE)


def events(text: str) -> Any:
    """Each with its range, in bytes."""
    return _PARSER.events_with_range(text)


def steered(text: str) -> str:
    """Only inserts characters, and turns no-break spaces into spaces, so lines keep their numbers."""
    _check_nesting(text)
    if "|" in text:  # [[Note|label]] in a table, with its pipe not escaped
        text = _TABLE_ROW.sub(lambda row: _LINK_PIPE.sub(r"\1\\|", row[0]), text)
    if "]:" in text:  # `[Owner]: Ada` is no link definition
        text = _NOT_A_DEFINITION.sub(rf"\1{SPACER}", text)
    if "\u00a0" in text:  # Option-space, typed after `##` or a bullet
        text = _MARK_AND_NO_BREAK_SPACE.sub(r"\1 ", text)
    return text


def code_spans(text: str) -> Iterator[tuple[int, int]]:
    for event, span in events(text):
        if type(event) is dict and ("Code" in event or event.get("End") == "CodeBlock"):
            yield span["start"], span["end"]


def _check_nesting(text: str) -> None:
    """The parser's time grows with the square of the depth of embeds within embeds."""
    if text.count("![[") > MAX_LINK_NESTING:
        steps = (1 if mark == "[[" else -1 for mark in re.findall(r"\[\[|\]\]", text))
        if max(accumulate(steps, lambda depth, step: max(0, depth + step), initial=0)) > MAX_LINK_NESTING:
            raise Unindexable(f"links nested deeper than {MAX_LINK_NESTING}; close the open [[ brackets")
