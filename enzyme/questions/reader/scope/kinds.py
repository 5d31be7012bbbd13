"""The kind of note that a question is about: its head noun, and whatever it calls a tag or a folder."""

from dataclasses import replace

from enzyme.questions.reader.language.lexicon import is_plural, singular, words_in
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope.notes import note_called
from enzyme.questions.reader.scope.order import ORDERS
from enzyme.search.listing import naming
from enzyme.search.listing.scope import Condition
from enzyme.search.listing.units import known_unit

LONGEST_COLLECTION_WORDS = 3
LONGEST_PATH_WORDS = 6


def read_marked(parse: Parse) -> None:
    """What is written as a tag or a path, or is called a tag or a folder."""
    sentence, vocabulary = parse.sentence, parse.vocabulary
    for span in sentence.free("tag"):
        parse.add(span, naming.with_any_tag(parse.tables, [sentence.tokens[span.start].text]))
    may_have_more = sentence.has_role("tagged", "folder") or "/" in sentence.question
    for span in sentence.spans(LONGEST_PATH_WORDS) if may_have_more else ():
        phrase = sentence.phrase(span)
        says_tag = sentence.cue_before(span.start, "tagged") or sentence.cue_after(span.stop, "tagged")
        says_folder = sentence.cue_before(span.start, "folder") or sentence.cue_after(span.stop, "folder")
        is_path = sentence.text_after(span[-1])[:2] in ("/", "/ ", "/?")
        if says_tag and (tags := vocabulary.tags(phrase)):
            parse.add(span, tags[0])
        elif (says_folder or is_path) and (folders := vocabulary.folders(phrase)):
            parse.add(span, folders[0], says_folder)
    if parse.found:
        sentence.take_cues("tagged")


def read_head(parse: Parse) -> None:
    """What is listed. "Books" may be a type, a folder or a tag; "comedies" have that genre; "notes" are any."""
    sentence = parse.sentence
    generic = sentence.cue("note")
    if _read_collection(parse, generic):
        return
    if not generic:
        _read_value_as_head(parse)
    elif not _counts_pages(parse, generic):
        noun = sentence.phrase(generic)
        parse.set_head(generic, is_plural(noun) or noun in ("stuff", "anything", "everything", "notizen"))


def read_implied_kind(parse: Parse) -> None:
    """ "Who" asks for people, and "what did I watch?" for films. The verb stays free: it may name their status too."""
    sentence = parse.sentence
    is_who = sentence.word(0) in ("who", "whose") and not parse.head
    if is_who and (people := parse.vocabulary.collections("who", loosely=True)):
        parse.add(range(0), replace(people[0], slot="kind"))
        parse.narrow_kinds(people[0])
    if parse.has_kind or not sentence.has_a("speaker"):
        return
    is_open = sentence.is_a(parse.head.start, "anything") if parse.head else sentence.word(0) == "what"
    verbs = [at for at in sentence.topic() if sentence.is_a(at, "doing") or sentence.word(at) == "reading"]
    for at in verbs if is_open else ():
        if kinds := parse.vocabulary.collections(sentence.word(at), loosely=True):
            parse.set_head(range(at, at), "thing" not in sentence.words, replace(kinds[0], slot="kind"))
            return


def names_several(parse: Parse) -> bool:
    """Whether a kind of note is named in the plural."""
    return any(_may_be_head(parse, span) and _is_plural(parse, span) for span in parse.sentence.spans(1))


def _read_collection(parse: Parse, generic: range | None) -> bool:
    sentence, vocabulary = parse.sentence, parse.vocabulary
    spans = [span for span in sentence.spans(LONGEST_COLLECTION_WORDS) if _may_be_head(parse, span)]
    if generic and is_plural(sentence.phrase(generic)) and not _counts_pages(parse, generic):
        spans = [span for span in spans if span.start < generic.stop]  # "notes about books" does not list books
    for span in sorted(spans, key=lambda span: (not _is_plural(parse, span), span.stop, -len(span))):
        phrase = sentence.phrase(span)
        kinds = vocabulary.collections(phrase)
        if not kinds and not vocabulary.properties.has_value(phrase):  # a status of "reading" comes before Books/
            kinds = vocabulary.collections(phrase, loosely=True)
        if kinds:
            parse.set_head(span, _is_plural(parse, span), _without_its_index(parse, kinds[0], phrase))
            sentence.take(sentence.cue_after(span.stop, "note"))
            return True
    return False


def _read_value_as_head(parse: Parse) -> None:
    sentence, vocabulary = parse.sentence, parse.vocabulary
    for span in sentence.spans(1):
        word = sentence.phrase(span)
        if is_plural(word) and vocabulary.properties.has_value(singular(word)) and (values := vocabulary.values(word)):
            parse.set_head(span, True, values[0])
            return


def _counts_pages(parse: Parse, generic: range) -> bool:
    """Whether "pages" are a book's, and not the vault's."""
    sentence = parse.sentence
    is_about_text = sentence.cue("links_to", "mentions") or sentence.has_role("tagged") or sentence.has_marks
    is_key = sentence.phrase(generic) in ("page", "pages") and parse.vocabulary.properties.column("pages")
    return bool(is_key and not is_about_text)


def _may_be_head(parse: Parse, span: range) -> bool:
    sentence = parse.sentence
    if not parse.vocabulary.names_collection(sentence.word(span[-1])):
        return False
    phrase = sentence.phrase(span)
    if phrase in words_in("grammar", "vague", "any_note"):
        return False
    is_request = span.start == 0 and phrase in ("show", "list", "review")
    is_unit = known_unit(phrase) and (sentence.number(span.start - 1) or sentence.cue_before(span.start, "count"))
    return not (is_request or is_unit or _is_verb(parse, span) or _is_inside_name(parse, span))


def _is_verb(parse: Parse, span: range) -> bool:
    sentence, before = parse.sentence, span.start - 1
    if sentence.is_a(before, "article") or sentence.word(before) in ("as", "with"):
        return False
    if sentence.cue_before(span.start, *ORDERS):
        return False
    phrase = sentence.phrase(span)
    return sentence.is_a(before, "speaker") or (phrase in words_in("doing") and not is_plural(phrase))


def _is_inside_name(parse: Parse, span: range) -> bool:
    """As "review" is in "Budget review"."""
    if is_plural(parse.sentence.phrase(span)):
        return False
    longer = parse.sentence.spans(shortest=len(span) + 1)
    return any(note_called(parse, it) is not None for it in longer if span.start in it and span[-1] in it)


def _is_plural(parse: Parse, span: range) -> bool:
    """In "meeting notes", it is the second word that shows it."""
    generic = parse.sentence.cue_after(span.stop, "note")
    return is_plural(parse.sentence.phrase(generic or span))


def _without_its_index(parse: Parse, kind: Condition, phrase: str) -> Condition:
    """Books/Books.md is the folder's index, not a book."""
    is_folder = not kind.column and not kind.subject
    index = parse.snapshot.find(phrase) if is_folder else None
    notes = kind.notes.copy()
    if index is not None:
        notes[index] = False
    return replace(kind, notes=notes, slot="kind")
