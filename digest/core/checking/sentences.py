"""An answer in; out, its sentences, and which of them claim nothing."""

import re
from collections.abc import Iterator

from enzyme import Span

_FENCED_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_LINE = re.compile(r"^[ \t>]*(?:(?:[-*+•]|\d{1,3}[.)]) +(?:\[.\] )?)?(\S.*)", re.MULTILINE)  # without its bullet
_END = re.compile(r"""[.!?]["”’)*]*(?: ?\[\d+\])*(?= +[^\sa-z])|[。！？]""")
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|No|vs|e\.g|i\.e|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$")

_TELL = r"(?:say|tell|mention|specify|state|contain|provide|include|indicate|record|give|cover|show|answer|have)"
_THE_NOTES = r"(?:notes?|excerpts?|text|sources?|vault|information(?: provided)?)"
_DECLINES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_THE_NOTES} (?:do|does|did)(?: not|n['’]t) (?:\w+ly )?{_TELL}",
        r"\bno (?:\w+ )?(?:information|mention|record|reference|indication|details?)\b",
        r"\bnot (?:\w+ly )?(?:mentioned|specified|stated|provided|recorded)\b",
        rf"\b(?:not|nothing|n['’]t) (?:found )?in (?:the|your|these|my) (?:\w+ )?{_THE_NOTES}",
        r"\bI (?:do not|don['’]t) (?:know|see|have (?:any|enough|that|access))",
        r"\bI (?:(?:could|can|did) ?not|(?:could|ca|did)n['’]t) (?:find|tell|answer)|\bI found nothing",
        r"^(?:unknown|not known)\W*$",
    )
]


def sentences(text: str) -> Iterator[Span]:
    """Each ends after its closing marks and citations. A list's item is at least one; fenced code is none."""
    text = _FENCED_CODE.sub(lambda match: " " * len(match[0]), text)
    for line in _LINE.finditer(text):
        start, line_end = line.start(1), line.start(1) + len(line[1].rstrip())
        for end in _END.finditer(text, start, line_end):
            before = text[max(start, end.start() - 10) : end.start()]
            if end[0] == "." and _ABBREVIATION.search(before):
                continue
            yield start, end.end()
            start = line_end - len(text[end.end() : line_end].lstrip())
        if start < line_end:
            yield start, line_end


def declines(sentence: str) -> bool:
    """Whether it says that the notes lack the answer."""
    return any(pattern.search(sentence) for pattern in _DECLINES)


def claims_nothing(sentence: str) -> bool:
    """A heading, a lead-in, a question, or a model's remark on what it does next."""
    return sentence.startswith(("#", "Let me ", "I'll ", "Sure", "Feel free ")) or sentence.rstrip("* ").endswith(
        (":", "?", "：", "？")
    )
