"""A section and a model's statements go in; out come those that its text bears out, each with its passages."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from itertools import groupby

import numpy as np

from enzyme.artifact.records import Statement
from enzyme.artifact.tables import Tables
from enzyme.compiler.gists.entailment import REPORTING, Entailment
from enzyme.compiler.gists.sections import is_boilerplate, label_of, stated_day
from enzyme.compiler.segment import record_of, text_key
from enzyme.search.covering.sentences import sentences_of, split_sentences
from enzyme.text.claims import Claim, Known
from enzyme.text.language import is_foreign
from enzyme.text.relative_dates import with_dates_resolved, without_additions
from enzyme.text.terms import name_key

MAX_STATEMENT_CHARACTERS, MAX_THEME_CHARACTERS = 280, 160
LEAST_TERMS = 3
MOST_PASSAGES = 5  # that one statement may rest on
SUPPORTED_SHARE = 0.66  # of its terms, which those passages must have
PASSAGE_COST = 0.3  # what one more passage must add, where a term that no other passage has is worth 1
REPEAT_FROM_SHARE = 0.8  # of its terms, in one earlier statement

# A small model likes to end on what it makes of a fact.
_COMMENTARY = re.compile(r", (?:indicat|suggest|imply|highlight|reflect|emphasi[sz]|showcas)ing\b.*")


class Source:
    """One section, as the model is shown it and as its statements are checked."""

    def __init__(self, tables: Tables, section: range) -> None:
        self._tables, self._section = tables, section
        note, passages = tables.passage_note.item(section.start), np.array(section)
        self.label, self._day = label_of(tables, note), stated_day(tables, note)
        self.sentences = sentences_of(tables, passages[~is_boilerplate(tables, passages)])
        self._text = "\n".join(tables.passage_text.text(passage) for passage in section)

    @cached_property
    def speakers(self) -> dict[str, set[str]]:
        """The terms of each one's name, by the label on their speeches. Unless a label recurs, nobody is speaking."""
        turns = Counter(lead for lead, _ in groupby(it.lead for it in self.sentences) if lead.endswith(": "))
        return {lead: Claim(lead).terms for lead in turns} if max(turns.values(), default=0) > 1 else {}

    def vetted(self, texts: list[str]) -> tuple[list[Statement], list[Statement]]:
        """Those that the text entails, and then those that only have its words."""
        entailed: list[Statement] = []
        loose: list[Statement] = []
        said: list[set[str]] = []
        sentences = (sentence for it in texts for sentence in split_sentences(without_additions(it)))
        for text in (_COMMENTARY.sub(".", sentence) for sentence in sentences):
            terms = Claim(text).subject_terms - Claim(REPORTING).terms
            is_repeat = any(len(terms & earlier) >= REPEAT_FROM_SHARE * len(terms) for earlier in said)
            if len(terms) < LEAST_TERMS or is_repeat or not self._is_own_sentence(text):
                continue
            claims, facts = self._claims_behind(text), terms.difference(*self.speakers.values())
            first, last = _best_window(facts, claims)
            if not self._bears_out(text, facts, claims[first : last + 1]):
                continue
            said.append(terms)
            if not self.is_copy(text) and (behind := self._entailment.sentences_behind(text)):
                first, last = (behind[end].passage - self._section.start for end in (0, -1))
                entailed.append(Statement(self._dated(text), first, last))
            else:
                loose.append(Statement(self._dated(text), first, last))
        return sorted(entailed, key=lambda statement: statement.first), loose

    def vetted_themes(self, themes: list[str]) -> list[str]:
        """They are abstract, so their words need not be the note's. Those with other words only serve to find it."""
        return [it for it in dict.fromkeys(themes) if len(it) <= MAX_THEME_CHARACTERS and not self.is_copy(it)]

    def is_copy(self, text: str) -> bool:
        return name_key(text) in name_key(self._text)

    def label_behind(self, texts: list[str]) -> int:
        """The label's key, if these words took anything from it. Otherwise they hold under any name and date."""
        borrowed = (Claim("\n".join(texts)).terms & Claim(self.label).implied_terms) - Claim(self._text).terms
        is_dated = any(text != without_additions(text) for text in texts)
        return text_key(self.label) if borrowed or is_dated else 0

    def _is_own_sentence(self, text: str) -> bool:
        """It is neither a question nor a translation."""
        if len(text) > MAX_STATEMENT_CHARACTERS or text.endswith(("?", "？")):
            return False
        if not _scripts_of(text) <= self._scripts:
            return False
        is_translated = is_foreign(self._text) and not is_foreign(text) and text.isascii()
        return not is_translated

    def _claims_behind(self, text: str) -> list[Claim]:
        """One for each passage. Small models give one speaker's news to another, so only the subject's words count."""
        leads = self._entailment.speakers_in_subject(text)
        lines = {passage: [self._tables.passage_heading.text(passage)] for passage in self._section}
        for sentence in self.sentences:
            if not leads or sentence.lead in leads:
                lines[sentence.passage].append(sentence.lead + sentence.text)
        return [Claim(self._dated("\n".join(own))) for own in lines.values()]

    def _bears_out(self, text: str, facts: set[str], claims: list[Claim]) -> bool:
        """A name may come from anywhere in the section, since it stands for a pronoun. All else must be in place."""
        near = Known([Claim(self.label), *claims])
        for kind, (start, end) in near.unknown_details(text, may_open_with_name=True):
            name = Claim(text[start:end]).terms
            if kind != "name" or not name <= self._terms:
                return False
            facts = facts - name
        return bool(facts) and len(facts & near.terms) >= SUPPORTED_SHARE * len(facts)

    def _dated(self, text: str) -> str:
        return with_dates_resolved(text, self._day) if self._day else text

    @cached_property
    def _entailment(self) -> Entailment:
        note = self._tables.passage_note.item(self._section.start)
        return Entailment(self.sentences, self.speakers, record_of(self._tables, note).title)

    @cached_property
    def _scripts(self) -> set[str]:
        return _scripts_of(self.label + self._text)

    @cached_property
    def _terms(self) -> set[str]:
        headings = dict.fromkeys(map(self._tables.passage_heading.text, self._section))
        return Claim("\n".join([*headings, *self.speakers, self._text])).terms


def _scripts_of(text: str) -> set[str]:
    """Such as LATIN or CJK. Denied a word by the grammar, a model may slip into another language."""
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in set(text) if letter.isalpha()}


def _best_window(terms: set[str], claims: list[Claim]) -> tuple[int, int]:
    """The shortest run of passages that has most of the rarer terms."""
    held = [terms & claim.implied_terms for claim in claims]
    holders = Counter(term for own in held for term in own)

    def worth(window: tuple[int, int]) -> float:
        first, last = window
        covered: set[str] = set().union(*held[first : last + 1])
        return sum(holders[term] ** -0.5 for term in sorted(covered)) - PASSAGE_COST * (last - first)

    count = len(held)
    return max(((at, to) for at in range(count) for to in range(at, min(count, at + MOST_PASSAGES))), key=worth)
