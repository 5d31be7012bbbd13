"""A prompt in, and out the model's tokens, several to an evaluation where it is copying from the prompt.

This is prompt lookup decoding: when the latest tokens occur earlier in the conversation, those that followed there are
evaluated as a draft, and kept as far as the model agrees with them. The reply is the same as without a draft.
"""

from collections.abc import Iterator, Sequence
from threading import Event

import numpy as np

from enzyme.models.chat.local.prompt_cache import PromptCache
from enzyme.models.chat.local.sampling import Sampler

LEAST_MATCH_TOKENS = 3
LONGEST_MATCH_TOKENS = 8
DRAFT_TOKENS = 3  # with the token before them they make a batch of 4, the size that llama.cpp's CPU kernels work in


def generate(cache: PromptCache, prompt: list[int], sampler: Sampler, window: int, stop: Event) -> Iterator[int]:
    """Tokens until the window is full or `stop` is set. The cache must hold a start of `prompt`, short of its end."""
    unread = prompt[len(cache.tokens) :]
    last_batch = (len(unread) - 1) // cache.context.batch_size * cache.context.batch_size
    if not cache.extend(unread[:last_batch], stop):
        return
    unread = unread[last_batch:]
    draft: list[int] = []
    while len(cache.tokens) + len(unread) < window and not stop.is_set():
        cache.evaluate(unread + draft, with_logits=len(draft) + 1)
        agreed = len(cache.tokens) - len(draft)
        for row, guess in enumerate([*draft, None], start=len(unread) - 1):
            token = sampler.choose(cache.context.logits(row))
            yield token
            if token != guess:
                break
            agreed += 1
        cache.truncate(agreed)
        unread = [token]
        may_draft = cache.context.holds_every_position()  # a recurrent model could not take a wrong draft back
        draft = look_up_draft(cache.tokens + unread)[: max(window - agreed - 2, 0)] if may_draft else []


def look_up_draft(tokens: Sequence[int]) -> list[int]:
    """What followed the longest, then the latest, earlier occurrence of the last tokens."""
    text = np.asarray(tokens)
    ends = np.flatnonzero(text[:-1] == text[-1])
    matched = 1
    while matched < min(LONGEST_MATCH_TOKENS, len(text)):
        longer = ends[ends >= matched]
        longer = longer[text[longer - matched] == text[-1 - matched]]
        if not len(longer):
            break
        ends, matched = longer, matched + 1
    if matched < LEAST_MATCH_TOKENS:
        return []
    return list(tokens[ends[-1] + 1 :][:DRAFT_TOKENS])
