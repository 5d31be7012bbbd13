"""A model's questions are kept only if they are new, specific, and lead back to the passages they came from."""

import json
import re
from contextlib import suppress

import faiss
import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.artifact.vectors import dequantise
from enzyme.terminal import inert
from enzyme.text.bm25 import KeywordIndex, Matches
from enzyme.text.terms import name_key, term_ids

MAX_CHARACTERS = 200
DUPLICATE_FROM_COSINE = 0.9  # between two questions
RETRIEVED_WITHIN_RANK = 5  # a question must find one of its sources this high, by vector or by BM25,
LEAST_COSINE = 0.3  # and be this close to it

# Read as strings, not as one document, so that a reply cut short still yields its finished questions.
_QUESTION = re.compile(r'"((?:[^"\\]|\\.)*)"')
_QUESTION_MARKS = ("?", "？", "؟", ";")
_SAYS_NOTHING = """note excerpt passage text author writer topic subject theme main key point idea purpose mention
    describe discuss say mean question answer information detail important related name thing"""


def questions_in(reply: str) -> list[str]:
    found = []
    for quoted in _QUESTION.finditer(reply):
        with suppress(ValueError):
            found.append(" ".join(inert(json.loads(quoted[0], strict=False)).lstrip(",;:-* ").split()))
    return [text for text in found if text.endswith(_QUESTION_MARKS) and len(text) <= MAX_CHARACTERS]


class Vetter:
    def __init__(self, tables: Tables, keywords: KeywordIndex, replaced: list[int]) -> None:
        """The questions of `replaced` entities are on their way out, so a new one may repeat them."""
        self._tables, self._keywords = tables, keywords
        leaving = set(replaced)
        staying = [at for at, (row, _) in enumerate(tables.catalysts) if tables.set_entity.item(row) not in leaving]
        self._accepted = faiss.IndexFlatIP(len(tables.mean_vector))
        self._accepted.add(tables.catalyst_vectors.at(np.array(staying, int)))

    def accepts(self, question: str, code: Array, entity: str, sources: list[int]) -> bool:
        tables, vector, terms = self._tables, dequantise(code), term_ids(question)
        is_generic = not set(terms) - set(term_ids(f"{_SAYS_NOTHING} {entity}"))
        is_copied = any(name_key(question) in name_key(tables.passage_text.text(passage)) for passage in sources)
        if is_generic or is_copied or self._is_repeat(vector) or not self._finds(sources, vector, terms):
            return False
        self._accepted.add(vector[None])
        return True

    def _is_repeat(self, vector: Array) -> bool:
        cosines, _ = self._accepted.search(vector[None], 1)
        return bool(cosines.item() >= DUPLICATE_FROM_COSINE)

    def _finds(self, sources: list[int], vector: Array, terms: list[int]) -> bool:
        tables = self._tables
        own = tables.passage_vector[sources]
        by_keywords = tables.passage_vector[Matches(self._keywords, terms).best(RETRIEVED_WITHIN_RANK, None)]
        by_meaning = tables.vectors.nearest(vector, RETRIEVED_WITHIN_RANK)
        is_retrieved = np.isin(own, np.concatenate([by_meaning, by_keywords]))
        is_close = tables.vectors.similarities(vector, own) >= LEAST_COSINE
        return bool((is_retrieved & is_close).any())
