"""A sentence model run in process: texts go in, and unit vectors come out."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from queue import SimpleQueue

import numpy as np

from enzyme.models.embedder.base import Embedder, Floats, PendingQuery, unit
from enzyme.models.embedder.dense import Layer, dense_layers
from enzyme.models.embedder.identity import DENSE_FILE, WITH_DENSE
from enzyme.models.embedder.source import Source
from enzyme.models.transformer import Transformer, query_threads
from enzyme.system import usable_cores

_TEXTS_PER_TASK = 16
_CHARACTERS_PER_FAMILIAR_TOKEN = 4
_FLUENCY_SAMPLE_CHARACTERS = 500


class OnnxEmbedder(Embedder):
    def __init__(self, source: Source) -> None:
        self.identity = source.identity
        self._model = Transformer(f"the embedder {self.identity.name}", source.files, self.identity.max_tokens)
        self._tokenizer = self._model.tokenizer
        self._pooling, has_dense, _ = self.identity.pooling.partition(WITH_DENSE)
        self._dense_files = {name: it for name, it in source.files.items() if has_dense and DENSE_FILE.fullmatch(name)}

    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[Floats]:
        tasks = [texts[start : start + _TEXTS_PER_TASK] for start in range(0, len(texts), _TEXTS_PER_TASK)]
        if len(tasks) <= 1:
            yield from map(self._embed_each, tasks)
            return
        with ThreadPoolExecutor(usable_cores()) as pool:
            yield from pool.map(self._embed_each, tasks)

    def begin_query(self, text: str) -> PendingQuery:
        """On another core, where the model's weights also leave this core's cache alone."""
        tokens = self._tokenizer.encode(self.identity.query_prefix + text).ids
        feed, started = self._model.feed(tokens), SimpleQueue[None]()

        def run() -> Floats:
            started.put(None)
            return self._model.run(feed)

        running = query_threads().submit(run)
        started.get()  # hands over the GIL, which the thread needs once to get going

        def finish(muted: Mapping[str, float]) -> Floats:
            weight_of = {
                token: weight
                for word, weight in muted.items()
                for token in self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
            }
            weights = np.array([weight_of.get(token, 1) for token in tokens], np.float32)
            return unit(self._sentence_vector(running.result(), weights))

        return finish

    def fluency(self, text: str) -> float:
        if self._model.is_multilingual:
            return 1.0
        # A small vocabulary shatters any language but the one that its model was trained on.
        tokens = self._tokenizer.encode(text[:_FLUENCY_SAMPLE_CHARACTERS], add_special_tokens=False).ids
        known_characters = min(len(text), len(self._tokenizer.decode(tokens)))
        return min(1.0, known_characters / max(1, len(tokens)) / _CHARACTERS_PER_FAMILIAR_TOKEN)

    def knows_word(self, word: str) -> bool:
        return len(self._tokenizer.encode(f" {word}", add_special_tokens=False).ids) == 1

    def _embed_each(self, texts: Sequence[str]) -> Floats:
        feeds = (self._model.feed(self._tokenizer.encode(text).ids) for text in texts)
        return unit(np.array([self._sentence_vector(self._model.run(feed)) for feed in feeds]))

    def _sentence_vector(self, states: Floats, token_weights: Floats | None = None) -> Floats:
        if states.ndim == 1:  # the graph has done it all
            return states
        vector: Floats
        if self._pooling == "cls":
            vector = states[0]
        elif self._pooling == "last":
            vector = states[-1]
        elif token_weights is None:
            vector = states.mean(axis=0)
        else:
            vector = token_weights @ states / token_weights.sum()
        for layer in self._dense_layers:
            vector = layer(vector)
        return vector

    @cached_property
    def _dense_layers(self) -> list[Layer]:
        return dense_layers(self._dense_files, self.identity.name)
