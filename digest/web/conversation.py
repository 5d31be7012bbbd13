"""An OpenAI chat request goes in; the question, and the conversation before it, come out."""

import re
from dataclasses import dataclass

from digest.core.checking.citations import markers
from digest.web import limits
from digest.web.reply_text import without_footer
from digest.web.wire import bad_request, field
from enzyme.models.chat.protocol import Json

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_COPILOT_QUESTION = "[User query]:"  # Obsidian Copilot puts the notes that the user attached before this line
_WEBUI_CHORE = re.compile(r"\s*### Task:.*<chat_history>", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Conversation:
    prompt: str
    attached: str  # for the model to read, but no part of the search
    instructions: str
    earlier: list[tuple[str, str]]
    max_tokens: int | None
    streamed: bool
    streams_usage: bool

    @property
    def is_chore(self) -> bool:
        """Open WebUI asks its model for each chat's title, tags and follow-ups. Those are not about the vault."""
        return bool(_WEBUI_CHORE.match(self.prompt))


def read_conversation(body: Json) -> Conversation:
    _refuse_unsupported(body)
    messages = field(body, "messages", list, [])
    if not all(isinstance(message, dict) and message.get("role") in _ROLES for message in messages):
        raise bad_request(f"Each of 'messages' must be an object whose 'role' is one of: {', '.join(_ROLES)}.")
    spoken = [message for message in messages if message["role"] in ("user", "assistant")]
    if not spoken or spoken[-1]["role"] != "user":
        raise bad_request("'messages' must end with a message whose role is 'user'.")
    if any(part.get("type") != "text" for part in _parts(spoken[-1])):
        raise bad_request("digest reads only text: send the question without images, audio or files.")

    exchanges, unanswered = _paired(spoken)
    attached, prompt = _split_question(unanswered[-1])
    if not prompt:
        raise bad_request("The last message is empty: ask a question.")
    return Conversation(
        prompt=prompt,
        attached="\n\n".join(filter(None, (*unanswered[:-1], attached))),
        instructions="\n\n".join(_text(it) for it in messages if it["role"] in ("system", "developer")).strip(),
        earlier=[
            (_split_question(asked)[1], _bare_answer(said)) for asked, said in exchanges[-limits.EARLIER_EXCHANGES :]
        ],
        max_tokens=_max_tokens(body),
        streamed=field(body, "stream", bool, False),
        streams_usage=field(field(body, "stream_options", dict, {}), "include_usage", bool, False),
    )


def _refuse_unsupported(body: Json) -> None:
    """What a client would rely on. Settings that are only preferences, such as temperature, are ignored."""
    if field(body, "n", int, 1) != 1:
        raise bad_request("digest writes one answer at a time: leave 'n' out.")
    if field(body, "response_format", dict, {}).get("type", "text") != "text":
        raise bad_request("digest answers in text: leave 'response_format' out. The reply's 'digest' field is JSON.")
    if body.get("tool_choice") not in (None, "auto", "none"):
        raise bad_request("digest calls none of a client's tools: leave 'tool_choice' out.")


def _max_tokens(body: Json) -> int | None:
    for name in ("max_completion_tokens", "max_tokens"):
        if body.get(name) is not None:
            if field(body, name, int, 0) < 1:
                raise bad_request(f"'{name}' must be 1 or more.")
            return int(body[name])
    return None


def _paired(spoken: list[Json]) -> tuple[list[tuple[str, str]], list[str]]:
    """Each question with its answer, and then the user's messages since the last answer."""
    exchanges: list[tuple[str, str]] = []
    unanswered: list[str] = []
    for message in spoken:
        text = _text(message)
        if message["role"] == "user":
            unanswered.append(text)
        elif unanswered and text:
            exchanges.append(("\n\n".join(unanswered), text))
            unanswered = []
    return exchanges, unanswered


def _parts(message: Json) -> list[Json]:
    content = message.get("content") or ""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list) or not all(isinstance(part, dict) for part in content):
        raise bad_request("A message's 'content' must be a string, or an array of parts.")
    return content


def _text(message: Json) -> str:
    return "\n".join(field(part, "text", str, "") for part in _parts(message) if part.get("type") == "text")


def _split_question(text: str) -> tuple[str, str]:
    attached, _, question = text.rpartition(_COPILOT_QUESTION)
    return attached.strip().removesuffix("---").strip(), question.strip()


def _bare_answer(reply: str) -> str:
    """Each request numbers its sources afresh, so the numbers in an earlier answer would point at the wrong ones."""
    text = without_footer(reply)
    pieces, done = [], 0
    for marker in markers(text):
        pieces.append(text[done : marker.start].rstrip(" "))
        done = marker.end
    return "".join(pieces) + text[done:]
