"""Checking an answer's citations against what the model was shown."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from digest.sources import Ledger, Source

_CITATION = re.compile(
    r"""
      (?P<code> ```.*?(?:```|\Z) | `[^`\n]*` )
    | \[\[ (?P<note> [^\[\]|\#\n]+ ) [^\[\]\n]* \]\]
    | \[ [^\[\]\n]* \] \( (?P<target> [^)\n]+ ) \)
    | [\[【] \^? (?:(?i:source|note)s?\ )? (?P<numbers> [1-9]\d{0,2} (?: \ ?[,;–-]\ ? \d{1,3} )* ) [\]】]
    | (?<![\w/.:-]) (?P<file> [\w/.-]+\.md ) \b
    """,
    re.VERBOSE | re.DOTALL,
)


def check_citations(answer: str, ledger: Ledger, written: Collection[str]) -> tuple[list[Source], list[str]]:
    """The sources that `answer` cites, and its citations of anything else. It may name the notes just `written`."""
    shown = ledger.by_number.values()
    cited: dict[int, Source] = {}
    unverified: list[str] = []
    for match in _CITATION.finditer(answer):
        if match["numbers"]:
            for number in _numbers(match["numbers"]):
                if source := ledger.by_number.get(number):
                    cited[number] = source
                else:
                    unverified.append(f"[{number}]")
        elif not match["code"]:
            name = match["note"] or match["file"] or unquote(match["target"])
            # A bare path with spaces in it is matched only from its last word.
            spelled = (
                it for it in reversed(shown) if match["file"] and answer[: match.end()].endswith(f"{it.title}.md")
            )
            is_quoted = not match["note"] and "." in name and any(name in source.content for source in shown)
            if source := ledger.latest(name) or next(spelled, None):
                if all(other.file_path != source.file_path for other in cited.values()):
                    cited[source.number] = source
            elif not is_quoted and not any(path.endswith((name, f"{name}.md")) for path in written):
                unverified.append(match[0])
    return [cited[number] for number in sorted(cited)], list(dict.fromkeys(unverified))


def _numbers(text: str) -> Iterable[int]:
    for part in re.split("[,;]", text):
        ends = [int(end) for end in re.findall(r"\d+", part)]
        yield from range(ends[0], ends[-1] + 1) if 0 < ends[-1] - ends[0] <= 10 else ends
