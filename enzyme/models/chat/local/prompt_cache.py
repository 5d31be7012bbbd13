"""One conversation's KV cache, so that a prompt evaluates only what is new in it."""

import ctypes
from collections.abc import Sequence
from threading import Event
from typing import Any

import llama_cpp as llama

from enzyme.models.chat.local.weights import Context, Step, Weights

_RECURRENT_PART = llama.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


class PromptCache:
    """A recurrent model, such as Qwen3.5, cannot step back, so it returns to a checkpoint instead."""

    def __init__(self, weights: Weights, window: int) -> None:
        self.context = Context(weights, window)
        self.tokens: list[int] = []
        self._is_recurrent = weights.is_recurrent
        self._checkpoints: dict[int, Any] = {}

    def rewind_for(self, prompt: Sequence[int]) -> int:
        """Keep what `prompt` starts with, and return its length."""
        kept = shared_length(self.tokens, prompt)
        self._checkpoints = {length: state for length, state in self._checkpoints.items() if length <= kept}
        if not self.context.forget(0, kept):
            kept = max(self._checkpoints, default=0)
            if state := self._checkpoints.get(kept):
                llama.llama_state_seq_set_data_ext(self.context.handle, state, len(state), 0, _RECURRENT_PART)
            self.context.forget(0, kept)
        del self.tokens[kept:]
        return kept

    def extend(self, tokens: Sequence[int], stop: Event) -> bool:
        """Whether all were evaluated before `stop` was set. If so, the last one's logits are ready."""
        for start in range(0, len(tokens), self.context.batch_size):
            if stop.is_set():
                return False
            batch = tokens[start : start + self.context.batch_size]
            steps = [Step(token, len(self.tokens) + at, 0, at == len(batch) - 1) for at, token in enumerate(batch)]
            self.context.evaluate(steps)
            self.tokens += batch
        return True

    def checkpoint(self) -> None:
        """Keeps this one and the earliest, which ends the fixed prompt."""
        if self._is_recurrent and self.tokens:
            size = llama.llama_state_seq_get_size_ext(self.context.handle, 0, _RECURRENT_PART)
            state = (ctypes.c_uint8 * size)()
            llama.llama_state_seq_get_data_ext(self.context.handle, state, size, 0, _RECURRENT_PART)
            self._checkpoints = dict(list(self._checkpoints.items())[:1]) | {len(self.tokens): state}
