"""A request to change, remove or rewrite in; out, the changed note.

The model is held to a choice among the note's own sentences, so it cannot misquote one. Code then checks that its new
wording does no more than was asked. A change that fails the check is not made.
"""

import difflib
import re

from digest.core.tools import ToolError
from digest.core.writing.changes import check_properties, replaced
from digest.core.writing.job import TEXT, Job
from digest.core.writing.literal import literal_change
from digest.core.writing.material import relevant_lines
from digest.core.writing.note import Line
from digest.core.writing.requests import Request, hide_quotes
from digest.core.writing.sentences import Sentence, after_removal, described_by, fitting, sentences_of, with_sentence
from digest.core.writing.spelling import is_respelling, with_word_respelt
from digest.core.writing.targets import Target
from digest.core.writing.words import stems
from enzyme import inert
from enzyme.models.chat.protocol import object_of

EDIT_TOKENS = 700
MOST_EDITS = 6
MOST_UNASKED_WORDS = 2  # that an edit may bring in, beyond those of the request
MOST_UNASKED_LOSSES = 3  # words that it may drop, beyond those that the request names or replaces
SPELLING_LIKENESS = 0.7  # difflib's ratio, above which two words are spellings of one
REWRITE_SHARE_OF_WINDOW = 0.35

_REFERENCE = re.compile(r"\[\[[^\[\]]+\]\]|https?://[^\s)>\]]+|(?<!\S)[#^][^\W\d][\w/-]*")
_SPELLING = re.compile(r"(?i)\b(typos?|spelling|misspel\w+)\b")
_GRAMMAR = re.compile(r"(?i)\b(grammar|punctuation|proofread)\b")
_SEVERAL = re.compile(r"(?i)\b(and|all|both|every|each|typos|mistakes|errors)\b")
_PART = re.compile(r"(?i)\b(line|sentence|bullet|item|task|paragraph)\b")
_UNSURE = "It is not clear which part of {} to change: quote a few words of it."


def edit(job: Job, request: Request, target: Target) -> str:
    note = target.note
    is_whole = request.action == "rewrite" and not _PART.search(target.words) and request.verb != "proofread"
    if is_whole or (
        request.verb == "replace" and re.match(r"(?i)(the )?(contents?|text|body|everything|with)\b", target.words)
    ):
        return job.change(note, _rewritten(job, request, target), "replace")
    changed = literal_change(request, target) or _edited_by_model(job, request, target)
    check_properties(note, changed)
    return job.change(note, changed, "edit")


def _edited_by_model(job: Job, request: Request, target: Target) -> str:
    note = target.note
    shown = relevant_lines(job, [line for line in target.lines if line.text.strip() != "---"], request.text)
    spelling, grammar = _SPELLING.search(request.text), _GRAMMAR.search(request.text)
    is_free = request.action == "rewrite" or bool(spelling or grammar)
    only_respells = spelling and not grammar and request.action == "change"
    choices = _choices(request, target, sentences_of(note, shown), is_free)
    if not choices:
        raise ToolError(_UNSURE.format(note.path))

    changes: dict[Sentence, str] = {}
    for old, content in _proposals(job, request, target, shown, choices):
        holders = [it for it in choices if it.text == old] or [it for it in choices if old and old in it.text]
        if len(holders) != 1:
            raise ToolError(_UNSURE.format(note.path))
        [sentence] = holders
        if only_respells and not is_respelling(old, content):
            continue
        if request.action == "remove":
            new = after_removal(sentence, target.words)
        else:
            new = _checked(request, sentence, old, content, is_free)
        if new is None:
            raise ToolError(_UNSURE.format(note.path))
        if new != sentence.text:
            changes[sentence] = new
    if not changes:
        if spelling and (respelt := with_word_respelt(job, note, choices)):
            return respelt
        raise ToolError(f"The model found nothing to change in {note.path}.")
    for sentence in sorted(changes, key=lambda it: -it.start):
        note = note.with_text(with_sentence(note, sentence, changes[sentence]))
    return note.text


def _choices(request: Request, target: Target, sentences: list[Sentence], is_free: bool) -> list[Sentence]:
    """The sentences that the request may mean. Left a free choice, a small model would change one at any cost."""
    if place := re.search(r"(?i)\b(?:(first|opening)|last|final) +(line|sentence|item|bullet|task)\b", target.words):
        body = [it for it in sentences if it.line.is_prose and not it.line.heading]
        body = [it for it in body if it.line.item or place[2].casefold() in ("line", "sentence")]
        return body[:1] if place[1] else body[-1:]
    title = stems(target.note.title)
    asked = stems(f"{request.lead} {target.words} {request.dictated} {'rating' if request.verb == 'rate' else ''}")
    related = [it for it in sentences if it.about & (asked - title)]
    if is_free:
        return related or sentences
    if request.action == "remove":
        prose = [it for it in related if stems(it.text) & asked and not it.line.heading]
        parts = re.split(r",| and ", f"{target.words} {request.dictated}".strip())
        return list(dict.fromkeys(it for part in parts for it in fitting(prose, described_by(f"{part} to") - title)))
    is_one_change = request.verb != "update" and not _SEVERAL.search(hide_quotes(target.words))
    return fitting(related, described_by(target.words) - title) if is_one_change else related


def _proposals(
    job: Job, request: Request, target: Target, shown: list[Line], choices: list[Sentence]
) -> list[tuple[str, str]]:
    """Each chosen sentence, and its new wording."""
    if request.action == "remove" and len(choices) == 1:
        return [(choices[0].text, "")]
    fields = {"old": TEXT | {"enum": list(dict.fromkeys(it.text for it in choices))}}
    instruction = 'Give as "old" the part of the note to remove.'
    if request.action != "remove":
        fields["content"] = TEXT
        instruction = (
            'Give as "old" the part of the note to change, and as "content" that same part with the change made.'
        )
    source = target.note.excerpt(shown)
    job.excerpts.append(source)
    prompt = f"Note: {target.note.title}\n{source.content}\n\nRequest: {request.text}\n\n{instruction}"
    if _SEVERAL.search(hide_quotes(target.words)) and len(choices) > 1:
        several = {"type": "array", "items": object_of(**fields), "minItems": 1, "maxItems": MOST_EDITS}
        edits = job.ask(f"{prompt} List one edit for each part.", {"edits": several}, EDIT_TOKENS)["edits"]
    else:
        edits = [job.ask(prompt, fields, EDIT_TOKENS)]
    return [
        (str(it.get("old", "")), inert(str(it.get("content", "")))) for it in edits[:MOST_EDITS] if isinstance(it, dict)
    ]


def _checked(request: Request, sentence: Sentence, old: str, content: str, is_free: bool) -> str:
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
