"""A model's Markdown goes in; a tree comes out, which the page builds node by node and never reads as HTML.

A node is a string of text, or [tag, attributes, children]. Besides HTML's own tags there are "cite" and "diff".
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from digest.core.checking.citations import citations

Node = str | list[Any]
NoteUrl = Callable[[str], str | None]

# Obsidian's other actions can write to a vault.
_SAFE_LINK = re.compile(r"https?://|mailto:|obsidian://open\?", re.IGNORECASE)
_INLINE_TAGS = ("a", "span", "em", "strong", "s", "code", "cite")
_TASK_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ "}
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")


def tree_of(text: str, note_url: NoteUrl) -> list[Node]:
    """`note_url` gives the link to a note by its name, if there is such a note."""
    return _nodes(_PARSER.parse(text), note_url)


def plain_text(text: str) -> str:
    """On one line, with no markup."""

    def words(node: Node) -> str:
        if isinstance(node, str):
            return node
        tag, _, children = node
        inner = "".join(map(words, children))
        return inner if tag in _INLINE_TAGS else f"{inner} "

    return " ".join("".join(map(words, tree_of(text, lambda _: None))).split())


class StreamedMarkdown:
    """Text that grows. Only its last blocks can still change, so only they are parsed again."""

    def __init__(self, note_url: NoteUrl) -> None:
        self._note_url = note_url
        self._settled_blocks = 0
        self._tail = ""

    def add(self, text: str) -> tuple[int, list[Node]]:
        """How many of the blocks so far to keep, and the blocks that follow them."""
        self._tail += text.replace("\r", "")
        tokens = _PARSER.parse(self._tail)
        kept = self._settled_blocks
        first_lines = [token.map[0] for token in tokens if token.level == 0 and token.map]
        if len(first_lines) > 2:  # the last block may yet turn out to continue the one before it
            self._settled_blocks += len(first_lines) - 2
            self._tail = self._tail.split("\n", first_lines[-2])[-1]
        return kept, _nodes(tokens, self._note_url)


def _nodes(tokens: Sequence[Token], note_url: NoteUrl) -> list[Node]:
    open_lists: list[list[Node]] = [[]]
    for token in tokens:
        if token.hidden:  # the paragraphs of a tight list
            continue
        if token.nesting == 1:
            children: list[Node] = []
            open_lists[-1].append([*_element(token), children])
            open_lists.append(children)
        elif token.nesting == -1:
            open_lists.pop()
        else:
            open_lists[-1].extend(_leaves(token, note_url))
    return open_lists[0]


def _element(token: Token) -> tuple[str, dict[str, Any]]:
    if token.tag == "a":
        return _link(str(token.attrs["href"]))
    return token.tag, {"start": token.attrs["start"]} if "start" in token.attrs else {}


def _link(url: str) -> tuple[str, dict[str, Any]]:
    return ("a", {"href": url}) if _SAFE_LINK.match(url) else ("span", {})


def _leaves(token: Token, note_url: NoteUrl) -> list[Node]:
    match token.type:
        case "inline":
            return _nodes(token.children or [], note_url)
        case "fence" if token.info == "diff":
            return [["diff", {}, [token.content]]]
        case "fence" | "code_block":
            return [["pre", {}, [["code", {}, [token.content]]]]]
        case "code_inline":
            return [["code", {}, [token.content]]]
        case "softbreak" | "hardbreak":
            return [["br", {}, []]]
        case "hr":
            return [["hr", {}, []]]
        case "image":  # loading it would tell its host what the address holds
            return [[*_link(str(token.attrs["src"])), [f"Image: {token.content}" if token.content else "Image"]]]
    return list(_with_citations(token.content, note_url))


def _with_citations(text: str, note_url: NoteUrl) -> Iterator[Node]:
    if box := _TASK_BOXES.get(text[:4]):
        text = box + text[4:]
    done = 0
    for citation in citations(text):
        written = text[citation.start : citation.end]
        yield text[done : citation.start]
        done = citation.end
        if citation.numbers:
            yield from (["cite", {"number": number}, []] for number in citation.numbers)
        elif written.startswith("[["):
            label = written.strip("[]").rpartition("|")[2].replace("#", " › ")
            url = note_url(citation.name) if citation.name else None
            yield ["a", {"href": url}, [label]] if url else label
        else:
            yield written
    yield text[done:]
