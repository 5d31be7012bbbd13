"""Messages as OpenAI's protocol and chat templates take them, and their size where no tokenizer is at hand."""

import json
import re
from collections.abc import Sequence

from enzyme.models.chat.control_tokens import Defuser
from enzyme.models.chat.protocol import Json, Message, ToolSpec

# Our own entries in a message's `reasoning_details`. Any other entry is OpenRouter's.
REASONING_CONTENT = "enzyme.reasoning_content"  # DeepSeek wants it back with the calls that it led to
CALL_EXTRA = "enzyme.extra_content"  # Gemini wants it back on the call with this id

_CHARACTERS_PER_DENSE_TOKEN = 3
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
    if not for_template:
        for detail in message.reasoning_details:
            _put_back(detail, entry)
    return entry


def _put_back(detail: Json, entry: Json) -> None:
    if detail.get("type") == REASONING_CONTENT:
        entry["reasoning_content"] = detail["text"]
    elif detail.get("type") == CALL_EXTRA:
        for call in entry.get("tool_calls", ()):
            if call["id"] == detail["id"]:
                call["extra_content"] = detail["content"]
    else:
        entry.setdefault("reasoning_details", []).append(detail)


def estimate_text(text: str) -> int:
    return len(_FAIR_PIECE.findall(text))


def overestimate_prompt(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
    """Errs high, because some servers cut a long prompt without saying so."""
    texts = [message.content for message in messages]
    texts += [f"{call.name} {call.arguments}" for message in messages for call in message.tool_calls]
    texts += [str(it["text"]) for message in messages for it in message.reasoning_details if it.get("text")]
    text = "\n".join(texts)
    count = len(_CAUTIOUS_PIECE.findall(text)) + len(_WIDE.findall(text)) + _TOKENS_AROUND_MESSAGE * len(texts)
    count += sum(map(len, _LONG_WORD.findall(text))) // _CHARACTERS_PER_DENSE_TOKEN
    if tools:
        # JSON's punctuation merges into few tokens, so characters are the better guide.
        count += (
            _TOKENS_AROUND_TOOLS + len(json.dumps([tool.as_json() for tool in tools])) // _CHARACTERS_PER_DENSE_TOKEN
        )
    return count
