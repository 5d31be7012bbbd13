"""A property's name goes in; the words by which a question may point at it come out."""

from functools import lru_cache

from enzyme.questions.reader.language.lexicon import lexicon, stemmed, words_in
from enzyme.text.terms import name_key, words

OWN_WORD, SYNONYM = 3.0, 1.0  # how strongly a word points at a key
SHORTEST_VERB_CHARACTERS = 3


@lru_cache(maxsize=1 << 12)
def key_words(key: str, unit: str = "") -> dict[str, float]:
    """The stems that point at a key, each with its strength."""
    name = name_key(key)
    own = [word for word in name.split() if word not in words_in("no_key")] or [name]
    own += [term for _, terms in words(key) for term in terms]  # the parts of camelCase
    own += [unit.lower()] if unit and not unit.startswith("/") else []
    synonyms = [word for it in (name, *own) for other in lexicon().synonyms("keys", it) for word in other.split()]
    verbs = [word[:-2] for word in own if word.endswith(("er", "or"))]  # an owner owns
    synonyms += [verb for verb in verbs if len(verb) >= SHORTEST_VERB_CHARACTERS]
    return {stemmed(word): SYNONYM for word in synonyms} | {stemmed(word): OWN_WORD for word in own}
