"""One conversation's KV cache, so that a prompt evaluates only what is new in it."""

from collections.abc import Iterator, Sequence
from threading import Event

from enzyme.models.chat.local.sampling import Sampler
from enzyme.models.chat.local.saved_states import SavedStates
from enzyme.models.chat.local.weights import Context, Step, Weights
from enzyme.models.chat.protocol import ModelError

LEAST_SAVED_TOKENS = 16  # reading fewer again is as quick as loading them
MOST_CHECKPOINTS = 6
FIRST_CAPACITY_TOKENS = 2048  # clearing the memory for a whole window would delay the first reply


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


class PromptCache:
    """A recurrent model, such as Qwen3.5, cannot step back, so it returns to a checkpoint instead."""

    def __init__(self, weights: Weights, window: int) -> None:
        self._weights, self._window = weights, window
        self._capacity = min(FIRST_CAPACITY_TOKENS, window)
        self.context = Context(weights, self._capacity)
        self.tokens: list[int] = []
        self.evaluated = 0  # a running count of the tokens that have cost time
        self._checkpoints: dict[int, bytearray] = {}
        self._landmarks: set[int] = set()  # the checkpoints that outlast the others

    def rewind_for(self, prompt: Sequence[int]) -> None:
        """Keep only what `prompt` starts with."""
        self.truncate(shared_length(self.tokens, prompt))

    def truncate(self, length: int) -> None:
        """Keep `length` tokens, or for a recurrent model those up to its last checkpoint among them."""
        if length >= len(self.tokens):
            return
        self._checkpoints = {at: state for at, state in self._checkpoints.items() if at <= length}
        if not self.context.forget(0, length):
            length = max(self._checkpoints, default=0)
            if length:
                self.context.set_recurrent_state(self._checkpoints[length])
            self.context.forget(0, length)
        del self.tokens[length:]

    def extend(self, tokens: Sequence[int], stop: Event, batch_size: int | None = None) -> bool:
        """Whether all were evaluated before `stop` was set."""
        batch_size = batch_size or self.context.batch_size
        for start in range(0, len(tokens), batch_size):
            if stop.is_set():
                return False
            self._evaluate(tokens[start : start + batch_size], wants_logits=False)
        return True

    def generate(self, prompt: list[int], sampler: Sampler, stop: Event) -> Iterator[int]:
        """Tokens until the window is full or `stop` is set. The cache must hold a start of `prompt`, but not all."""
        unread = prompt[len(self.tokens) :]
        last_batch = (len(unread) - 1) // self.context.batch_size * self.context.batch_size
        self.extend(unread[:last_batch], stop)
        unread = unread[last_batch:]
        while len(self.tokens) + len(unread) < self._window and not stop.is_set():
            self._evaluate(unread, wants_logits=True)
            unread = [sampler.choose(self.context.logits(-1))]
            yield unread[0]

    def checkpoint(self, *, is_landmark: bool = False) -> None:
        """Keeps the earliest, which ends the fixed prompt, the latest landmark, and the latest of the others."""
        if is_landmark:
            self._landmarks = {min(self._checkpoints, default=0), len(self.tokens)}
        if self.context.holds_every_position() or len(self.tokens) in self._checkpoints:
            return
        if state := self.context.recurrent_state():
            self._checkpoints[len(self.tokens)] = state
        if len(self._checkpoints) > MOST_CHECKPOINTS:
            del self._checkpoints[min(self._checkpoints.keys() - self._landmarks)]

    def read_fixed(self, fixed: list[int], saved: SavedStates | None, stop: Event) -> None:
        """Bring a cache that holds a start of `fixed` to its end, from the disk as far as possible."""
        if len(self.tokens) >= len(fixed):
            return
        ends = [len(fixed)]
        if saved:
            branch = self._load_nearest(fixed, saved)
            # A recurrent model can use only a whole state, so one is also saved where two prompts were seen to part.
            if branch - len(self.tokens) >= LEAST_SAVED_TOKENS and branch < len(fixed):
                ends.insert(0, branch)
        for end in ends:
            unread = fixed[len(self.tokens) : end]
            if not self.extend(unread, stop):
                return
            if saved and unread and end >= LEAST_SAVED_TOKENS:
                saved.save(self.tokens, self.context.state())
        self.checkpoint(is_landmark=True)

    def _evaluate(self, batch: Sequence[int], *, wants_logits: bool) -> None:
        """Logits, if wanted, are for the last token."""
        self._make_room(len(self.tokens) + len(batch))
        steps = [Step(token, len(self.tokens) + at, 0, False) for at, token in enumerate(batch)]
        steps[-1] = steps[-1]._replace(wants_logits=wants_logits)
        self.context.evaluate(steps)
        self.tokens += batch
        self.evaluated += len(batch)

    def _make_room(self, length: int) -> None:
        """Move to a larger context if this one cannot hold `length` tokens."""
        if length <= self._capacity:
            return
        capacity = min(max(2 * self._capacity, length), self._window)
        larger = Context(self._weights, capacity)
        if self.tokens and not larger.set_state(self.context.state()):
            larger.close()
            raise ModelError("llama.cpp could not enlarge its cache: lower --max-context.")
        self.context.close()
        self.context, self._capacity = larger, capacity

    def _load_nearest(self, fixed: list[int], saved: SavedStates) -> int:
        """Load the state that spares most reading. Returns the longest start that any sound one shares with `fixed`."""
        longest = 0
        states = sorted(saved.listed(), key=lambda it: (-shared_length(it.tokens, fixed), len(it.tokens)))
        for state in states:
            shared = shared_length(state.tokens, fixed)
            if shared - len(self.tokens) < LEAST_SAVED_TOKENS:
                break
            if longest and shared < len(state.tokens):  # the model has shown that it cannot use part of a state
                continue
            content = saved.load(state)
            self.truncate(0)
            self._make_room(len(state.tokens))
            if content is None or not self.context.set_state(content):
                self.context.forget(0)
                saved.discard(state)
                continue
            longest = max(longest, shared)
            self.tokens = list(state.tokens)
            self.truncate(shared)
        return longest
