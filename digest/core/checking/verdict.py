"""What checking an answer gives. Positions count characters of the answer's text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

FlagKind = Literal["citation", "quotation", "name", "number", "date", "sentence"]

_WORDING: dict[FlagKind, str] = {
    "citation": "Not among the sources: {}",
    "quotation": "Quotation not found in the sources: {}",
    "name": "Name not found in the sources: {}",
    "number": "Number not found in the sources: {}",
    "date": "Date not found in the sources: {}",
    "sentence": "No source supports: {}",
}


@dataclass(frozen=True, slots=True)
class Sentence:
    """`sources` are the numbers of the excerpts that support it. `unmarked` are those that the model left out."""

    start: int
    end: int
    sources: list[int]
    unmarked: list[int]


@dataclass(frozen=True, slots=True)
class Flag:
    """A part of an answer that nothing the model was shown bears out."""

    kind: FlagKind
    text: str
    start: int
    end: int

    @property
    def message(self) -> str:
        return _WORDING[self.kind].format(self.text)


def with_markers(text: str, sentences: Sequence[Sentence]) -> str:
    """`text` with a marker, such as [2], for each source that the model did not cite itself."""
    parts, done = [], 0
    for sentence in sentences:
        if sentence.unmarked:
            parts += [text[done : sentence.end], " ", *(f"[{number}]" for number in sentence.unmarked)]
            done = sentence.end
    return "".join(parts) + text[done:]
