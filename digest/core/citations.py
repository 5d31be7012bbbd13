"""Checking an answer's citations against what the model was shown."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from urllib.parse import parse_qs, unquote

from digest.core.sources import Ledger, Source
from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.vault.files import link_path
from enzyme.vault.names import LinkResolver
from enzyme.vault.policy import fold

_CITATION = re.compile(
    r"""
      (?P<code> ```.*?(?:```|\Z) | `[^`\n]*` )
    | \[\[ (?P<note> [^\[\]|\#\n]+ ) (?: \# (?P<heading> [^\[\]|\n]* ) )? (?: \| [^\[\]\n]* )? \]\]
    | \[ [^\[\]\n]* \] \( <? (?P<target> [^)>\n]+ ) >? \)
    | (?: (?<!\w) | (?!.0) ) [\[【] \^? (?:(?i:source|note)s?\ )?
      (?P<numbers> \d{1,3} (?: (?: \ ?[,;–&-]\ ? | ,?\ and\  ) \d{1,3} )* )
      (?: (?: [,:]\ (?!\d) | † ) [^\[\]【】\n]{0,80} )? [\]】]
    | (?<![\w/.:-]) (?P<file> [\w/.-]+\.md ) \b
    """,
    re.VERBOSE | re.DOTALL,
)
_LONGEST_RANGE = 10


def check_citations(
    answer: str, ledger: Ledger, written: Collection[str], index: Index
) -> tuple[list[Source], list[str]]:
    """The sources that `answer` cites, and its citations of anything else. It may name the notes just `written`."""
    shown = list(reversed(ledger.by_number.values()))
    paths = list(dict.fromkeys([*(source.file_path for source in shown), *written]))
    resolver = LinkResolver(paths, ())
    numbered: set[Source] = set()
    named: list[tuple[str, str]] = []
    unverified: list[str] = []
    for match in _CITATION.finditer(answer):
        if match["numbers"]:
            numbers = list(_numbers(match["numbers"]))
            numbered |= {ledger.by_number[number] for number in numbers if number in ledger.by_number}
            unverified += [f"[{number}]" for number in numbers if number not in ledger.by_number]
        elif not match["code"]:
            name, heading = _name_and_heading(match, paths)
            is_quoted = not match["note"] and "." in name and any(name in source.content for source in shown)
            if path := _path_of(name, paths, resolver, index):
                named.append((path, heading))
            elif not is_quoted:
                unverified.append(match[0])

    cited = set(numbered)
    for path, heading in named:
        if all(source.file_path != path for source in numbered):
            # A name does not say which excerpt is meant, so it stands for all that fit.
            excerpts = [source for source in shown if source.file_path == path]
            cited.update([it for it in excerpts if heading and fold(it.heading) == fold(heading)] or excerpts)
    return sorted(cited, key=lambda source: source.number), list(dict.fromkeys(unverified))


def _name_and_heading(match: re.Match[str], paths: list[str]) -> tuple[str, str]:
    if match["note"]:
        return match["note"].rstrip("\\").strip(), (match["heading"] or "").rstrip("\\").strip()
    if target := match["target"]:
        opened = parse_qs(target.partition("?")[2]).get("file") if target.startswith("obsidian://") else None
        name, _, heading = (opened[0] if opened else unquote(target)).partition("#")
        return name, heading
    # A bare path with spaces in it is matched only from its last word.
    spellings = [spelling for path in paths for spelling in (path, path.rpartition("/")[2])]
    whole = (it for it in spellings if len(it) > len(match["file"]) and match.string.endswith(it, 0, match.end()))
    return max(whole, key=len, default=match["file"]), ""


def _path_of(name: str, paths: list[str], resolver: LinkResolver, index: Index) -> str | None:
    """Which of `paths` a link by this name leads to."""
    if (at := resolver.by_name(link_path(name), "")) is not None:
        return paths[at]
    if name and "/" not in name:
        with suppress(EnzymeError):  # an alias or a title
            path = index.resolve(name)
            return path if path in paths else None
    return None


def _numbers(text: str) -> Iterable[int]:
    for part in re.findall(r"\d+(?: ?[–-] ?\d+)*", text):
        ends = [int(end) for end in re.findall(r"\d+", part)]
        yield from range(ends[0], ends[-1] + 1) if 0 < ends[-1] - ends[0] <= _LONGEST_RANGE else ends
