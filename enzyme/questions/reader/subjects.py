"""The things that a question names: the kind of note, tags, folders, other notes, and properties' values."""

from collections.abc import Iterator
from dataclasses import replace

from enzyme.artifact.tables import CREATED
from enzyme.questions.reader.lexicon import is_plural, lexicon, singular, stemmed
from enzyme.questions.reader.parse import OWN_WORD, Parse, key_words
from enzyme.search.listing import naming
from enzyme.search.listing.scope import Condition, with_key
from enzyme.search.when import may_name_period
from enzyme.vault.syntax import wikilink_target

LONGEST_COLLECTION_WORDS = 3
_ARTICLES = ("the", "my", "a", "an", "our", "as", "with")
_ONLY_SHOWN_AFTER = ("their", "the", "its", "and")


def read_marked(parse: Parse) -> None:
    """What is written as a tag, link or quotation, or is called a tag or a folder."""
    sentence, vocabulary = parse.sentence, parse.vocabulary
    for span in sentence.free("tag"):
        parse.add(span, naming.with_any_tag(parse.tables, [sentence.tokens[span.start].text]))
    for span in sentence.spans(LONGEST_COLLECTION_WORDS * 2):
        phrase, is_path = sentence.phrase(span), sentence.question[sentence.tokens[span[-1]].end :].startswith("/ ")
        says_tag = sentence.cue_before(span.start, "tagged") or sentence.cue_after(span.stop, "tagged")
        says_folder = sentence.cue_before(span.start, "folder") or sentence.cue_after(span.stop, "folder")
        if says_tag and (tags := vocabulary.tags(phrase)):
            parse.add(span, tags[0])
        elif (says_folder or is_path) and (folders := vocabulary.folders(phrase)):
            parse.add(span, folders[0], says_folder)
    if parse.found:
        sentence.take_cues("tagged")


def read_head(parse: Parse) -> None:
    """The kind of note that is asked for: "books" may be a type, a folder or a tag."""
    sentence, vocabulary = parse.sentence, parse.vocabulary
    spans = [span for span in sentence.spans(LONGEST_COLLECTION_WORDS) if _may_be_noun(parse, span)]
    spans.sort(key=lambda span: (not _is_plural(parse, span), span.stop, -len(span)))
    generic = sentence.cue("note")
    for span in spans:
        phrase = sentence.phrase(span)
        if generic and generic.stop <= span.start and is_plural(sentence.phrase(generic)):
            continue  # in "notes about books", the books are not what is listed
        if kinds := vocabulary.collections(phrase) or vocabulary.collections(phrase, loosely=True):
            parse.head, parse.is_plural = span, _is_plural(parse, span)
            parse.add(span, _without_its_index(parse, kinds[0], phrase), sentence.cue_after(span.stop, "note"))
            parse.kinds = parse.kinds & kinds[0].notes
            return
    for span in () if generic else sentence.spans(1):
        if (
            is_plural(word := sentence.phrase(span))
            and vocabulary.properties.has_value(singular(word))
            and (values := vocabulary.values(word))
        ):
            parse.head, parse.is_plural = span, True  # "comedies" are the notes with that genre
            parse.add(span, values[0])
            parse.kinds = parse.kinds & values[0].notes
            return
    if generic:
        parse.head, parse.is_plural = generic, sentence.phrase(generic) not in ("note", "file", "page", "entry", "one")
        sentence.take(generic)


def names_several(parse: Parse) -> bool:
    """Whether a kind of note is named in the plural."""
    return any(_may_be_noun(parse, span) and _is_plural(parse, span) for span in parse.sentence.spans(1))


def read_links(parse: Parse) -> None:
    """Wikilinks and quotations, in a question that lists or counts."""
    sentence = parse.sentence
    for span in [*sentence.free("link"), *sentence.free("quote")]:
        token = sentence.tokens[span.start]
        name = wikilink_target(token.text.partition("|")[0]) or token.text
        note = parse.snapshot.find(token.text)
        values = (
            [] if sentence.cue("links_to", "links_from") else _in_scope(parse, parse.vocabulary.values(token.plain))
        )
        if values and not (token.kind == "quote" and sentence.cue("mentions")):
            parse.add(span, _one_of(parse, values, span))
        elif token.kind == "quote" and (note is None or sentence.cue("mentions")):
            parse.add(span, naming.saying(parse.snapshot, token.text, as_phrase=True))
        elif note is None:
            parse.add(span, naming.linking_to(parse.snapshot, name))
        else:
            parse.add(span, _about(parse, note, span))


def read_things(parse: Parse, *, shortest: int = 1, are_dated: bool = False, by_values: bool = True) -> None:
    """Plain words that the vault knows. With `are_dated`, a tag or key counts only if dated notes have it."""
    for read_meanings in (_exact_meanings, _loose_meanings) if shortest == 1 else (_exact_meanings,):
        for span in parse.sentence.spans():
            if len(span) < shortest or (shortest > 1 and may_name_period(parse.sentence.phrase(span))):
                continue
            meanings = [it for it in read_meanings(parse, span) if by_values or not (it.column and it.slot != "kind")]
            if are_dated and parse.sentence.phrase(span) in lexicon().doing and read_meanings is _loose_meanings:
                meanings = [it for it in meanings if it.slot != "kind"]  # "call" is no meeting in "call Mum"
            if are_dated:
                is_dated = parse.tables.note_stated_days[:, CREATED] > 0
                meanings = [it for it in meanings if (it.notes & is_dated).any()]
            if fitting := _in_scope(parse, meanings):
                parse.add(span, _one_of(parse, fitting, span))
                parse.is_guess |= not parse.has_kind and not parse.head
            elif meanings and read_meanings is _exact_meanings and _has_no_other_meaning(parse, span):
                parse.add(span, meanings[0])  # no such note is of this kind, which may be the answer
                parse.is_guess = True


def named_note(parse: Parse, span: range, *, partly: bool = False) -> int | None:
    sentence = parse.sentence
    if not _is_telling(parse, span):
        return None
    if not partly:
        return (
            parse.snapshot.find(sentence.typed(span)) if parse.vocabulary.may_name_note(sentence.phrase(span)) else None
        )
    notes = parse.vocabulary.notes_partly_called(sentence.phrase(span))
    backlinks = parse.tables.note_backlinks[notes[:2]].tolist()
    # "Ada" is the note that others link to, not "Call with Ada".
    return notes[0] if len(notes) == 1 or (notes and backlinks[0] > 2 * backlinks[1]) else None


def _has_no_other_meaning(parse: Parse, span: range) -> bool:
    return not parse.sentence.is_cue(span.start) and not _in_scope(parse, list(_loose_meanings(parse, span)))


def _exact_meanings(parse: Parse, span: range) -> Iterator[Condition]:
    sentence, vocabulary = parse.sentence, parse.vocabulary
    phrase = sentence.phrase(span)
    if lexicon().filler.issuperset(phrase.split()) and phrase not in ("done", "to do"):
        return
    if not sentence.cue("links_to", "links_from"):
        yield from vocabulary.values(phrase)
        yield from vocabulary.tags(phrase)
        yield from vocabulary.folders(phrase)
    if (note := named_note(parse, span)) is not None:
        yield _about(parse, note, span)


def _loose_meanings(parse: Parse, span: range) -> Iterator[Condition]:
    sentence, vocabulary = parse.sentence, parse.vocabulary
    phrase = sentence.phrase(span)
    if len(span) > LONGEST_COLLECTION_WORDS + 1 or (phrase in lexicon().filler and phrase != "done"):
        return
    if not sentence.cue("links_to", "links_from"):
        yield from _by_key(parse, span, phrase, OWN_WORD, only_ticks=True)
        yield from vocabulary.values(phrase, loosely=True)
        yield from _by_key(parse, span, phrase, 0, only_ticks=True)
        yield from _by_key(parse, span, phrase, OWN_WORD, only_ticks=False)
        if len(span) == 1 and phrase.startswith(("un", "in", "non")) and not parse.vocabulary.values(phrase):
            yield from (it.negated() for it in _opposites(parse, span, phrase))
        if _is_telling(parse, span):
            yield from vocabulary.values(phrase, partly=True)
        if _is_telling(parse, span) or (phrase in lexicon().doing and not parse.has_kind):
            yield from vocabulary.collections(phrase, loosely=True)
        if phrase in ("read", "watched", "seen", "finished", "completed") and parse.has_kind:
            yield from _by_key(parse, span, phrase, 0, only_ticks=False)
    if (note := named_note(parse, span, partly=True)) is not None:
        yield _about(parse, note, span)


def _opposites(parse: Parse, span: range, word: str) -> list[Condition]:
    """What "unpaid" is the opposite of."""
    base = word.removeprefix("non") if word.startswith("non") else word[2:]
    meanings = [
        *_by_key(parse, span, base, OWN_WORD, only_ticks=True),
        *parse.vocabulary.values(base),
        *parse.vocabulary.values(base, loosely=True),
        *_by_key(parse, span, base, 0, only_ticks=False),
    ]
    return _in_scope(parse, meanings)[:1]


def _by_key(parse: Parse, span: range, phrase: str, strength: float, *, only_ticks: bool) -> Iterator[Condition]:
    """ "Vegetarian recipes" have that box ticked, and "rated films" have a rating."""
    stems = stemmed(phrase).split()
    for column in parse.columns("checkbox") if only_ticks else parse.columns():
        strengths = key_words(column.name)
        if column in parse.used_columns or any(strengths.get(stem, -1) < strength for stem in stems):
            continue
        if not only_ticks and parse.sentence.word(span.start - 1) in _ONLY_SHOWN_AFTER:
            yield Condition("", parse.vocabulary.everything, column.name, column)
        elif strength or only_ticks or column.kind == "date":
            yield with_key(column)


def _about(parse: Parse, note: int, span: range) -> Condition:
    sentence = parse.sentence
    to_cue = sentence.cue("links_to")
    is_source = to_cue and span.stop <= to_cue.start and sentence.phrase(to_cue) not in ("backlinks", "backlink")
    if sentence.cue_before(span.start, "links_from", gap=1) or is_source:
        return naming.linked_from(parse.tables, note)
    typed = sentence.typed(span) if sentence.word(span.start) else ""
    return naming.about_note(parse.snapshot, note, typed, by_links_only=bool(to_cue))


def _in_scope(parse: Parse, meanings: list[Condition]) -> list[Condition]:
    def fits(condition: Condition) -> bool:
        homes = condition.subject.homes if condition.subject else None
        return bool((condition.notes & parse.kinds).any() or (homes is not None and (homes & parse.kinds).any()))

    return list(filter(fits, meanings))


def _one_of(parse: Parse, meanings: list[Condition], span: range) -> Condition:
    """Of several keys with this value, the one that the question points at; failing that, any of them."""
    valued = [it for it in meanings if it.values]
    if len(valued) < 2 or meanings[0] is not valued[0]:
        return meanings[0]
    column = parse.likeliest([it.column for it in valued if it.column], span.start)
    if column:
        return next(it for it in valued if it.column is column)
    either = valued[0]
    for other in valued[1:]:
        either = either.either(other) if other.column is not either.column else either
    return either


def _without_its_index(parse: Parse, kind: Condition, phrase: str) -> Condition:
    """Books/Books.md is the folder's index, not a book."""
    note = parse.snapshot.find(phrase) if kind.words.startswith("in ") else None
    if note is None:
        return replace(kind, slot="kind")
    notes = kind.notes.copy()
    notes[note] = False
    return replace(kind, notes=notes, slot="kind")


def _may_be_noun(parse: Parse, span: range) -> bool:
    sentence = parse.sentence
    phrase = sentence.phrase(span)
    is_verb = sentence.word(span.start - 1) in ("i", "we") or (phrase in lexicon().doing and not is_plural(phrase))
    is_verb = (
        is_verb
        and sentence.word(span.start - 1) not in _ARTICLES
        and not sentence.cue_before(span.start, "latest", "highest", "lowest", "earliest")
    )
    is_request = span.start == 0 and phrase in ("show", "list", "review")
    return (
        parse.vocabulary.names_collection(sentence.word(span[-1]))
        and not (is_verb or is_request or phrase in lexicon().filler or phrase in ("note", "notes"))
        and not _is_inside_name(parse, span)
    )


def _is_inside_name(parse: Parse, span: range) -> bool:
    sentence = parse.sentence
    around = (it for it in sentence.spans() if len(it) > len(span) and it.start <= span.start and span.stop <= it.stop)
    return any(named_note(parse, it) is not None for it in around) and not is_plural(sentence.phrase(span))


def _is_plural(parse: Parse, span: range) -> bool:
    generic = parse.sentence.cue_after(span.stop, "note")
    return is_plural(parse.sentence.phrase(generic or span))


def _is_telling(parse: Parse, span: range) -> bool:
    """Whether it has a word that is no part of the question's own frame."""
    sentence, words = parse.sentence, lexicon()
    plain = (words.filler, words.doing, words.numbers)
    return any(not sentence.is_cue(at) and not any(sentence.plain[at] in it for it in plain) for at in span)
