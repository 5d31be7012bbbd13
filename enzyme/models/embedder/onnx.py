"""A sentence model run in process."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer, Truncation

from enzyme.errors import EnzymeError
from enzyme.models.embedder.base import Embedder, Floats, unit
from enzyme.models.embedder.source import GRAPHS, TOKENIZER, Source
from enzyme.system import usable_cores

_TEXTS_PER_TASK = 16
_QUERY_THREADS = 2
_CHARACTERS_PER_FAMILIAR_TOKEN = 4
_MULTILINGUAL_VOCABULARY = 100_000


class _Graph(NamedTuple):
    session: Any
    inputs: list[str]
    output: str


class OnnxEmbedder(Embedder):
    def __init__(self, source: Source) -> None:
        self.identity, self._files = source.identity, source.files
        with self._loading():
            tokenizer = Tokenizer.from_str(source.files[TOKENIZER].decode())
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=self.identity.max_tokens)
            self._tokenizer = tokenizer.compile()

    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[Floats]:
        graph = self._for_passages

        def embed_each(texts: Sequence[str]) -> Floats:
            # Never one padded batch: int8 activations are scaled per call, so batch-mates would change a vector.
            return unit(np.array([self._embed(graph, text, {}) for text in texts]))

        tasks = (texts[start : start + _TEXTS_PER_TASK] for start in range(0, len(texts), _TEXTS_PER_TASK))
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(usable_cores()) as pool:
            yield from pool.map(embed_each, tasks)

    def query(self, text: str, muted: Mapping[str, float] | None = None) -> Floats:
        weights = {
            token: weight
            for word, weight in (muted or {}).items()
            for token in self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
        }
        return unit(self._embed(self._for_queries, self.identity.query_prefix + text, weights))

    def fluency(self, text: str) -> float:
        if self._tokenizer.get_vocab_size() >= _MULTILINGUAL_VOCABULARY:
            return 1.0
        # A small vocabulary shatters any language but the one that its model was trained on.
        tokens = self._tokenizer.encode(text[:500], add_special_tokens=False).ids
        known = min(len(text), len(self._tokenizer.decode(tokens)))
        return min(1.0, known / max(1, len(tokens)) / _CHARACTERS_PER_FAMILIAR_TOKEN)

    @cached_property
    def _for_passages(self) -> _Graph:
        return self._load(threads=1)  # a text to each core beats each text across all cores

    @cached_property
    def _for_queries(self) -> _Graph:
        return self._load(threads=min(_QUERY_THREADS, usable_cores()))

    def _load(self, threads: int) -> _Graph:
        # The runtime reports usage to its maker unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        with self._loading():
            file = next(name for name in GRAPHS if name in self._files)
            if weights := self._files.get(f"{file}_data"):
                name = f"{PurePosixPath(file).name}_data"
                options.add_external_initializers_from_files_in_memory([name], [weights], [len(weights)])
            session = onnxruntime.InferenceSession(self._files[file], options, ["CPUExecutionProvider"])
        outputs = [node.name for node in session.get_outputs()]
        output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        return _Graph(session, [node.name for node in session.get_inputs()], output)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the runtime's errors share no narrower base
            cause = str(error).partition("\n")[0]
            raise EnzymeError(f"Cannot load the embedder {self.identity.name}: {cause}. Fetch it again.") from None

    def _embed(self, graph: _Graph, text: str, token_weights: dict[int, float]) -> Floats:
        tokens = self._tokenizer.encode(text).ids
        ids = np.array([tokens], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        if "position_ids" in graph.inputs:
            feed["position_ids"] = np.arange(ids.size)[None]
        states = graph.session.run([graph.output], {name: feed[name] for name in graph.inputs if name in feed})[0][0]
        if states.ndim == 2 and self.identity.pooling != "mean":
            states = states[0 if self.identity.pooling == "cls" else -1]
        elif states.ndim == 2 and token_weights:
            states = np.array([token_weights.get(token, 1) for token in tokens], np.float32) @ states
        elif states.ndim == 2:
            states = states.sum(axis=0)
        return np.asarray(states, np.float32)
