"""A statement and its section's sentences go in; out come the one or two sentences that say the same, if any do.

A small model's mistakes are mostly made of the note's own words: it gives the writer's deed to someone else, drops a
"not", or joins things from different places. So the words must stand together, with the same subject and polarity.
One word of the model's own is enough to make a statement false, so none is allowed but a few harmless verbs.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from enzyme.search.covering.sentences import Sentence
from enzyme.text.claims import Claim
from enzyme.text.english import FIRST_PERSON
from enzyme.text.language import is_foreign

MOST_SENTENCES = 2
SUBJECT_WORDS, VERB_WITHIN_WORDS = 3, 5
HEDGE_REACHES_WORDS = 3

# Words that report speech, which the speech itself does not have.
REPORTING = """share express discuss emphasize emphasise highlight stress explain ask question argue acknowledge recall
    tell respond reply raise experience importance regarding particularly propose believe think agree confirm
    mention say state suggest describe note"""
HARMLESS = "attend find feel enjoy appreciate consider include involve contain receive use due"

_HEDGE = re.compile(r"(?i)\b(?:not|no|never|nobody|nothing|without|cannot|if|unless|might|maybe|perhaps)\b|n['’]t\b")
_PRONOUN = re.compile(r"(?:He|She|They|It|His|Her|Their|Both)\b")
_I = re.compile(r"\bI\b")


class Word(NamedTuple):
    text: str
    terms: set[str]


class Entailment:
    """`speakers` has the terms of each one's name, by the label on their speeches. The `title` holds throughout."""

    def __init__(self, sentences: Sequence[Sentence], speakers: dict[str, set[str]], title: str) -> None:
        self._sentences, self._speakers = sentences, speakers
        self._given = Claim(f"{title}\n{REPORTING} {HARMLESS}").implied_terms.union(*speakers.values())
        self._terms = [Claim(it.lead + it.text).implied_terms for it in sentences]
        self._is_english = not is_foreign(" ".join(it.text for it in sentences))

    def speakers_in_subject(self, statement: str) -> set[str]:
        subject = _opening_terms(statement, SUBJECT_WORDS)
        return {lead for lead, name in self._speakers.items() if subject & name}

    def sentences_behind(self, statement: str) -> list[Sentence]:
        leads, facts = self.speakers_in_subject(statement), Claim(statement).subject_terms - self._given
        # One speaker's "we" is seldom the other speaker, so a joint subject is not trusted.
        if len(leads) > 1 or not facts or _PRONOUN.match(statement):
            return []
        for run in self._runs(leads):
            if facts <= self._referents(run[0], statement).union(*(self._terms[at] for at in run)):
                sentences = [self._sentences[at] for at in run]
                if not self._is_english or _agree(statement, facts, sentences, is_spoken=bool(leads)):
                    return sentences
        return []

    def _runs(self, leads: set[str]) -> Iterator[list[int]]:
        """Of neighbouring sentences by these speakers, the shortest first."""
        own = [at for at, it in enumerate(self._sentences) if not leads or it.lead in leads]
        for size in range(1, MOST_SENTENCES + 1):
            yield from (own[start : start + size] for start in range(len(own) - size + 1))

    def _referents(self, at: int, statement: str) -> set[str]:
        """If this sentence opens with a pronoun, the statement's names that the sentence before has."""
        if not (at and _PRONOUN.match(self._sentences[at].text)):
            return set()
        return self._terms[at - 1] & Claim(" ".join(word for _, word in Claim(statement).capitalised)).terms


def _agree(statement: str, facts: set[str], sentences: list[Sentence], is_spoken: bool) -> bool:
    source = _words(" ".join(it.text if is_spoken else it.lead + it.text for it in sentences))
    if not _have_same_polarity(statement, facts, source):
        return False
    is_reported = not Claim(REPORTING).terms.isdisjoint(_opening_terms(statement, VERB_WITHIN_WORDS))
    if not is_reported and any(it.text.endswith("?") for it in sentences):
        return False
    said = _words(statement)
    if is_spoken:  # a speaker's own deed is told in the first person; advice and other people's news are not
        return is_reported or any(FIRST_PERSON.search(it.text) for it in _before_deed(said[1:], facts, source))
    names = (at for at, word in enumerate(said) if word.terms and word.text[0].isupper())
    return not any(_is_writers(said[at], _before_deed(said[at + 1 :], facts, source)) for at in names)


def _have_same_polarity(statement: str, facts: set[str], source: list[Word]) -> bool:
    hedges = [at for at, word in enumerate(source) if _HEDGE.search(word.text)]
    if _HEDGE.search(statement):
        return bool(hedges)
    return not any(word.terms & facts for at in hedges for word in source[at : at + 1 + HEDGE_REACHES_WORDS])


def _before_deed(predicate: list[Word], facts: set[str], source: list[Word]) -> list[Word]:
    """The source's words, up to the predicate's first fact that is no name."""
    deed = next((it.terms & facts for it in predicate if it.terms & facts and not it.text[0].isupper()), set())
    return list(takewhile(lambda word: word.terms.isdisjoint(deed), source))


def _is_writers(name: Word, before_deed: list[Word]) -> bool:
    """Whether an "I" stands nearer to the deed than the name does."""
    since_name = takewhile(lambda word: word.terms.isdisjoint(name.terms), reversed(before_deed))
    return any(_I.search(word.text) for word in since_name)


def _opening_terms(text: str, words: int) -> set[str]:
    return Claim(" ".join(text.split()[:words])).terms


def _words(text: str) -> list[Word]:
    return [Word(word, Claim(word).terms) for word in text.split()]
