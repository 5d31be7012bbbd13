"""A sentence model run in process."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
from tokenizers import Tokenizer, Truncation

from enzyme.errors import EnzymeError
from enzyme.models.embedder.base import Embedder, Floats, unit
from enzyme.models.embedder.source import GRAPHS, TOKENIZER, Source
from enzyme.system import usable_cores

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
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(usable_cores()) as pool:
            yield from pool.map(self._embed_each, tasks)

    def query(self, text: str, muted: Mapping[str, float] | None = None) -> Floats:
        weights = {
            token: weight
            for word, weight in (muted or {}).items()
            for token in self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
        }
        return unit(self._embed(self.identity.query_prefix + text, weights))

    def fluency(self, text: str) -> float:
        if self._tokenizer.get_vocab_size() >= _MULTILINGUAL_VOCABULARY:
            return 1.0
        # A small vocabulary shatters any language but the one that its model was trained on.
        tokens = self._tokenizer.encode(text[:500], add_special_tokens=False).ids
        known = min(len(text), len(self._tokenizer.decode(tokens)))
        return min(1.0, known / max(1, len(tokens)) / _CHARACTERS_PER_FAMILIAR_TOKEN)

    def _embed_each(self, texts: Sequence[str]) -> Floats:
        # Never one padded batch: int8 activations are scaled per call, so batch-mates would change a vector.
        return unit(np.array([self._embed(text) for text in texts]))

    def _embed(self, text: str, token_weights: dict[int, float] | None = None) -> Floats:
        tokens = self._tokenizer.encode(text).ids
        ids = np.array([tokens], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        if "position_ids" in self._inputs:
            feed["position_ids"] = np.arange(ids.size)[None]
        states = self._session.run(self._outputs, {name: feed[name] for name in self._inputs if name in feed})[0][0]
        if states.ndim == 2 and self.identity.pooling != "mean":
            states = states[0 if self.identity.pooling == "cls" else -1]
        elif states.ndim == 2 and token_weights:
            states = np.array([token_weights.get(token, 1) for token in tokens], np.float32) @ states
        elif states.ndim == 2:
            states = states.sum(axis=0)
        return np.asarray(states, np.float32)
