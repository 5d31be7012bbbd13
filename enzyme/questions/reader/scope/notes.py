"""The notes that a question names: by a link, by their name or part of it, or by a number."""

from typing import NamedTuple

from enzyme.questions.reader.language.lexicon import is_plural, words_in
from enzyme.questions.reader.language.sentence import span_at
from enzyme.questions.reader.parse import Parse
from enzyme.search.listing import naming
from enzyme.search.listing.scope import Condition
from enzyme.vault.syntax import wikilink_target

CLEAR_LEAD = 2  # times the backlinks of the next note with that word in its name
LONGEST_NUMBER_NAME_CHARACTERS = 3  # a longer run of numbers is a date
_AT = ("at", "of", "during")


class Named(NamedTuple):
    span: range
    note: int


def note_called(parse: Parse, span: range) -> int | None:
    """By its whole name, title or alias."""
    sentence = parse.sentence
    if not parse.vocabulary.may_name_note(sentence.phrase(span)) or not is_telling(parse, span):
        return None
    return parse.snapshot.find(sentence.typed(span))


def note_partly_called(parse: Parse, span: range) -> int | None:
    """Of several, "Ada" is the note that others link to, and not "Call with Ada"."""
    notes = parse.vocabulary.notes_partly_called(parse.sentence.phrase(span)) if is_telling(parse, span) else []
    if len(notes) < 2:
        return notes[0] if notes else None
    most, next_most = parse.tables.note_backlinks[notes[:2]].tolist()
    return notes[0] if most > CLEAR_LEAD * next_most else None


def is_telling(parse: Parse, span: range) -> bool:
    """Whether it has a word that is no part of the question's own frame."""
    sentence = parse.sentence
    return any(not sentence.is_a(at, "grammar", "vague", "doing", "numbers") and not sentence.is_cue(at) for at in span)


def about(parse: Parse, named: Named, *, by_links_only: bool = False) -> Condition:
    """The notes that link to it or name it, also by the name that the question used."""
    sentence = parse.sentence
    typed = "" if sentence.tokens[named.span.start].is_marked else sentence.typed(named.span)
    return naming.about_note(parse.snapshot, named.note, typed, by_links_only=by_links_only)


def linking_to_unwritten(parse: Parse, span: range) -> Condition:
    """For a link that leads to no note."""
    text = parse.sentence.tokens[span.start].text
    return naming.linking_to(parse.snapshot, wikilink_target(text.partition("|")[0]) or text)


def take_linked(parse: Parse, *, or_quoted: bool = False) -> list[Named]:
    sentence, found = parse.sentence, []
    for span in sentence.free("link", "quote") if or_quoted else sentence.free("link"):
        if (note := parse.snapshot.find(sentence.tokens[span.start].text)) is not None:
            found.append(Named(span, note))
            sentence.take(span)
    return found


def take_named(parse: Parse, *ignored: str, long_names_only: bool = False) -> list[Named]:
    """Linked, quoted or named in plain words, in the question's order. Words of the `ignored` classes name none."""
    sentence, found = parse.sentence, take_linked(parse, or_quoted=True)
    for find in (note_called,) if long_names_only else (note_called, note_partly_called):
        for span in sentence.spans(shortest=2 if long_names_only else 1):
            if _may_be_name(parse, span, ignored) and (note := find(parse, span)) is not None:
                found.append(Named(span, note))
                sentence.take(span)
    return sorted(found, key=lambda named: named.span.start)


def take_numbered(parse: Parse) -> list[Named]:
    """In "what was said at meeting 8", the note of that name, or the note 8 in Meetings/."""
    sentence, found = parse.sentence, []
    for number in sentence.free("number"):
        span = range(number.start - 1, number.stop)
        if not sentence.word(span.start).isalpha() or sentence.is_a(span.start, "grammar", "vague"):
            continue
        follows_preposition = sentence.is_a(span.start - 1, "inside") or sentence.word(span.start - 1) in _AT
        follows_request = not sentence.is_free(range(span.start))
        is_a_place = follows_preposition or follows_request or sentence.is_a(span.stop, "telling")
        if is_a_place and sentence.is_free(span) and (note := _numbered(parse, span)) is not None:
            found.append(Named(span, note))
            sentence.take(span)
    return found


def take_kind_after(parse: Parse, named: Named) -> None:
    """The "project" of "the roof project"."""
    if parse.vocabulary.names_collection(parse.sentence.word(named.span.stop)):
        parse.sentence.take(span_at(named.span.stop))


def _numbered(parse: Parse, span: range) -> int | None:
    if (note := note_called(parse, span)) is not None:
        return note
    vocabulary = parse.vocabulary
    kind, number = (parse.sentence.word(at) for at in span)
    if not vocabulary.names_collection(kind) or not (kinds := vocabulary.collections(kind)):
        return None
    notes = [note for note in vocabulary.notes_partly_called(number) if kinds[0].notes[note]]
    return notes[0] if len(notes) == 1 else None


def _may_be_name(parse: Parse, span: range, ignored: tuple[str, ...]) -> bool:
    sentence = parse.sentence
    phrase = sentence.phrase(span)
    if words_in("asking", *ignored).issuperset(phrase.split()):
        return False
    if len(phrase) > LONGEST_NUMBER_NAME_CHARACTERS and all(sentence.tokens[at].kind == "number" for at in span):
        return False
    return not (is_plural(phrase) and parse.vocabulary.collections(phrase))
