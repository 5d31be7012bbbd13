"""A sentence model run in process."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import PurePosixPath
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from enzyme.errors import EnzymeError
from enzyme.models.embedder.base import Embedder, Floats, PendingQuery, unit
from enzyme.models.embedder.source import GRAPHS, TOKENIZER, Source
from enzyme.system import usable_cores

Feed = dict[str, NDArray[np.int64]]

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_TEXTS_PER_TASK = 16
_CHARACTERS_PER_FAMILIAR_TOKEN = 4
_MULTILINGUAL_VOCABULARY = 100_000


class OnnxEmbedder(Embedder):
    def __init__(self, source: Source) -> None:
        # The runtime reports usage to its maker unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        self.identity = source.identity
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one text per core beats one text across cores
        options.log_severity_level = 4
        try:
            graph = next(name for name in GRAPHS if name in source.files)
            if weights := source.files.get(f"{graph}_data"):
                name = f"{PurePosixPath(graph).name}_data"
                options.add_external_initializers_from_files_in_memory([name], [weights], [len(weights)])
            self._session = onnxruntime.InferenceSession(source.files[graph], options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_str(source.files[TOKENIZER].decode())
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=self.identity.max_tokens)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # the runtime's errors share no narrower base
            cause = str(error).partition("\n")[0]
            raise EnzymeError(f"Cannot load the embedder {self.identity.name}: {cause}. Fetch it again.") from None
        self._inputs = [node.name for node in self._session.get_inputs()]
        outputs = [node.name for node in self._session.get_outputs()]
        self._outputs = ["sentence_embedding" if "sentence_embedding" in outputs else outputs[0]]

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
        feed, started = self._feed(tokens), SimpleQueue[None]()

        def run() -> Floats:
            started.put(None)
            return self._states(feed)

        running = _query_threads(os.getpid()).submit(run)
        started.get()  # hands over the GIL, which the thread needs once to get going

        def finish(muted: Mapping[str, float]) -> Floats:
            weight_of = {
                token: weight
                for word, weight in muted.items()
                for token in self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
            }
            weights = np.array([weight_of.get(token, 1) for token in tokens], np.float32)
            return unit(self._pooled(running.result(), weights))

        return finish

    def fluency(self, text: str) -> float:
        if self._tokenizer.get_vocab_size() >= _MULTILINGUAL_VOCABULARY:
            return 1.0
        # A small vocabulary shatters any language but the one that its model was trained on.
        tokens = self._tokenizer.encode(text[:500], add_special_tokens=False).ids
        known = min(len(text), len(self._tokenizer.decode(tokens)))
        return min(1.0, known / max(1, len(tokens)) / _CHARACTERS_PER_FAMILIAR_TOKEN)

    def _embed_each(self, texts: Sequence[str]) -> Floats:
        # Never one padded batch: int8 activations are scaled per call, so batch-mates would change a vector.
        feeds = (self._feed(self._tokenizer.encode(text).ids) for text in texts)
        return unit(np.array([self._pooled(self._states(feed)) for feed in feeds]))

    def _feed(self, tokens: list[int]) -> Feed:
        count = len(tokens)
        rows = np.array([[tokens], [[1] * count], [[0] * count], [range(count)]], np.int64)
        return {name: row for name, row in zip(_INPUTS, rows, strict=True) if name in self._inputs}

    def _states(self, feed: Feed) -> Floats:
        return np.asarray(self._session.run(self._outputs, feed)[0][0], np.float32)

    def _pooled(self, states: Floats, weights: Floats | None = None) -> Floats:
        if states.ndim == 1:
            return states
        if self.identity.pooling != "mean":
            return np.asarray(states[0 if self.identity.pooling == "cls" else -1])
        return np.asarray(states.sum(axis=0) if weights is None else weights @ states)


@cache
def _query_threads(_process: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(usable_cores())
