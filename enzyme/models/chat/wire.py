"""Messages as OpenAI's protocol and chat templates take them, and their size where no tokenizer is at hand."""

import json
import re
from collections.abc import Sequence

from enzyme.models.chat.control_tokens import Defuser
from enzyme.models.chat.protocol import Json, Message, ToolSpec

_TOKENS_AROUND_MESSAGE = 10
_TOKENS_AROUND_TOOLS = 220  # the instructions that a template adds on how to call them
_FAIR_PIECE = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|\n+| {2,8}|[^ ]")
_CAUTIOUS_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}| {2,4}|[^ ]")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{11,}")  # compounds and encoded data split finely
_WIDE = re.compile("[\u0900-\U0010ffff]")


def message_json(message: Message, defuse: Defuser, *, for_template: bool) -> Json:
    """A template takes a call's arguments as an object; a server takes them as JSON text."""
    entry: Json = {"role": message.role, "content": defuse(message.content)}
    for call in message.tool_calls:
        arguments = defuse(call.arguments)
        function = {
            "name": call.name,
            "arguments": arguments if for_template else json.dumps(arguments, ensure_ascii=False),
        }
        entry.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    if message.tool_call_id:
        entry["tool_call_id"] = message.tool_call_id
    if message.reasoning_details and not for_template:
        entry["reasoning_details"] = list(message.reasoning_details)
    return entry


def estimate_text(text: str) -> int:
    return len(_FAIR_PIECE.findall(text))


def overestimate_prompt(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
    """Errs high, because some servers cut a long prompt without saying so."""
    texts = [message.content for message in messages]
    texts += [f"{call.name} {call.arguments}" for message in messages for call in message.tool_calls]
    text = "\n".join(texts)
    count = len(_CAUTIOUS_PIECE.findall(text)) + len(_WIDE.findall(text)) + _TOKENS_AROUND_MESSAGE * len(texts)
    count += sum(map(len, _LONG_WORD.findall(text))) // 3
    if tools:
        # JSON's punctuation merges into few tokens, so characters are the better guide.
        count += _TOKENS_AROUND_TOOLS + len(json.dumps([tool.as_json() for tool in tools])) // 3
    return count
