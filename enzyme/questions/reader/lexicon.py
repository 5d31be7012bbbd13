"""The words that questions are read by, loaded from english.toml."""

import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files

from enzyme.text.terms import name_key, words

Phrase = tuple[str, ...]


class Lexicon:
    def __init__(self) -> None:
        data = tomllib.loads((files(__package__) / "english.toml").read_text(encoding="utf-8"))
        self.cues: dict[str, list[tuple[Phrase, str]]] = defaultdict(list)  # by first word, longest first
        listed = [
            (tuple(phrase.split()), role) for role, phrases in data["cues"].items() for phrase in phrases.split(",")
        ]
        for phrase, role in sorted(listed, key=lambda cue: -len(cue[0])):
            self.cues[phrase[0]].append((phrase, role))
        plain = {role: text.split() for role, text in data["plain"].items()}
        self.numbers = {word: number for number, word in enumerate(plain["numbers"])}
        self.filler, self.doing, self.asking, self.going_on, self.meeting = (
            frozenset(plain[role]) for role in ("filler", "doing", "asking", "going_on", "meeting")
        )
        self.examples: dict[str, list[str]] = data["examples"]
        self._alike: dict[str, list[str]] = data["alike"]
        self._groups: dict[str, list[list[str]]] = {}

    def alike(self, field: str, phrase: str) -> list[str]:
        """The other words for a collection, key or value, in the singular, the most usual first."""
        if field not in self._groups:
            self._groups[field] = [[singular(it.strip()) for it in group.split(",")] for group in self._alike[field]]
        wanted = singular(phrase)
        return [other for group in self._groups[field] if wanted in group for other in group if other != wanted]


@cache
def lexicon() -> Lexicon:
    return Lexicon()


def singular(phrase: str) -> str:
    """Not always a word, but the same for both forms of one. Unlike a stem, it keeps "read" apart from "reading"."""
    if phrase.endswith("ies") and len(phrase) > 4:
        return phrase[:-3] + "y"
    if phrase.endswith("ie") and len(phrase) > 3:
        return phrase[:-2] + "y"
    if phrase.endswith(("ches", "shes", "sses", "xes", "oes")):
        return phrase[:-2]
    return phrase[:-1] if phrase.endswith("s") and not phrase.endswith("ss") and len(phrase) > 3 else phrase


def is_plural(phrase: str) -> bool:
    return phrase == "people" or (phrase.endswith("s") and not phrase.endswith("ss"))


@lru_cache(maxsize=1 << 14)
def stemmed(name: str) -> str:
    return " ".join(_stem(word) for word in name_key(name).split())


def _stem(word: str) -> str:
    terms = [term for _, terms in words(word) for term in terms]
    return terms[0] if len(terms) == 1 else word
