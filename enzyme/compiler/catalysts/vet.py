"""A model's questions are kept only if they are new, specific, and lead back to the passages they came from."""

import json
import re
from contextlib import suppress

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.artifact.vectors import dequantise
from enzyme.terminal import inert
from enzyme.text.bm25 import KeywordIndex, Matches
from enzyme.text.terms import name_key, term_ids

MAX_CHARACTERS = 200
DUPLICATE_FROM = 0.9
RETRIEVED_WITHIN = 5
LEAST_SIMILARITY = 0.3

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
        staying = [at for at, (row, _) in enumerate(tables.catalysts) if tables.set_entity[row] not in replaced]
        self._accepted = list(tables.catalyst_vectors.at(np.array(staying, int)))

    def accepts(self, question: str, code: Array, entity: str, sources: list[int]) -> bool:
        tables, vector, terms = self._tables, dequantise(code), term_ids(question)
        is_generic = not set(terms) - set(term_ids(f"{_SAYS_NOTHING} {entity}"))
        is_copied = any(name_key(question) in name_key(tables.passage_text.text(passage)) for passage in sources)
        is_repeat = any(vector @ other >= DUPLICATE_FROM for other in self._accepted)
        if is_generic or is_copied or is_repeat:
            return False
        own = tables.passage_vector[sources]
        by_keywords = tables.passage_vector[Matches(self._keywords, terms).best(RETRIEVED_WITHIN, None)]
        retrieved = np.concatenate([tables.vectors.nearest(vector, RETRIEVED_WITHIN), by_keywords])
        if not (np.isin(own, retrieved) & (tables.vectors.similarities(vector, own) >= LEAST_SIMILARITY)).any():
            return False
        self._accepted.append(vector)
        return True
