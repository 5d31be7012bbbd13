"""Choosing the next token."""

import ctypes
from collections import deque
from collections.abc import Sequence
from typing import Any

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from enzyme.models.chat.local.weights import Weights
from enzyme.models.chat.protocol import REPEAT_PENALTY, SEED, TEMPERATURE, ModelError

CANDIDATES = 40
REPEAT_SPAN = 64

_TOKEN_DATA = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Grammar:
    """Where one reply has got to in a GBNF grammar."""

    def __init__(self, weights: Weights, rules: str) -> None:
        self._handle: Any = llama.llama_sampler_init_grammar(weights.vocabulary, rules.encode(), b"root")
        if not self._handle:
            raise ModelError("llama.cpp cannot turn the JSON schema into a grammar: simplify the schema.")

    def allowed(self, tokens: NDArray[np.intp]) -> NDArray[np.intp]:
        data = np.zeros(len(tokens), _TOKEN_DATA)
        data["id"] = tokens
        array = llama.llama_token_data_array(data.ctypes.data_as(llama.llama_token_data_p), len(tokens), -1, False)
        llama.llama_sampler_apply(self._handle, ctypes.byref(array))
        return np.extract(np.isfinite(data["logit"]), tokens)

    def accept(self, token: int) -> None:
        llama.llama_sampler_accept(self._handle, token)

    def restart(self) -> None:
        llama.llama_sampler_reset(self._handle)

    def close(self) -> None:
        llama.llama_sampler_free(self._handle)


class Sampler:
    """For one reply. The same logits give the same tokens."""

    def __init__(self, grammar: Grammar | None = None, banned: Sequence[int] = ()) -> None:
        self._grammar = grammar
        self._banned = list(banned)
        self._random = np.random.default_rng(SEED)
        self._recent: deque[int] = deque(maxlen=REPEAT_SPAN)

    def choose(self, logits: NDArray[np.float32]) -> int:
        logits[self._banned] = -np.inf
        tokens = np.argpartition(logits, -CANDIDATES)[-CANDIDATES:]
        if self._grammar:
            # Checking a whole vocabulary costs more than evaluating a token, so it is the last resort.
            tokens = self._grammar.allowed(tokens)
            tokens = tokens if len(tokens) else self._grammar.allowed(np.arange(len(logits)))
        scores = logits[tokens]
        repeated = np.isin(tokens, self._recent)
        scores[repeated] = np.minimum(scores[repeated] / REPEAT_PENALTY, scores[repeated] * REPEAT_PENALTY)
        token = int(tokens[np.argmax(scores / TEMPERATURE + self._random.gumbel(size=len(tokens)))])
        self._recent.append(token)
        if self._grammar:
            self._grammar.accept(token)
        return token
