"""Many short JSON replies at once: one shared prefix, and a token for every sequence in each batch."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import llama_cpp as llama

from enzyme.models.chat.local.prompt_cache import shared_length
from enzyme.models.chat.local.sampling import Grammar, Sampler
from enzyme.models.chat.local.template import ChatTemplate
from enzyme.models.chat.local.vocabulary import Vocabulary
from enzyme.models.chat.local.weights import Context, Step, Weights
from enzyme.models.chat.protocol import Json, Message

SEQUENCES = 12
LONGEST_PROMPT = 1536  # tokens after the shared prefix; a longer prompt loses some from its middle
_KEPT_ENDING_TOKENS = 96


@dataclass(slots=True)
class _Draft:
    """One reply in progress."""

    position: int  # among the prompts
    sampler: Sampler
    unread: int  # the token to evaluate next
    length: int  # how many tokens its sequence holds
    written: list[int] = field(default_factory=list)


class Writer:
    def __init__(self, weights: Weights, vocabulary: Vocabulary, template: ChatTemplate, system: str) -> None:
        self._weights, self._vocabulary, self._template, self._system = weights, vocabulary, template, system
        one, other = self._tokens_for("A"), self._tokens_for("1")
        self._prefix = one[: max(shared_length(one, other) - 1, 0)]  # its last token could merge with a prompt's first
        self._prefix_sequence = SEQUENCES  # one more than those that write

    def write_json(self, prompts: Iterable[str], schema: Json, max_tokens: int) -> Iterator[tuple[int, str]]:
        waiting = enumerate(prompts)
        drafts: dict[int, _Draft] = {}
        with ExitStack() as stack:
            window = len(self._prefix) + LONGEST_PROMPT + max_tokens
            context = stack.enter_context(closing(Context(self._weights, window, SEQUENCES + 1)))
            grammars = [stack.enter_context(closing(Grammar(self._vocabulary, schema))) for _ in range(SEQUENCES)]
            _read(context, self._prefix, 0, self._prefix_sequence)
            while True:
                idle = [sequence for sequence in range(SEQUENCES) if sequence not in drafts]
                for sequence, (position, prompt) in zip(idle, waiting, strict=False):
                    grammars[sequence].restart()
                    unread, length = self._read_prompt(context, sequence, prompt)
                    drafts[sequence] = _Draft(position, Sampler(grammars[sequence]), unread, length)
                if not drafts:
                    return
                yield from self._write_a_token_each(context, drafts, max_tokens)

    def _tokens_for(self, prompt: str) -> list[int]:
        messages = [Message("system", self._system), Message("user", prompt)]
        return self._template.prompt(messages, ()) + self._template.skip_to_answer

    def _read_prompt(self, context: Context, sequence: int, prompt: str) -> tuple[int, int]:
        """Evaluate all but its last token. Returns that token, and the sequence's length."""
        own = self._tokens_for(prompt.strip())[len(self._prefix) :]
        del own[LONGEST_PROMPT - _KEPT_ENDING_TOKENS : -_KEPT_ENDING_TOKENS]
        context.forget(sequence)
        llama.llama_memory_seq_cp(context.memory, self._prefix_sequence, sequence, -1, -1)
        _read(context, own[:-1], len(self._prefix), sequence)
        return own[-1], len(self._prefix) + len(own) - 1

    def _write_a_token_each(
        self, context: Context, drafts: dict[int, _Draft], max_tokens: int
    ) -> Iterator[tuple[int, str]]:
        """Yields the replies that this finishes, and removes them from `drafts`."""
        active = sorted(drafts.items())
        context.evaluate([Step(draft.unread, draft.length, sequence, True) for sequence, draft in active])
        for row, (sequence, draft) in enumerate(active):
            token = draft.sampler.choose(context.logits(row))
            draft.unread, draft.length = token, draft.length + 1
            has_ended = self._vocabulary.ends_reply(token)
            if not has_ended:
                draft.written.append(token)
            if has_ended or len(draft.written) >= max_tokens:
                del drafts[sequence]
                yield draft.position, b"".join(map(self._vocabulary.piece, draft.written)).decode(errors="replace")


def _read(context: Context, tokens: list[int], start: int, sequence: int) -> None:
    steps = (Step(token, start + at, sequence, False) for at, token in enumerate(tokens))
    while batch := list(itertools.islice(steps, context.batch_size)):
        context.evaluate(batch)
