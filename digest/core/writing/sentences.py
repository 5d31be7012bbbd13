"""A note in; out, its sentences, the ones that a request may mean, and the note with one of them changed."""

import re
from dataclasses import dataclass

from digest.core.writing.note import Line, Note
from digest.core.writing.words import stems

LEAST_SHARE_NAMED = 0.5  # of the words that describe a sentence, that it must have

_SENTENCE = re.compile(r"\S.*?(?:(?<=[^\W_]{3}[.!?])(?= +[A-Z%])|(?<=\d[.!?])(?= +[A-Z%])|$)")
_KIND_OF_VALUE = re.compile(
    r"(?i)\b(date|day|time|number|amount|name|value|word|wording|heading|row|paragraph|tag|property)\b"
)
_WHOLE = re.compile(r"(?i)\b(line|sentence|bullet|item|task|entry|row|paragraph|property)s?\b")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence of a line, without its bullet. A table's row or a property is one sentence."""

    line: Line
    start: int
    text: str
    about: frozenset[str]  # its stems, and those of its heading or its table's header


def sentences_of(note: Note, shown: list[Line]) -> list[Sentence]:
    sentences = []
    wanted, heading, header = set(shown), set[str](), set[str]()
    for line in note.lines:
        is_row = line.text.lstrip().startswith("|")
        heading = stems(line.text) if line.heading else heading
        header = (header or stems(line.text)) if is_row else set()
        if line not in wanted or not re.search(r"\w", line.text):
            continue
        marker = line.item or re.match(r"[#> \t]*" if line.heading or line.text.startswith(">") else "", line.text)
        start = marker.end() if marker else 0
        pattern = _SENTENCE if line.is_prose and not is_row else re.compile(r"\S.*")
        for part in pattern.finditer(line.text, start):
            if part[0].strip() not in note.comments:
                about = frozenset(stems(part[0]) | heading | header)
                sentences.append(Sentence(line, line.start + part.start(), part[0].rstrip(), about))
    return sentences


def described_by(words: str) -> set[str]:
    """In "the start date to 19 May", the stems that say which sentence: "start". Empty if there is no such part."""
    described = re.match(r"(?i)(.+?) +(?:to|with) ", f"{words} ")
    return stems(_KIND_OF_VALUE.sub("", described[1])) if described else set()


def fitting(sentences: list[Sentence], description: set[str]) -> list[Sentence]:
    return [it for it in sentences if len(it.about & description) >= LEAST_SHARE_NAMED * len(description)]


def after_removal(sentence: Sentence, words: str) -> str | None:
    """What is left of it: nothing, unless the words name one of several things in it, as in "onions, garlic and salt".

    None if they name only a part that cannot be taken out by itself.
    """
    if _WHOLE.search(words):
        return ""
    name = re.escape(re.sub(r"(?i)^(the|my) +|\b(tag|word)\b", "", words).strip(" #\"'“”‘’"))
    part = re.search(rf"(?i)#?\b{name}, +|(, +|,? +and +)#?{name}\b| ?#{name}(?![\w/-])", sentence.text)
    if not part and re.search(r"[\"'“‘]", words[-1:] + words[:1]):
        part = re.search(rf" ?{name}", sentence.text)
    if part:
        return (sentence.text[: part.start()] + sentence.text[part.end() :]).strip()
    return None if re.search(r"(?i)\b(word|link)\b", words) else ""


def with_sentence(note: Note, sentence: Sentence, new: str) -> str:
    line, start, end = sentence.line, sentence.start, sentence.start + len(sentence.text)
    if new:
        return note.spliced(start, end, new)
    before, after = note.text[line.start : start], note.text[end:].partition("\n")[0]
    if after.strip():
        return note.spliced(start, end + len(after) - len(after.lstrip()), "")
    if before.strip() and not (line.item and line.item.end() == len(before)) and re.search(r"\w", before):
        return note.spliced(line.start + len(before.rstrip()), end, "")
    return note.spliced(line.start, min(end + len(after) + 1, len(note.text)), "")
