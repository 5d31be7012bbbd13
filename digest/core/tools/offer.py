"""A turn in; out, whether the model is offered tools for it.

Tools cost some 400 tokens, and a small model that is shown them talks about them. They sit at the start of a prompt,
so once a chat has them it keeps them, and its cached prefix is lost once at most.
"""

from digest.core.context import Context
from digest.core.intent import asks_for_action
from digest.core.writing.requests import read_request
from enzyme import Evidence


def could_need_tools(prompt: str, evidence: Evidence | None, context: Context) -> bool:
    has_called = any(entry.message.tool_calls for turn in context.transcript.turns for entry in turn)
    if has_called or asks_for_action(prompt) or read_request(prompt) or context.has_large_model:
        return True
    found_little = evidence is not None and evidence.familiarity == "none"
    return found_little and not context.model.in_process  # there, searching again would double the wait
