"""Messages in, and out a request's body in the form that this server has been found to accept."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from enzyme.models.chat.control_tokens import Defuser
from enzyme.models.chat.protocol import TEMPERATURE, Json, Message, ToolSpec
from enzyme.models.chat.remote.servers import Server
from enzyme.models.chat.wire import message_json
from enzyme.models.http import Refusal

_FIELD_STATUSES = (400, 404, 422, 500)  # those with which servers refuse a field
# Fields that a request can do without, in the order to give them up, and how a refusal of each reads.
_OPTIONAL_FIELDS = {
    "chat_template_kwargs": "chat_template_kwargs",
    "stream_options": "stream_options",
    "temperature": "temperature",
    "max_tokens": "max_completion_tokens",
    "reasoning_effort": "reasoning|thinking",
    "response_format": "response_format|json_schema|structured output",
    "tools": r"support.{0,20}tool|tool.{0,60}support|auto.tool.choice|--jinja",
}
_ECHOED_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
_UNKNOWN_FIELD = re.compile(
    r"unrecognized|unknown|extra.(forbidden|inputs)|not permitted|unsupported.parameter|is unsupported", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    max_tokens: int
    may_call: bool = False
    schema: Json | None = None


class Habits:
    """What one server's refusals and replies have shown about it. It lasts as long as the model is open."""

    def __init__(self, server: Server) -> None:
        self.refused = {"temperature", "max_tokens"} if server.kind == "openai" else set()
        self.always_reasons = False
        self.ignores_tool_choice = server.kind == "ollama"
        self._kind = server.kind
        self._effort = "none"
        self._defuse = Defuser()

    def body(self, model: str, request: Request, limit: int) -> Json:
        body: Json = {
            "model": model,
            "messages": [self._message(message) for message in request.messages],
            "stream": True,
            "stream_options": {"include_usage": True},
            "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens": limit,
            "temperature": TEMPERATURE,
            "reasoning_effort": self._effort,
        }
        if self._kind in ("llama-server", "vllm"):
            body["chat_template_kwargs"] = {"enable_thinking": False}
        if self._kind in ("llama-server", "lm-studio"):
            body["repeat_penalty"] = 1.0  # their default pushes a model off the names and dates that it was given
        if self._offers_tools(request):
            body["tools"] = [tool.as_json() for tool in request.tools]
            body["tool_choice"] = "auto" if request.may_call else "none"
        if request.schema is not None and "response_format" not in self.refused and self._kind != "anthropic":
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        elif request.schema is not None:
            body["messages"][-1]["content"] += f"\n\nReply with JSON only: {json.dumps(request.schema)}"
        return {field: value for field, value in body.items() if field not in self.refused}

    def learn_from(self, refusal: Refusal, sent: Json) -> bool:
        """Whether the refusal names something that the next request can do differently."""
        if refusal.status not in _FIELD_STATUSES:
            return False
        is_unknown = bool(_UNKNOWN_FIELD.search(refusal.detail))
        for field in _ECHOED_FIELDS:  # a resumed chat can hold what another service wanted back
            if is_unknown and field in refusal.detail and f'"{field}":' in json.dumps(sent["messages"]):
                self.refused.add(field)
                return True
        for field, complaint in _OPTIONAL_FIELDS.items():
            if field in sent and re.search(complaint, refusal.detail, re.IGNORECASE):
                if field == "reasoning_effort" and sent[field] == "none" and not is_unknown:
                    self._effort, self.always_reasons = "low", True
                else:
                    self.refused.add(field)
                return True
        return False

    def _offers_tools(self, request: Request) -> bool:
        """Tools that may not be called stay in the prompt, to keep its cache, only where that is obeyed."""
        if not request.tools or "tools" in self.refused:
            return False
        # Some servers cannot combine tools with a schema.
        return request.may_call or not (self.ignores_tool_choice or request.schema is not None)

    def _message(self, message: Message) -> Json:
        entry = message_json(message, self._defuse, for_template=False)
        for holder in (entry, *entry.get("tool_calls", ())):
            for field in self.refused.intersection(_ECHOED_FIELDS):
                holder.pop(field, None)
        return entry
