"""Words that the vault knows become conditions: properties' values and keys, tags, folders and other notes."""

from collections.abc import Callable, Iterator
from functools import reduce

from enzyme.questions.reader import keys
from enzyme.questions.reader.language.key_words import OWN_WORD, SYNONYM
from enzyme.questions.reader.language.lexicon import words_in
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope import notes
from enzyme.questions.reader.scope.logic import opposite
from enzyme.questions.reader.scope.notes import Named
from enzyme.search.listing import naming
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import Condition, with_key
from enzyme.search.when import may_name_period

LONGEST_LOOSE_WORDS = 4
_STATES = ("done", "to do")  # grammar elsewhere, but often a status

Allows = Callable[[Condition], bool]


def read_links(parse: Parse) -> None:
    """Wikilinks and quotations, in a question that lists or counts."""
    sentence = parse.sentence
    for span in sentence.free("link", "quote"):
        token = sentence.tokens[span.start]
        note = parse.snapshot.find(token.text)
        is_any_use = _asks_for_links(parse) or _asks_for_mentions(parse)
        values = [] if is_any_use else _in_scope(parse, parse.vocabulary.values(token.plain))
        is_wording = token.kind == "quote" and (sentence.cue("mentions") or (note is None and not values))
        if is_wording:
            parse.add(span, naming.saying(parse.snapshot, token.text, as_phrase=True))
        elif values:
            parse.add(span, _likeliest(parse, values, span))
        elif note is None:
            parse.add(span, notes.linking_to_unwritten(parse, span))
        else:
            parse.add(span, _related_to(parse, Named(span, note)))


def read_long_names(parse: Parse, allows: Allows | None = None) -> None:
    """These are read before dates, orders and numbers, so that "The Last Mile" is not taken for an order."""
    for span in parse.sentence.spans(shortest=2):
        meanings = list(_exact_meanings(parse, span))
        if not meanings and parse.sentence.number(span.start) and len(span) <= LONGEST_LOOSE_WORDS:
            meanings = parse.vocabulary.values_like(parse.sentence.phrase(span))  # "1-1"
        if meanings and not may_name_period(parse.sentence.phrase(span)):
            _add_exact(parse, span, list(filter(allows, meanings)))


def read_things(parse: Parse, allows: Allows | None = None) -> None:
    """Whatever is named exactly, and then what is named loosely. `allows` may rule some meanings out."""
    for span in parse.sentence.spans():
        _add_exact(parse, span, list(filter(allows, _exact_meanings(parse, span))))
    for span in parse.sentence.spans(LONGEST_LOOSE_WORDS):
        _add_if_in_scope(parse, span, list(filter(allows, _loose_meanings(parse, span))))


def _add_exact(parse: Parse, span: range, meanings: list[Condition]) -> None:
    if not meanings or _add_if_in_scope(parse, span, meanings):
        return
    if not parse.sentence.is_cue(span.start) and not _in_scope(parse, list(_loose_meanings(parse, span))):
        parse.add(span, meanings[0])  # no such note is of this kind, which may be the answer
        parse.is_guess = True


def _add_if_in_scope(parse: Parse, span: range, meanings: list[Condition]) -> bool:
    fitting = _in_scope(parse, meanings)
    if fitting:
        parse.add(span, _likeliest(parse, fitting, span))
        parse.is_guess |= not parse.has_kind and not parse.head
    return bool(fitting)


def _exact_meanings(parse: Parse, span: range) -> Iterator[Condition]:
    """The likeliest first."""
    vocabulary, phrase = parse.vocabulary, parse.sentence.phrase(span)
    if words_in("grammar").issuperset(phrase.split()) and phrase not in _STATES:
        return
    note = notes.note_called(parse, span)
    if note is not None and _asks_for_mentions(parse):  # anywhere in a note, and not only as a property's value
        yield _related_to(parse, Named(span, note))
    if not _asks_for_links(parse):
        yield from vocabulary.values(phrase)
        yield from vocabulary.tags(phrase)
        yield from vocabulary.folders(phrase)
    if note is not None:
        yield _related_to(parse, Named(span, note))


def _loose_meanings(parse: Parse, span: range) -> Iterator[Condition]:
    """By another form of the word, a synonym, or part of a name. The likeliest first."""
    vocabulary, phrase = parse.vocabulary, parse.sentence.phrase(span)
    if phrase in words_in("grammar") and phrase not in _STATES:
        return
    note = notes.note_partly_called(parse, span)
    if note is not None and not parse.tables.note_backlinks[note] and not parse.sentence.is_capitalized(span.start):
        note = None  # "rivers" is a topic, though one title has the word
    if note is not None and _asks_for_mentions(parse):
        yield _related_to(parse, Named(span, note))
    if not _asks_for_links(parse):
        yield from _states(parse, phrase)
        yield from _keys_named(parse, span)
        yield from _opposites(parse, phrase)
        if notes.is_telling(parse, span):
            yield from vocabulary.values_containing(phrase)
            yield from vocabulary.collections(phrase, loosely=True)
        elif phrase in words_in("doing") and not parse.has_kind:  # "run" may mean Runs/, but "call" is no meeting
            yield from vocabulary.collections_by_stem(phrase)
        if phrase in words_in("finishing") and parse.has_kind:
            yield from map(with_key, _keys_for(parse, phrase, SYNONYM, parse.columns("date")))
    if note is not None:
        yield _related_to(parse, Named(span, note))


def _states(parse: Parse, phrase: str) -> Iterator[Condition]:
    """A "finished" book has that box ticked, or a status like it, or a box like it ticked."""
    boxes = parse.columns("checkbox")
    yield from map(with_key, _keys_for(parse, phrase, OWN_WORD, boxes))
    yield from parse.vocabulary.values_like(phrase)
    if parse.has_kind and not any(keys.strength(column, phrase) for column in parse.used_columns):
        yield from map(with_key, _keys_for(parse, phrase, SYNONYM, boxes))


def _keys_named(parse: Parse, span: range) -> Iterator[Condition]:
    """Films that are "rated", or "have a rating". In "per genre" or "which author", the key is no test."""
    sentence = parse.sentence
    for column in _keys_for(parse, sentence.phrase(span), OWN_WORD, parse.columns()):
        if sentence.is_a(span.start - 1, "showing") and parse.is_plural and parse.head and parse.head[0] < span[0]:
            yield Condition("", parse.vocabulary.everything, column.name, column)
        elif sentence.is_a(sentence.before_articles(span.start), "having") or sentence.word(span[-1]).endswith("ed"):
            yield with_key(column)


def _opposites(parse: Parse, phrase: str) -> Iterator[Condition]:
    """What is not paid is "unpaid", unless the vault itself says "unpaid"."""
    prefix = next((it for it in ("non", "un", "in") if phrase.startswith(it)), None)
    if not prefix or " " in phrase or phrase == prefix or parse.vocabulary.values(phrase):
        return
    base = phrase.removeprefix(prefix)
    named = _keys_for(parse, base, OWN_WORD, parse.columns()) if prefix == "un" else []
    dates = _keys_for(parse, base, SYNONYM, parse.columns("date"))
    for meaning in _in_scope(parse, [*_states(parse, base), *map(with_key, named + dates)])[:1]:
        yield opposite(parse, meaning)


def _keys_for(parse: Parse, phrase: str, least: float, columns: list[Column]) -> list[Column]:
    """The unused keys that every word of the phrase points at, at least so strongly."""
    if not all(map(parse.vocabulary.may_name_key, phrase.split())):
        return []
    unused = (column for column in columns if column not in parse.used_columns)
    return [column for column in unused if all(keys.strength(column, word) >= least for word in phrase.split())]


def _asks_for_links(parse: Parse) -> bool:
    return bool(parse.sentence.cue("links_to", "links_from"))


def _asks_for_mentions(parse: Parse) -> bool:
    return any(word.startswith("mention") for word in parse.sentence.words)


def _related_to(parse: Parse, named: Named) -> Condition:
    """The notes that it links to, as in "what does Roof link to?"; or else those that link to it or name it."""
    sentence = parse.sentence
    link = sentence.cue("links_to")
    is_source = link and named.span.stop <= link.start and not sentence.word(link.start).startswith("back")
    if is_source or sentence.cue_before(named.span.start, "links_from", gap=1):
        return naming.linked_from(parse.tables, named.note)
    return notes.about(parse, named, by_links_only=bool(link))


def _in_scope(parse: Parse, meanings: list[Condition]) -> list[Condition]:
    """Those that hold for some note of the kind in question."""

    def fits(condition: Condition) -> bool:
        homes = condition.subject.homes if condition.subject else None
        reached = condition.notes if homes is None else condition.notes | homes
        return bool((reached & parse.kinds).any())

    return list(filter(fits, meanings))


def _likeliest(parse: Parse, meanings: list[Condition], span: range) -> Condition:
    """Of several keys with this value, the one that the question points at; failing that, any of them."""
    if not meanings[0].values:
        return meanings[0]
    by_column: dict[Column, Condition] = {}
    for meaning in meanings:
        if meaning.values and meaning.column:
            by_column.setdefault(meaning.column, meaning)
    if column := keys.pointed_at(parse, list(by_column), span.start):
        return by_column[column]
    return reduce(Condition.either, by_column.values())
