"""Many short JSON replies at once: one shared prefix, and a token for every sequence in each batch."""

import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import llama_cpp as llama
from llama_cpp.llama_grammar import json_schema_to_gbnf

from enzyme.models.chat.local.prompt_cache import shared_length
from enzyme.models.chat.local.sampling import Grammar, Sampler
from enzyme.models.chat.local.template import ChatTemplate
from enzyme.models.chat.local.weights import Context, Step, Weights
from enzyme.models.chat.protocol import Json, Message

SEQUENCES = 16
LONGEST_PROMPT = 768  # tokens after the shared prefix; a longer prompt loses some from its middle
_KEPT_ENDING = 96


@dataclass(slots=True)
class _Draft:
    position: int
    sampler: Sampler
    unread: int
    length: int
    written: list[int] = field(default_factory=list)


def write_json(
    weights: Weights, template: ChatTemplate, system: str, prompts: Iterable[str], schema: Json, max_tokens: int
) -> Iterator[tuple[int, str]]:
    def tokens_for(prompt: str) -> list[int]:
        tokens = template.prompt([Message("system", system), Message("user", prompt)], ())
        return tokens + weights.tokenize("</think>\n") if template.opens_thought else tokens

    one, other = tokens_for("A"), tokens_for("1")
    prefix = one[: max(shared_length(one, other) - 1, 0)]  # its last token could merge with a prompt's first
    rules = json_schema_to_gbnf(json.dumps(schema))
    waiting = enumerate(prompts)
    prefix_sequence = SEQUENCES  # one more than those that write
    drafts: dict[int, _Draft] = {}

    with ExitStack() as stack:
        window = len(prefix) + LONGEST_PROMPT + max_tokens
        context = stack.enter_context(closing(Context(weights, window, SEQUENCES + 1)))
        grammars = [stack.enter_context(closing(Grammar(weights, rules))) for _ in range(SEQUENCES)]
        _read(context, prefix, 0, prefix_sequence)
        while True:
            idle = (sequence for sequence in range(SEQUENCES) if sequence not in drafts)
            for sequence, (position, prompt) in zip(list(idle), waiting, strict=False):
                own = tokens_for(prompt.strip())[len(prefix) :]
                del own[LONGEST_PROMPT - _KEPT_ENDING : -_KEPT_ENDING]
                context.forget(sequence)
                llama.llama_memory_seq_cp(context.memory, prefix_sequence, sequence, -1, -1)
                _read(context, own[:-1], len(prefix), sequence)
                grammars[sequence].restart()
                drafts[sequence] = _Draft(position, Sampler(grammars[sequence]), own[-1], len(prefix) + len(own) - 1)
            if not drafts:
                return

            active = sorted(drafts.items())
            context.evaluate([Step(draft.unread, draft.length, sequence, True) for sequence, draft in active])
            for row, (sequence, draft) in enumerate(active):
                token = draft.sampler.choose(context.logits(row))
                draft.unread, draft.length = token, draft.length + 1
                if not weights.ends_reply(token):
                    draft.written.append(token)
                if weights.ends_reply(token) or len(draft.written) >= max_tokens:
                    del drafts[sequence]
                    yield draft.position, b"".join(map(weights.piece, draft.written)).decode(errors="replace")


def _read(context: Context, tokens: list[int], start: int, sequence: int) -> None:
    steps = (Step(token, start + at, sequence, False) for at, token in enumerate(tokens))
    while batch := list(itertools.islice(steps, context.batch_size)):
        context.evaluate(batch)
