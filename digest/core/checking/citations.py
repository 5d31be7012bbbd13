"""An answer in; out, the citations that the model wrote, and whether each leads to something that it was shown."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote

from digest.core.sources import Ledger, Source
from enzyme import Index, blanked, fold

LONGEST_RANGE = 10  # [2-5] is four sources, and [1-40] is two

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_WIKILINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_MARKDOWN_LINK = re.compile(r"\[[^\[\]\n]*\]\(<?([^()<>\n]+)>?\)")
_BARE_PATH = re.compile(r"(?<![\w/.:-])[\w/.-]+\.md\b")
_BRACKETS = re.compile(r"[\[【]([^\[\]【】\n]{1,100})[\]】]")
# The three parts of what brackets may hold, as in [source 1, 2 and 4, p. 7].
_LABEL = re.compile(r"\^?(?:(?:source|note|excerpt)s? )?", re.IGNORECASE)
_NUMBERS = re.compile(r"\d{1,3}(?:(?: ?[,;–&-] ?|,? and )\d{1,3})*(?!\d)")
_REMARK = re.compile(r"\Z|[,:] \D|†")


@dataclass(frozen=True, slots=True)
class Citation:
    """A span of an answer that gives sources' `numbers`, or else a note's `name`."""

    start: int
    end: int
    numbers: tuple[int, ...] = ()
    name: str = ""
    heading: str = ""


def markers(text: str) -> list[Citation]:
    """The citations by number, such as [1], [1, 2] and [1-3]."""
    return [citation for citation in citations(text) if citation.numbers]


def citations(text: str) -> list[Citation]:
    """In order. Each form is blanked out once it is read, so that a link's brackets are not also a marker."""
    text = blanked(text, [match.span() for match in _CODE.finditer(text)])
    found: list[Citation] = []
    for read in (_wikilinks, _markdown_links, _markers, _bare_paths):
        of_form = list(read(text))
        text = blanked(text, [(citation.start, citation.end) for citation in of_form])
        found += of_form
    return sorted(found, key=lambda citation: citation.start)


class Resolver:
    """Follows citations to a chat's sources. An answer may also name notes that it was shown no excerpt of."""

    def __init__(self, ledger: Ledger, other_notes: Collection[str], index: Index) -> None:
        self._ledger, self._index = ledger, index
        self._shown = list(reversed(ledger.by_number.values()))
        self._paths = list(dict.fromkeys([*(source.file_path for source in self._shown), *other_notes]))

    def follow(self, citation: Citation, text: str) -> tuple[list[Source], list[str]]:
        """The sources that it cites, and whatever in it leads nowhere."""
        if citation.numbers:
            known = self._ledger.by_number
            missing = [f"[{number}]" for number in citation.numbers if number not in known]
            return [known[number] for number in citation.numbers if number in known], missing

        path = self._path(citation, text)
        if path is None:
            written = text[citation.start : citation.end]
            is_quoted = citation.name and any(citation.name in source.content for source in self._shown)
            return [], [] if is_quoted else [written]
        # A name does not say which excerpt is meant, so it stands for all that fit.
        excerpts = [source for source in self._shown if source.file_path == path]
        under_heading = [it for it in excerpts if citation.heading and fold(it.heading) == fold(citation.heading)]
        return under_heading or excerpts, []

    def _path(self, citation: Citation, text: str) -> str | None:
        if citation.name.endswith(".md"):  # a bare path with spaces in it was read only from its last word
            for path in self._paths:
                name = path.rpartition("/")[2]
                if any(" " in it and text.endswith(it, 0, citation.end) for it in (path, name)):
                    return path
        found = self._index.resolve(citation.name, among=self._paths) if citation.name else None
        return found if found in self._paths else None


def _wikilinks(text: str) -> Iterator[Citation]:
    for match in _WIKILINK.finditer(text):
        target = match[1].partition("|")[0].rstrip("\\")  # in a table, the bar is escaped
        name, _, heading = target.partition("#")
        yield Citation(*match.span(), name=name.strip(), heading=heading.strip())


def _markdown_links(text: str) -> Iterator[Citation]:
    for match in _MARKDOWN_LINK.finditer(text):
        target = match[1]
        opened = parse_qs(target.partition("?")[2]).get("file") if target.startswith("obsidian://") else None
        name, _, heading = (opened[0] if opened else unquote(target)).partition("#")
        yield Citation(*match.span(), name=name, heading=heading)


def _markers(text: str) -> Iterator[Citation]:
    for match in _BRACKETS.finditer(text):
        label = _LABEL.match(match[1])
        listed = _NUMBERS.match(match[1], label.end() if label else 0)
        is_subscript = match[1].startswith("0") and text[match.start() - 1 : match.start()].isalnum()  # rows[0]
        if listed and _REMARK.match(match[1], listed.end()) and not is_subscript:
            yield Citation(*match.span(), numbers=tuple(_numbers(listed[0])))


def _bare_paths(text: str) -> Iterator[Citation]:
    for match in _BARE_PATH.finditer(text):
        yield Citation(*match.span(), name=match[0])


def _numbers(listed: str) -> Iterator[int]:
    for part in re.findall(r"\d+(?: ?[–-] ?\d+)*", listed):
        ends = [int(end) for end in re.findall(r"\d+", part)]
        is_range = 0 < ends[-1] - ends[0] <= LONGEST_RANGE
        yield from range(ends[0], ends[-1] + 1) if is_range else ends
