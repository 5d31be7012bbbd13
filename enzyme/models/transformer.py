"""An ONNX transformer and its tokenizer, run in process: one sequence of tokens goes in, and its output comes out."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from enzyme.errors import EnzymeError
from enzyme.models.pretrained import GRAPHS, TOKENIZER
from enzyme.system import usable_cores

Feed = dict[str, NDArray[Any]]

_TOKEN_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_POOLED_OUTPUT = "sentence_embedding"
_MULTILINGUAL_VOCABULARY_TOKENS = 100_000
_ONLY_FATAL_LOGS = 4


class Transformer:
    def __init__(self, name: str, files: Mapping[str, bytes], max_tokens: int) -> None:
        self._name = name
        try:
            self._session = _session(files)
            tokenizer = Tokenizer.from_str(files[TOKENIZER].decode())
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=max_tokens)
            self.tokenizer = tokenizer.compile()
            inputs = self._session.get_inputs()
            self._empty_caches = {it.name: _empty_cache(it) for it in inputs if it.name.startswith("past_key_values")}
        except Exception as error:  # the runtime's errors share no narrower base
            raise EnzymeError(f"Cannot load {name}: {_first_line(error)}. Fetch it again.") from None
        self._inputs = [node.name for node in inputs]
        outputs = [node.name for node in self._session.get_outputs()]
        self._output = _POOLED_OUTPUT if _POOLED_OUTPUT in outputs else outputs[0]
        self.is_multilingual: bool = self.tokenizer.get_vocab_size() >= _MULTILINGUAL_VOCABULARY_TOKENS

    def feed(self, tokens: Sequence[int], segments: Sequence[int] = ()) -> Feed:
        """Never a padded batch: int8 activations are scaled per call, so batch-mates would change the output."""
        count = len(tokens)
        rows = np.array([[tokens], [[1] * count], [segments or [0] * count], [range(count)]], np.int64)
        wanted = {name: row for name, row in zip(_TOKEN_INPUTS, rows, strict=True) if name in self._inputs}
        return wanted | self._empty_caches

    def run(self, feed: Feed) -> NDArray[np.float32]:
        try:
            (batch,) = self._session.run([self._output], feed)
        except Exception as error:
            raise EnzymeError(f"Cannot run {self._name}: {_first_line(error)}. Use another model.") from None
        return np.asarray(batch[0], np.float32)


def query_threads() -> ThreadPoolExecutor:
    """Kept between queries. Each process has its own, because threads do not survive a fork."""
    return _threads_of(os.getpid())


@cache
def _threads_of(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usable_cores())


def _session(files: Mapping[str, bytes]) -> Any:
    # The runtime reports usage to its maker unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # one text per core beats one text across cores
    options.log_severity_level = _ONLY_FATAL_LOGS
    graph = next(name for name in GRAPHS if name in files)
    if weights := files.get(f"{graph}_data"):
        name = f"{PurePosixPath(graph).name}_data"
        options.add_external_initializers_from_files_in_memory([name], [weights], [len(weights)])
    return onnxruntime.InferenceSession(files[graph], options, ["CPUExecutionProvider"])


def _empty_cache(node: Any) -> NDArray[Any]:
    """A decoder, such as Qwen3-Embedding, asks for the keys and values of earlier tokens. There are none."""
    _batch, heads, _past, width = node.shape
    return np.zeros((1, heads, 0, width), np.float16 if node.type == "tensor(float16)" else np.float32)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")
