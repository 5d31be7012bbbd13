"""A GGUF loaded by llama.cpp: its vocabulary, and contexts to evaluate tokens in."""

import ctypes
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from enzyme.errors import EnzymeError
from enzyme.models.chat.control_tokens import encodable
from enzyme.models.chat.protocol import ModelError
from enzyme.system import usable_cores

_ALL_LAYERS = 999


class Weights:
    def __init__(self, path: Path) -> None:
        logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)
        llama.llama_backend_init()
        self.on_gpu = bool(llama.llama_supports_gpu_offload())
        parameters = llama.llama_model_default_params()
        parameters.n_gpu_layers = _ALL_LAYERS if self.on_gpu else 0
        self.model: Any = llama.llama_model_load_from_file(os.fsencode(path), parameters)
        if not self.model:
            raise EnzymeError(f"llama.cpp cannot load {path}: check that it is a whole GGUF and fits in memory.")
        self.vocabulary: Any = llama.llama_model_get_vocab(self.model)
        self.vocabulary_size = llama.llama_vocab_n_tokens(self.vocabulary)
        self.trained_window = llama.llama_model_n_ctx_train(self.model)
        self.is_recurrent = llama.llama_model_is_recurrent(self.model) or llama.llama_model_is_hybrid(self.model)

    def tokenize(self, text: str) -> list[int]:
        """Control tokens in `text` are read as such, so untrusted text must be defused first."""
        encoded = encodable(text).encode()
        tokens = (llama.llama_token * (len(encoded) + 8))()
        count = llama.llama_tokenize(self.vocabulary, encoded, len(encoded), tokens, len(tokens), False, True)
        return list(tokens[:count])

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(1024)
        length = llama.llama_token_to_piece(self.vocabulary, llama.llama_token(token), buffer, len(buffer), 0, True)
        return buffer.raw[: max(length, 0)]

    def text_of(self, token: int) -> str:
        return self.piece(token).decode(errors="replace") if token >= 0 else ""

    def ends_reply(self, token: int) -> bool:
        return bool(llama.llama_vocab_is_eog(self.vocabulary, token))

    def special_tokens(self) -> dict[int, str]:
        special = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED
        tokens = range(self.vocabulary_size)
        return {t: self.text_of(t) for t in tokens if llama.llama_vocab_get_attr(self.vocabulary, t) & special}

    def close(self) -> None:
        if self.model:
            llama.llama_model_free(self.model)
            self.model = None


class Step(NamedTuple):
    token: int
    position: int
    sequence: int
    wants_logits: bool


class Context:
    """A KV cache for some numbered sequences, each of at most `window` tokens."""

    def __init__(self, weights: Weights, window: int, sequences: int = 1) -> None:
        # Nothing interrupts a batch, so on a CPU a small one keeps Ctrl-C prompt.
        self.batch_size = 512 if weights.on_gpu else 128
        parameters = llama.llama_context_default_params()
        parameters.n_ctx = window * sequences
        parameters.n_seq_max = sequences
        parameters.n_batch = parameters.n_ubatch = self.batch_size
        parameters.n_threads = parameters.n_threads_batch = usable_cores()
        self.handle: Any = llama.llama_init_from_model(weights.model, parameters)
        if not self.handle:
            raise ModelError(f"There is no memory for a window of {window} tokens: lower --max-context.")
        self.memory: Any = llama.llama_get_memory(self.handle)
        self._batch: Any = llama.llama_batch_init(self.batch_size, 0, 1)
        self._vocabulary_size = weights.vocabulary_size

    def evaluate(self, steps: Sequence[Step]) -> None:
        batch = self._batch
        batch.n_tokens = len(steps)
        for row, step in enumerate(steps):
            batch.token[row], batch.pos[row], batch.logits[row] = step.token, step.position, step.wants_logits
            batch.n_seq_id[row], batch.seq_id[row][0] = 1, step.sequence
        if code := llama.llama_decode(self.handle, batch):
            raise ModelError(f"llama.cpp failed to evaluate the prompt (code {code}): lower --max-context.")

    def logits(self, row: int) -> NDArray[np.float32]:
        """Of a row in the last batch. The array is llama.cpp's own, valid until the next one."""
        pointer: Any = llama.llama_get_logits_ith(self.handle, row)
        return np.ctypeslib.as_array(pointer, (self._vocabulary_size,))

    def forget(self, sequence: int, start: int = 0) -> bool:
        """Drop a sequence's tokens from `start` on. A recurrent model can refuse, unless `start` is 0."""
        return bool(llama.llama_memory_seq_rm(self.memory, sequence, start, -1))

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        llama.llama_free(self.handle)
