"""A model's question is kept only if it is new, rests on both entries of its pair, and retrieves several notes."""

import re
from itertools import groupby

import faiss
import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.artifact.vectors import dequantise
from enzyme.compiler.catalysts.dossier import Entry
from enzyme.compiler.embedding import Embedding
from enzyme.compiler.gists.entailment import HARMLESS
from enzyme.text.bm25 import KeywordIndex, Matches
from enzyme.text.claims import Claim, Known
from enzyme.text.language import is_foreign
from enzyme.text.terms import term_ids

MAX_CHARACTERS = 260
DUPLICATE_FROM_COSINE = 0.9  # between two questions
# Of a question's terms, the share that the entries must have. One word of the model's own can be a false premise, but
# only in English is it known which words merely relate the entries.
SUPPORTED_SHARE, SUPPORTED_FOREIGN_SHARE = 1.0, 0.6
LEAST_NOTES = 2
RETRIEVED_WITHIN_NOTES, PASSAGES_SEARCHED = 5, 40  # by vector or by BM25

_QUESTION_MARKS = ("?", "？", "؟", ";")
_SPEAKS_OF_PROMPT = re.compile(r"\bentr(?:y|ies)\b|…", re.IGNORECASE)
# Words that relate things to each other, and so state no fact of their own.
_RELATING = """change shift evolve develop tension conflict contrast pattern repeat recur relate relationship connect
    connection link compare differ difference similar affect impact influence reflect reveal role balance despite fit
    between over time early earlier later now still keep topic subject theme main key point idea purpose mean align
    thing way reason might approach experience feel feeling view focus significance initial initially decision fact
    transition previous previously recent recently ongoing detail aspect issue problem emphasis background"""
_ABSTRACT_NOUN = re.compile(r"\b[a-z]{4,}(?:tion|ity|ness)s?\b")  # mostly restates one of the entries' verbs


class Premises:
    """What a model was shown of an entity, for checking its words against."""

    def __init__(self, tables: Tables, name: str, entries: list[Entry]) -> None:
        self._claims = [Claim(f"{entry.label}\n{entry.text}") for entry in entries]
        sources = [Claim(tables.passage_text.text(passage)) for entry in entries for passage in entry.passages]
        self._known = Known([Claim(name), *self._claims, *sources])
        self._says_nothing = Claim(f"{_RELATING} {HARMLESS} {name}").terms

    def bear_out(self, question: str) -> bool:
        """It speaks of one note and then of the other. Going back would give a detail of one to the other."""
        if len(question) > MAX_CHARACTERS or _SPEAKS_OF_PROMPT.search(question):
            return False
        if len(self._entries_in_turn(question)) != len(self._claims):
            return False
        terms = self._terms_of(_ABSTRACT_NOUN.sub("", question).replace("-", " "))
        is_invented = any(self._known.unknown_details(question, may_open_with_name=False))
        share = SUPPORTED_FOREIGN_SHARE if is_foreign(question) else SUPPORTED_SHARE
        return not is_invented and len(terms & self._known.terms) >= share * len(terms)

    def _entries_in_turn(self, sentence: str) -> list[int]:
        """Whose words it uses, run by run. A word that both entries have belongs to neither."""
        by_entry = [claim.implied_terms for claim in self._claims]
        holders = (
            [at for at, terms in enumerate(by_entry) if term in terms]
            for word in sentence.split()
            for term in sorted(self._terms_of(word))
        )
        return [entry for entry, _ in groupby(own[0] for own in holders if len(own) == 1)]

    def _terms_of(self, sentence: str) -> set[str]:
        return Claim(sentence).subject_terms - self._says_nothing


class Vetter:
    def __init__(self, tables: Tables, embedding: Embedding, replaced: list[int]) -> None:
        """The questions of `replaced` entities are on their way out, so a new one may repeat them."""
        self._tables, self._embedding = tables, embedding
        self.keywords = KeywordIndex(tables.passage_keywords)
        leaving = set(replaced)
        staying = [at for at, (row, _) in enumerate(tables.catalysts) if tables.set_entity.item(row) not in leaving]
        self._accepted = faiss.IndexFlatIP(len(tables.mean_vector))
        self._accepted.add(tables.catalyst_vectors.at(np.array(staying, int)))

    def accepts(self, question: str, premises: Premises, about: Array) -> bool:
        """`about` is the entity's passages."""
        if not (question.endswith(_QUESTION_MARKS) and premises.bear_out(question)):
            return False
        vector = self.vector_of(question)
        found = self._retrieved_notes(question, vector).intersection(self._tables.passage_note[about].tolist())
        if len(found) < LEAST_NOTES or self._is_repeat(vector):
            return False
        self._accepted.add(vector[None])
        return True

    def vector_of(self, text: str) -> Array:
        return dequantise(self._embedding.codes([text])[0])

    def _is_repeat(self, vector: Array) -> bool:
        cosines, _ = self._accepted.search(vector[None], 1)
        return bool(cosines.item() >= DUPLICATE_FROM_COSINE)

    def _retrieved_notes(self, question: str, vector: Array) -> set[int]:
        tables = self._tables
        by_keywords = Matches(self.keywords, term_ids(question)).best(PASSAGES_SEARCHED, None)
        by_meaning = tables.vector_passage[tables.vectors.nearest(vector, PASSAGES_SEARCHED)]
        rankings = (dict.fromkeys(tables.passage_note[passages].tolist()) for passages in (by_keywords, by_meaning))
        return {note for ranking in rankings for note in list(ranking)[:RETRIEVED_WITHIN_NOTES]}
