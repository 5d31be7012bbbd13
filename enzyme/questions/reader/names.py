"""An index from the ways in which a name may be typed to whatever bears it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Generic, TypeVar

from enzyme.questions.reader.language.lexicon import SynonymField, lexicon, singular, stemmed
from enzyme.text.terms import name_key

LONGEST_PART_WORDS = 2

Bearer = TypeVar("Bearer")


class Names(Generic[Bearer]):
    def __init__(self, bearers: Sequence[tuple[str, Bearer]], field: SynonymField) -> None:
        self._bearers, self._field = bearers, field
        self.by_singular: dict[str, list[Bearer]] = defaultdict(list)
        for name, bearer in bearers:
            self.by_singular[singular(name_key(name))].append(bearer)

    def exactly(self, phrase: str) -> list[Bearer]:
        """In the singular or the plural."""
        return self.by_singular.get(singular(phrase), [])

    def by_stem(self, phrase: str) -> list[Bearer]:
        return self._by_stem.get(stemmed(phrase), [])

    def by_synonym(self, phrase: str) -> list[list[Bearer]]:
        """The bearers of each synonym that has some, the most usual first."""
        return [found for other in lexicon().synonyms(self._field, phrase) if (found := self.exactly(other))]

    def by_part(self, phrase: str) -> list[Bearer]:
        """Such as a surname."""
        return self._by_part.get(phrase, [])

    @cached_property
    def _by_stem(self) -> dict[str, list[Bearer]]:
        bearers = defaultdict(list)
        for name, bearer in self._bearers:
            bearers[stemmed(name)].append(bearer)
        return bearers

    @cached_property
    def _by_part(self) -> dict[str, list[Bearer]]:
        bearers = defaultdict(list)
        for name, bearer in self._bearers:
            if "@" in name or "://" in name:  # an address has no words
                continue
            words = name_key(name).split()
            for size in range(1, min(len(words) - 1, LONGEST_PART_WORDS) + 1):
                for start in range(len(words) - size + 1):
                    bearers[" ".join(words[start : start + size])].append(bearer)
        return bearers
