"""A request to change, remove or rewrite in; out, the changed note.

The model is held to a choice among the note's own sentences, so it cannot misquote one. Code then checks that its new
wording does no more than was asked. A change that fails the check is not made.
"""

import difflib
import re
from dataclasses import dataclass

from digest.core.tools import ToolError
from digest.core.writing.changes import check_properties, replaced
from digest.core.writing.job import TEXT, Job, object_of
from digest.core.writing.literal import literal_change
from digest.core.writing.material import relevant_lines
from digest.core.writing.note import Line, Note
from digest.core.writing.requests import Request, hide_quotes
from digest.core.writing.targets import Target
from digest.core.writing.words import stems

EDIT_TOKENS = 700
MOST_EDITS = 6
MOST_UNASKED_WORDS = 2  # that an edit may bring in, beyond those of the request
MOST_UNASKED_LOSSES = 3  # words that it may drop, beyond those that the request names or replaces
SPELLING_LIKENESS = 0.7  # difflib's ratio, above which two words are spellings of one
REWRITE_SHARE_OF_WINDOW = 0.35

_SENTENCE = re.compile(r"\S.*?(?:(?<=[^\W_]{3}[.!?])(?= +[A-Z%])|(?<=\d[.!?])(?= +[A-Z%])|$)")
_REFERENCE = re.compile(r"\[\[[^\[\]]+\]\]|https?://[^\s)>\]]+|(?<!\S)[#^][^\W\d][\w/-]*")
_PROOFREADING = re.compile(r"(?i)\b(typos?|spelling|misspel\w+|grammar|punctuation|proofread)\b")
_SEVERAL = re.compile(r"(?i)\b(and|all|both|every|each|typos|mistakes|errors)\b")
_WHOLE_LINE = re.compile(r"(?i)\b(line|bullet|item|task|entry|row|paragraph)s?\b")
_PART = re.compile(r"(?i)\b(line|sentence|bullet|item|task|paragraph)\b")
_UNSURE = "It is not clear which part of {} to change: quote a few words of it."


@dataclass(frozen=True, slots=True)
class _Sentence:
    """A sentence of a line, without its bullet. A table's row or a property is one sentence."""

    line: Line
    start: int
    text: str
    about: frozenset[str]  # its stems, and those of its heading or its table's header


def edit(job: Job, request: Request, target: Target) -> str:
    note = target.note
    if request.action == "rewrite" and not _PART.search(target.words) and request.verb != "proofread":
        return job.change(note, _rewritten(job, request, target), "replace")
    changed = literal_change(request, target) or _edited_by_model(job, request, target)
    check_properties(note, changed)
    return job.change(note, changed, "edit")


def _edited_by_model(job: Job, request: Request, target: Target) -> str:
    note = target.note
    shown = relevant_lines(job, [line for line in target.lines if line.text.strip() != "---"], request.text)
    job.excerpts.append(note.excerpt(shown))
    sentences = _sentences(note, shown)
    asked = stems(f"{request.lead} {target.words} {request.dictated}") - stems(note.title)
    is_free = request.action == "rewrite" or bool(_PROOFREADING.search(request.text))
    choices = [it for it in sentences if it.about & asked] or (sentences if is_free else [])
    if not choices:
        raise ToolError(_UNSURE.format(note.path))

    removes = request.action == "remove"
    fields = {"old": TEXT | {"enum": list(dict.fromkeys(it.text for it in choices))}} | (
        {} if removes else {"content": TEXT}
    )
    prompt = f"Note: {note.title}\n{note.excerpt(shown).content}\n\nRequest: {request.text}\n\n" + (
        'Give as "old" the part of the note to remove.'
        if removes
        else 'Give as "old" the part of the note to change, and as "content" that same part with the change made.'
    )
    if _SEVERAL.search(hide_quotes(target.words)) and len(choices) > 1:
        several = {"type": "array", "items": object_of(fields), "minItems": 1, "maxItems": MOST_EDITS}
        edits = job.ask(f"{prompt} List one edit for each part.", {"edits": several}, EDIT_TOKENS)["edits"]
    elif removes and len(choices) == 1:
        edits = [{"old": choices[0].text}]
    else:
        edits = [job.ask(prompt, fields, EDIT_TOKENS)]

    changes: dict[_Sentence, str] = {}
    for chosen in (it for it in edits[:MOST_EDITS] if isinstance(it, dict)):
        old, content = str(chosen.get("old", "")), str(chosen.get("content", ""))
        holders = [it for it in choices if it.text == old] or [it for it in choices if old and old in it.text]
        if len(holders) != 1:
            raise ToolError(_UNSURE.format(note.path))
        sentence = holders[0]
        new = _after_removal(sentence, target.words) if removes else _checked(request, sentence, old, content, is_free)
        if new != sentence.text:
            changes[sentence] = new
    if not changes:
        raise ToolError(f"The model found nothing to change in {note.path}.")
    for sentence in sorted(changes, key=lambda it: -it.start):
        note = note.with_text(_with_sentence(note, sentence, changes[sentence]))
    return note.text


def _sentences(note: Note, shown: list[Line]) -> list[_Sentence]:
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
                sentences.append(_Sentence(line, line.start + part.start(), part[0].rstrip(), about))
    return sentences


def _checked(request: Request, sentence: _Sentence, old: str, content: str, is_free: bool) -> str:
    """The sentence's new wording, if it does no more than was asked."""
    if sentence.line.item and not re.match(r"[-*+] ", old):
        content = re.sub(r"^[-*+] +(\[.\] +)?", "", content)
    new = sentence.text.replace(old, " ".join(content.split("\n")).strip(), 1)
    asked, before, after = stems(request.text), stems(sentence.text), stems(new)
    gained, lost = _unlike(after - before, before), _unlike(before - after, after)
    is_proofreading = is_free and request.action != "rewrite"
    is_too_much = len(gained - asked) > MOST_UNASKED_WORDS or len(lost - asked) > len(gained) + MOST_UNASKED_LOSSES
    if not after or _lost_references(sentence.text, new, request) or ((is_proofreading or not is_free) and is_too_much):
        raise ToolError(f"The model's wording changed more than was asked: {new}")
    if sentence.text.startswith("|") and new.count("|") != sentence.text.count("|"):
        raise ToolError(f"The model's row does not fit the table: {new}")
    return new


def _unlike(words: set[str], others: set[str]) -> set[str]:
    return {word for word in words if not difflib.get_close_matches(word, others, 1, SPELLING_LIKENESS)}


def _lost_references(old: str, new: str, request: Request) -> list[str]:
    """The links, addresses and tags that are gone, though the request does not name them."""
    asked = stems(request.text)
    return [it for it in _REFERENCE.findall(old) if it not in new and asked.isdisjoint(stems(it))]


def _after_removal(sentence: _Sentence, words: str) -> str:
    """Nothing, unless the request names one of several things in the sentence, as in "onions, garlic and salt"."""
    if _PART.search(words) or _WHOLE_LINE.search(words):
        return ""
    name = re.escape(re.sub(r"(?i)^(the|my) +", "", words).strip("\"'“”‘’"))
    listed = re.search(rf"(?i)\b{name}, +|(, +|,? +and +){name}\b", sentence.text)
    if not listed and words[:1] in "\"'“‘":
        listed = re.search(rf" ?{name}", sentence.text)
    return (sentence.text[: listed.start()] + sentence.text[listed.end() :]).strip() if listed else ""


def _with_sentence(note: Note, sentence: _Sentence, new: str) -> str:
    line, start, end = sentence.line, sentence.start, sentence.start + len(sentence.text)
    if new:
        return note.spliced(start, end, new)
    before, after = note.text[line.start : start], note.text[end:].partition("\n")[0]
    if after.strip():
        return note.spliced(start, end + len(after) - len(after.lstrip()), "")
    if before.strip() and not (line.item and line.item.end() == len(before)) and re.search(r"\w", before):
        return note.spliced(line.start + len(before.rstrip()), end, "")
    return note.spliced(line.start, min(end + len(after) + 1, len(note.text)), "")


def _rewritten(job: Job, request: Request, target: Target) -> str:
    """The model reads the whole source of the note or section, and must keep its links."""
    note, model = target.note, job.context.model
    lines = target.lines[1:] if target.section else note.body
    source = note.excerpt(lines)
    tokens = model.count_text(source.content)
    if not source.content.strip() or not note.is_utf8 or tokens > model.window * REWRITE_SHARE_OF_WINDOW:
        raise ToolError(f"The model cannot read and rewrite all of {note.path}: name one section or sentence.")
    job.excerpts.append(source)
    prompt = (
        f"Note: {note.title}\n{source.content}\n\nRequest: {request.text}\n\n"
        'Give as "content" the whole new text, in Markdown. Keep every fact, link and %% mark.'
    )
    content = job.ask(prompt, {"content": TEXT}, tokens * 3 // 2 + EDIT_TOKENS)["content"].strip()
    if lost := _lost_references(source.content, content, request):
        raise ToolError(f"The model's version lost {lost[0]}.")
    if not stems(content):
        raise ToolError("The model wrote nothing.")
    if target.section:
        last = next(line for line in reversed(lines) if line.text.strip())
        return note.spliced(lines[0].start, last.end, f"{content}\n")
    return replaced(note, content)
