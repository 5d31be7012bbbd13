"""For wordings that no list of words covers: the nearest example phrase, or key, under the index's embedder."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from enzyme.models.embedder.base import Embedder, Floats
from enzyme.questions.reader.language.lexicon import lexicon

LEAST_COSINE = 0.5
LEAST_KEY_COSINE = 0.45


class Meanings:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._examples = [(want, phrase) for want, phrases in lexicon().examples.items() for phrase in phrases]

    def want_of(self, wording: str) -> str:
        cosines = self._example_vectors @ self._embedder.query(wording)
        return self._examples[int(cosines.argmax())][0] if cosines.max() >= LEAST_COSINE else "fact"

    def nearest_key(self, word: str, keys: Sequence[str]) -> int | None:
        """Such as `citations` for "cited"."""
        cosines = self._embedded(keys) @ self._embedder.query(word)
        return int(cosines.argmax()) if cosines.max() >= LEAST_KEY_COSINE else None

    @cached_property
    def _example_vectors(self) -> Floats:
        return self._embedded([phrase for _, phrase in self._examples])

    def _embedded(self, phrases: Sequence[str]) -> Floats:
        prefix = self._embedder.identity.query_prefix
        return np.concatenate(list(self._embedder.embed_in_batches([prefix + phrase for phrase in phrases])))
