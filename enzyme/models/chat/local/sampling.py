"""Logits in, the next token out."""

import ctypes
import json
from collections.abc import Sequence
from typing import Any

import llama_cpp as llama
import numpy as np
from llama_cpp.llama_grammar import json_schema_to_gbnf
from numpy.typing import NDArray

from enzyme.models.chat.local.vocabulary import Vocabulary
from enzyme.models.chat.protocol import Json, ModelError

TOP_K = 40

_TOKEN_DATA = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Grammar:
    """Where one reply has got to in the GBNF grammar of a JSON schema."""

    def __init__(self, vocabulary: Vocabulary, schema: Json) -> None:
        rules = json_schema_to_gbnf(json.dumps(schema), prop_order=list(schema.get("properties", ())))
        self._handle: Any = llama.llama_sampler_init_grammar(vocabulary.handle, rules.encode(), b"root")
        if not self._handle:
            raise ModelError("llama.cpp cannot turn the JSON schema into a grammar: simplify the schema.")
        self._vocabulary = vocabulary
        self._closers = np.array([vocabulary.tokenize(f"\n{mark}")[-1] for mark in '"}]'])

    def in_place_of(self, token: int) -> NDArray[np.intp]:
        """The tokens that close the JSON, if `token` would end the reply inside it. Denied its end, a model rambles."""
        return self.allowed(self._closers) if self._vocabulary.ends_reply(token) else self._closers[:0]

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
    """Greedy decoding, for one reply."""

    def __init__(
        self, grammar: Grammar | None = None, banned: Sequence[int] = (), banned_first: Sequence[int] = ()
    ) -> None:
        self._grammar = grammar
        self._banned = list(banned)
        self._banned_now = [*banned, *banned_first]

    def choose(self, logits: NDArray[np.float32]) -> int:
        logits[self._banned_now] = -np.inf
        self._banned_now = self._banned
        tokens = np.argpartition(logits, -TOP_K)[-TOP_K:]
        if self._grammar:
            closers = self._grammar.in_place_of(int(tokens[np.argmax(logits[tokens])]))
            tokens = closers if len(closers) else self._grammar.allowed(tokens)
            # Checking a whole vocabulary costs more than evaluating a token, so it is the last resort.
            tokens = tokens if len(tokens) else self._grammar.allowed(np.arange(len(logits)))
        token = int(tokens[np.argmax(logits[tokens])])
        if self._grammar:
            self._grammar.accept(token)
        return token
