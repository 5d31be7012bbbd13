"""The words of a request and an index in; out, the notes that those words name."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from digest.core.writing.requests import hide_quotes
from digest.core.writing.words import stems, unquoted

LONGEST_NAME_WORDS = 8

Kind = Literal["link", "name", "today", "open", "last"]

_WORD = re.compile(r"[^\s,;:!?()]+?(?=(?:['’]s)?\.?(?:[\s,;:!?()]|$))")
_LINK = re.compile(r"\[\[([^\[\]|#]+)(?:#([^\[\]|]*))?(?:\|[^\[\]]*)?\]\]")
_PHRASES: dict[Kind, re.Pattern[str]] = {
    "today": re.compile(
        r"(?i)\b(today['’]?s +(daily +)?(note|journal|diary|log|entry|page)( entry)?"
        r"|(daily note|journal|diary)( for today)?|(?<=\bto )today$)\b"
    ),
    "open": re.compile(r"(?i)\b(this|current|open) +(note|page|file)\b"),
    "last": re.compile(r"(?i)\b(that|same|the) +(note|draft|page|file)\b(?! +(called|named|titled|on|about|for)\b)"),
}
_BEFORE = re.compile(
    r"(?i)(?:\b(?:at|to) +the +(?:end|bottom|top|start|beginning) +(?=of\b))?"
    r"(?:\b(?P<preposition>to|into|in|onto|on|from|of|off|for|under) +)?"
    r"(?:\b(?:the|my|our) +)?(?:\b(?P<noun>note|page|file) +(?:(?:called|named|titled|on|about|for) +)?)?$"
)
_AFTER = re.compile(r"(?i)(?:['’]s)? +(?P<noun>note|notes|page|file|list|recipe|project)\b")
_PHRASE_END = re.compile(
    r"(?i) *($|[,.;:\"“'‘–—-]|(that|to|saying|under|about|with|as|and|from|for|so|in|at|on|an?|the|listing)\b)"
)


@dataclass(frozen=True, slots=True)
class Mention:
    """`start` and `end` take in the whole phrase, such as "to my Roof note". With no `path`, there is no such note."""

    kind: Kind
    name: str
    path: str | None
    start: int
    end: int
    preposition: str
    is_certain: bool  # a link, or called a note: not just a word that happens to be a title
    ends_phrase: bool
    heading: str = ""

    @property
    def is_a_place(self) -> bool:
        """Whether something could be meant to go into it."""
        return self.ends_phrase and self.preposition in ("to", "into", "in", "onto", "on", "under")

    @property
    def is_a_container(self) -> bool:
        """Whether something could be meant to change in it."""
        return self.ends_phrase and self.preposition in ("in", "from", "of", "on", "off", "for")


def mentions_in(text: str, resolve: Callable[[str], str | None]) -> list[Mention]:
    """In order. Where names overlap, the longest wins."""
    found: list[Mention] = []
    taken: set[int] = set()
    for kind, name, heading, start, end in _candidates(text):
        if not taken.isdisjoint(range(start, end)):
            continue
        path = resolve(name) if kind in ("link", "name") else None
        if kind == "name" and path is None:
            continue
        taken.update(range(start, end))
        before, after = _BEFORE.search(text, max(start - 60, 0), start), _AFTER.match(text, end)
        assert before is not None  # every part of it is optional
        end = after.end() if after else end
        preposition = (before["preposition"] or "").casefold()
        if preposition == "of" and before[0].casefold().startswith(("at ", "to ")):
            preposition = "to"
        is_certain = kind != "name" or bool(after or before["noun"])
        ends_phrase = is_certain or bool(_PHRASE_END.match(text, end))
        found.append(Mention(kind, name, path, before.start(), end, preposition, is_certain, ends_phrase, heading))
    return sorted(found, key=lambda mention: mention.start)


def without(text: str, start: int, end: int) -> str:
    before, after = text[:start].rstrip(), text[end:].lstrip()
    return f"{before}{'' if after.startswith(',') else ' '}{after}".strip(" ,")


def _candidates(text: str) -> Iterator[tuple[Kind, str, str, int, int]]:
    """A kind, a name, a heading and a span for each thing that could name a note, the surest first."""
    for link in _LINK.finditer(text):
        yield "link", link[1].strip(), link[2] or "", *link.span()
    plain = hide_quotes(text)
    words = list(_WORD.finditer(plain))
    phrases = [(kind, phrase) for kind, pattern in _PHRASES.items() for phrase in pattern.finditer(plain)]
    for length in range(LONGEST_NAME_WORDS, 0, -1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            name = unquoted(text[first.start() : last.end()])
            is_file_name = length == 1 and name.endswith(".md")
            if stems(name) and not any(phrase.start() <= last.start() < phrase.end() for _, phrase in phrases[:1]):
                yield "name", name, "", first.start(), last.end()
            if is_file_name:
                yield "link", name, "", first.start(), last.end()
    for kind, phrase in phrases:
        yield kind, phrase[0], "", *phrase.span()
