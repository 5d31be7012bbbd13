"""What every embedder offers: texts go in, and unit vectors come out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from enzyme.models.embedder.calibration import PAIRS, STANDARD, CosineScale
from enzyme.models.embedder.identity import Identity
from enzyme.models.embedder.source import DEFAULT_NAME

Floats = NDArray[np.float32]
# Waits for a query's vector. It is given the words that weigh less than 1, if the embedder can tell words apart.
PendingQuery = Callable[[Mapping[str, float]], Floats]

PROBE_TEXT = "A heron waits by the weir while the ledger is balanced."
_SAME_PROBE_COSINE = 0.95


class Embedder(ABC):
    identity: Identity

    @abstractmethod
    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[Floats]:
        """Unit vectors, in order, a few at a time. A text's vector never depends on the other texts."""

    def passages(self, texts: Sequence[str]) -> Iterator[Floats]:
        return self.embed_in_batches([self.identity.passage_prefix + text for text in texts])

    def begin_query(self, text: str) -> PendingQuery:
        return lambda _: next(self.embed_in_batches([self.identity.query_prefix + text])).ravel()

    def query(self, text: str) -> Floats:
        return self.begin_query(text)({})

    def fluency(self, text: str) -> float:
        """How well it knows the language of `text`, from 0 to 1."""
        return 1.0

    def knows_word(self, word: str) -> bool:
        """Whether its vocabulary has the word whole, which shows that it is no misspelling."""
        return False

    @cached_property
    def cosine_scale(self) -> CosineScale:
        if self.identity.name == DEFAULT_NAME:
            return STANDARD
        questions = [self.identity.query_prefix + question for question in PAIRS]
        passages = [self.identity.passage_prefix + passage for passage in PAIRS.values()]
        vectors = np.concatenate(list(self.embed_in_batches(questions + passages)))
        return CosineScale.measured(vectors[: len(PAIRS)], vectors[len(PAIRS) :])

    def probe(self) -> list[float]:
        """One known text's vector: an endpoint has no files to hash, and can change its model under the same name."""
        return [round(float(value), 3) for value in self.query(PROBE_TEXT)]

    def gives(self, probe: Sequence[float]) -> bool:
        mine = self.probe()
        return len(mine) == len(probe) and float(np.dot(mine, probe)) > _SAME_PROBE_COSINE


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-12)[..., None], np.float32)
