"""Which property a question's words point at: by its name, by a synonym, or by nearness under the embedder."""

from collections.abc import Iterable, Sequence

from enzyme.questions.reader.language.key_words import key_words
from enzyme.questions.reader.language.lexicon import lexicon, stemmed, words_in
from enzyme.questions.reader.language.sentence import span_at
from enzyme.questions.reader.parse import Parse
from enzyme.search.listing.properties import Column
from enzyme.search.listing.units import known_unit
from enzyme.text.terms import name_key

HALF_STRENGTH_DISTANCE = 2  # in words
NEARBY_WORDS = 3
MOST_KEYS_EMBEDDED = 20


def strength(column: Column, word: str) -> float:
    return key_words(column.name, column.unit).get(stemmed(word), 0)


def is_key_of(column: Column, *classes: str) -> bool:
    return not words_in(*classes).isdisjoint(name_key(column.name).split())


def pointed_at(parse: Parse, columns: Sequence[Column], near: int, by: Iterable[int] | None = None) -> Column | None:
    """The key that the free words, or those given in `by`, point at. Words nearer to a position count for more."""
    sentence = parse.sentence
    positions = [at for at in range(len(sentence.words)) if at not in sentence.taken] if by is None else by
    weighted = [(stemmed(sentence.word(at)), 1 / (1 + abs(at - near) / HALF_STRENGTH_DISTANCE)) for at in positions]

    def score(column: Column) -> float:
        strengths = key_words(column.name, column.unit)
        return sum(strengths.get(stem, 0) * weight for stem, weight in weighted)

    best = max(columns, key=score, default=None)
    return best if best and score(best) else None


def nearest_in_meaning(parse: Parse, columns: Sequence[Column], near: int) -> Column | None:
    """The key most like an unknown word beside this position, once the kind of note is known. It takes the word."""
    sentence = parse.sentence
    beside = [at for at in sentence.topic("doing") if abs(at - near) <= NEARBY_WORDS]
    unknown = [at for at in beside if sentence.tokens[at].kind == "word" and not sentence.is_cue(at)]
    unknown = [at for at in unknown if not parse.vocabulary.may_name_key(sentence.word(at))]
    if not unknown or not 0 < len(columns) <= MOST_KEYS_EMBEDDED or not parse.has_kind:
        return None
    position = min(unknown, key=lambda at: abs(at - near))
    nearest = parse.vocabulary.meanings.nearest_key(sentence.word(position), [column.name for column in columns])
    if nearest is None:
        return None
    sentence.take(span_at(position))
    return columns[nearest]


def take_key_words(parse: Parse) -> None:
    """Once a key is in use, the words that pointed at it are accounted for."""
    for column in parse.used_columns:
        parse.sentence.take(at for at, word in enumerate(parse.sentence.words) if strength(column, word))


def unit_of_key(column: Column) -> str:
    """As its values are written, or as its name says, or as is usual for such a key; else nothing."""
    if column.unit:
        return known_unit(column.unit) or column.unit
    name = name_key(column.name).split()
    stated = [known_unit(word) for word in name]
    usual = [lexicon().usual_units.get(word, "") for word in name]
    return next(filter(None, stated + usual), "")
