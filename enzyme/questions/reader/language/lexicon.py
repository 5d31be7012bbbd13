"""The cues, word classes, synonyms and examples in the files beside this one, and the forms of a word."""

import tomllib
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any, Literal

from enzyme.text.terms import name_key, words

Phrase = tuple[str, ...]
SynonymField = Literal["collections", "keys", "values"]


class Lexicon:
    def __init__(self) -> None:
        listed = [
            (tuple(phrase.split()), role) for role, phrases in _load("cues").items() for phrase in phrases.split(",")
        ]
        self.cues: dict[str, list[tuple[Phrase, str]]] = defaultdict(list)  # by first word, longest first
        for phrase, role in sorted(listed, key=lambda cue: -len(cue[0])):
            self.cues[phrase[0]].append((phrase, role))
        classes = _load("words")
        self.classes = {name: frozenset(text.split()) for name, text in classes.items()}
        self.numbers = {word: number for number, word in enumerate(classes["numbers"].split())}

    @cached_property
    def examples(self) -> dict[str, list[str]]:
        return _load("examples")

    @cached_property
    def usual_units(self) -> dict[str, str]:
        return dict(_load("synonyms")["usual_units"])

    def synonyms(self, field: SynonymField, phrase: str) -> list[str]:
        """In the singular, the most usual first."""
        return self._synonyms.get((field, singular(phrase)), [])

    @cached_property
    def _synonyms(self) -> dict[tuple[str, str], list[str]]:
        synonyms: dict[tuple[str, str], list[str]] = defaultdict(list)
        for field in ("collections", "keys", "values"):
            for line in _load("synonyms")[field]:
                group = [singular(phrase.strip()) for phrase in line.split(",")]
                for phrase in group:
                    synonyms[field, phrase] += [other for other in group if other != phrase]
        return dict(synonyms)


@cache
def lexicon() -> Lexicon:
    return Lexicon()


@cache
def words_in(*classes: str) -> frozenset[str]:
    """All of the words in these classes of words.toml."""
    return frozenset().union(*(lexicon().classes[name] for name in classes))


def singular(phrase: str) -> str:
    """Not always a word, but the same for both forms of one. Unlike a stem, it keeps "read" apart from "reading"."""
    if phrase.endswith("ies") and len(phrase) > len("ties"):
        return phrase.removesuffix("ies") + "y"
    if phrase.endswith("ie") and len(phrase) > len("tie"):
        return phrase.removesuffix("ie") + "y"
    if phrase.endswith(("ches", "shes", "sses", "xes", "oes")):
        return phrase.removesuffix("es")
    if phrase.endswith("ss") or len(phrase) <= len("gas"):
        return phrase
    return phrase.removesuffix("s")


def is_plural(phrase: str) -> bool:
    return phrase in words_in("plural") or (phrase.endswith("s") and not phrase.endswith("ss"))


@lru_cache(maxsize=1 << 14)
def stemmed(name: str) -> str:
    return " ".join(_stem(word) for word in name_key(name).split())


def _stem(word: str) -> str:
    terms = [term for _, terms in words(word) for term in terms]
    return terms[0] if len(terms) == 1 else word


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
