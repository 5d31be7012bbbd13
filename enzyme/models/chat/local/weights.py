"""A GGUF's weights, loaded by llama.cpp, and contexts to evaluate tokens in."""

import ctypes
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp as llama
import numpy as np
import xxhash
from numpy.typing import NDArray

from enzyme.models.chat.local.vocabulary import load_gguf
from enzyme.models.chat.protocol import ModelError
from enzyme.system import performance_cores

# Nothing interrupts a batch, so on a CPU a small one keeps Ctrl-C prompt.
CPU_BATCH_TOKENS, GPU_BATCH_TOKENS = 128, 512
_ALL_LAYERS = 999


class Weights:
    """They load on a thread, so that a search and its sources need not wait for them."""

    def __init__(self, path: Path) -> None:
        self.on_gpu = bool(llama.llama_supports_gpu_offload())
        status = path.stat()
        identity = (str(path.resolve()), status.st_size, status.st_mtime_ns, llama.__version__, self.on_gpu)
        self.fingerprint = xxhash.xxh3_64_hexdigest(ascii(identity).encode())
        self._is_wanted, self._is_closed = True, False
        self._keep_loading = llama.llama_progress_callback(lambda *_: self._is_wanted)
        parameters = llama.llama_model_default_params()
        parameters.n_gpu_layers = _ALL_LAYERS if self.on_gpu else 0
        parameters.progress_callback = self._keep_loading
        loader = ThreadPoolExecutor(1)
        self._loading = loader.submit(load_gguf, path, parameters)
        loader.shutdown(wait=False)

    @property
    def handle(self) -> Any:
        """Waits for the load, and raises its failure."""
        if self._is_closed:
            raise ModelError("The model has been closed: open it again.")
        return self._loading.result()

    def cancel_loading(self) -> None:
        self._is_wanted = False

    def close(self) -> None:
        self.cancel_loading()
        if not self._is_closed:
            self._is_closed = True
            if not self._loading.exception():
                llama.llama_model_free(self._loading.result())


class Step(NamedTuple):
    token: int
    position: int
    sequence: int
    wants_logits: bool


class Context:
    """A KV cache for some numbered sequences, each of at most `window` tokens."""

    def __init__(self, weights: Weights, window: int, sequences: int = 1) -> None:
        self.batch_size = GPU_BATCH_TOKENS if weights.on_gpu else CPU_BATCH_TOKENS
        parameters = llama.llama_context_default_params()
        parameters.n_ctx = window * sequences
        parameters.n_seq_max = sequences
        parameters.n_batch = parameters.n_ubatch = self.batch_size
        parameters.n_threads = parameters.n_threads_batch = performance_cores()
        self.handle: Any = llama.llama_init_from_model(weights.handle, parameters)
        if not self.handle:
            raise ModelError(f"There is no memory for a window of {window} tokens: lower --max-context.")
        self.memory: Any = llama.llama_get_memory(self.handle)
        self._batch: Any = llama.llama_batch_init(self.batch_size, 0, 1)
        self._vocabulary_size = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(weights.handle))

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

    def holds_every_position(self) -> bool:
        """False for a recurrent model that has read some tokens: it has only its latest state, and cannot rewind."""
        return bool(llama.llama_memory_seq_pos_min(self.memory, 0) <= 0)

    def state(self) -> bytearray:
        """All that the first sequence holds."""
        state = bytearray(llama.llama_state_seq_get_size(self.handle, 0))
        llama.llama_state_seq_get_data(self.handle, _as_c_array(state), len(state), 0)
        return state

    def set_state(self, state: bytearray | memoryview) -> bool:
        return bool(llama.llama_state_seq_set_data(self.handle, _as_c_array(state), len(state), 0))

    def recurrent_state(self) -> bytearray:
        """The part that cannot be rewound. Empty with conda-forge's older build of the binding, which cannot tell."""
        if not hasattr(llama, "llama_state_seq_get_data_ext"):
            return bytearray()
        part = llama.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY
        state = bytearray(llama.llama_state_seq_get_size_ext(self.handle, 0, part))
        llama.llama_state_seq_get_data_ext(self.handle, _as_c_array(state), len(state), 0, part)
        return state

    def set_recurrent_state(self, state: bytearray) -> None:
        part = llama.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY
        llama.llama_state_seq_set_data_ext(self.handle, _as_c_array(state), len(state), 0, part)

    def close(self) -> None:
        llama.llama_batch_free(self._batch)
        llama.llama_free(self.handle)


def _as_c_array(buffer: bytearray | memoryview) -> Any:
    return (ctypes.c_uint8 * len(buffer)).from_buffer(buffer)
