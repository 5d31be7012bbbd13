"""An open model in, and out a finding on each thing that chat needs of it. Only fixed, harmless text is sent."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from threading import Event
from typing import Literal, NamedTuple

from enzyme.models.chat.protocol import (
    ChatModel,
    ContextOverflow,
    Json,
    Message,
    ModelError,
    Reply,
    ToolSpec,
    object_of,
)
from enzyme.models.chat.remote.model import EndpointModel

COMFORTABLE_WINDOW_TOKENS = 8192
TRIED_WINDOW_SHARE = 0.7
TRIAL_REPLY_TOKENS = 64

_WEATHER_TOOL = ToolSpec(
    "GetWeather",
    "Get the current weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)
_COLOUR_SCHEMA = object_of(colour={"type": "string", "enum": ["red", "green", "blue"]})
_FILLER = ["one", "two", "red", "cat", "and", "the", "sun", "is", "up"]  # a token each, in any tokenizer
_TO_RAISE_WINDOW = {
    "ollama": "Set OLLAMA_CONTEXT_LENGTH=16384 and restart Ollama.",
    "lm-studio": "Raise Context Length in the model's load settings in LM Studio.",
    "llama-server": "Start llama-server with a larger --ctx-size, or a smaller --parallel.",
    "vllm": "Start vLLM with a larger --max-model-len.",
}
_TO_ALLOW_TOOLS = {
    "vllm": "Start vLLM with --enable-auto-tool-choice and --tool-call-parser.",
    "llama-server": "Start llama-server with --jinja, and a model that is trained for tools.",
}


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    cure: str = ""


def try_model(model: ChatModel) -> Iterator[Finding]:
    """If the model does not answer at all, nothing else is tried."""
    yield (first := _guarded("model", _try_reply, model))
    if first.status != "failed":
        yield _guarded("window", _try_window, model)
        yield _guarded("tools", _try_tools, model)
        yield try_json(model)


def try_json(model: ChatModel) -> Finding:
    return _guarded("json", _try_json, model)


def failure(check: str, error: Exception) -> Finding:
    """Our errors state their own cure; some add a longer one as a note."""
    return Finding(check, "failed", str(error), "\n".join(getattr(error, "__notes__", ())).strip())


def _guarded(check: str, trial: Callable[[ChatModel], Finding], model: ChatModel) -> Finding:
    try:
        return trial(model)
    except ModelError as error:
        return failure(check, error)


def _try_reply(model: ChatModel) -> Finding:
    started = time.monotonic()
    reply = _ask(model, [Message("user", "Say hello in one word.")])
    place = "in process" if model.in_process else f"on an endpoint ({_kind(model)})"
    if not reply.message.content:
        return Finding("model", "failed", f"{model.name} {place} gave an empty reply.", "Use another model.")
    detail = f"{model.name} {place} answered in {time.monotonic() - started:.1f} s."
    if isinstance(model, EndpointModel) and model.habits.always_reasons:
        return Finding("model", "warning", f"{detail} It reasons first.", "A model that does not will answer sooner.")
    return Finding("model", "ok", detail)


def _try_window(model: ChatModel) -> Finding:
    if isinstance(model, EndpointModel) and model.server.kind == "unknown":
        return _try_untold_window(model)
    if model.window < COMFORTABLE_WINDOW_TOKENS:
        cure = _TO_RAISE_WINDOW.get(_kind(model), "Raise --max-context, or use a model with a larger window.")
        return Finding("window", "warning", f"{model.window:,} tokens leave little room for notes.", cure)
    return Finding("window", "ok", f"{model.window:,} tokens.")


def _try_untold_window(model: ChatModel) -> Finding:
    """Some servers cut a long prompt in silence. The token count that they report gives them away."""
    assumed = model.window
    words = _FILLER * int(min(assumed, COMFORTABLE_WINDOW_TOKENS) * TRIED_WINDOW_SHARE / len(_FILLER))
    try:
        usage = _ask(model, [Message("user", f"{' '.join(words)}\n\nSay hello in one word.")]).usage
    except ContextOverflow:
        detail = f"{assumed:,} tokens were assumed, but the server refused about {len(words):,}."
        return Finding("window", "failed", detail, "Raise the server's window, or pass its size as --max-context.")
    if not usage.estimated and 0 < usage.prompt_tokens < len(words):
        detail = f"The server read only {usage.prompt_tokens:,} of about {len(words):,} tokens, and said nothing."
        return Finding("window", "failed", detail, f"Raise its window, or pass --max-context {usage.prompt_tokens}.")
    detail = f"The server does not state one, so {assumed:,} tokens are assumed. It accepted about {len(words):,}."
    return Finding("window", "ok", detail, "If it takes more, say so with --max-context.")


def _try_tools(model: ChatModel) -> Finding:
    question = Message("user", "What is the weather in Oslo now? Use the tool.")
    message = _ask(model, [question], [_WEATHER_TOOL]).message if model.calls_tools else None
    if not message or not any(call.name == _WEATHER_TOOL.name and not call.fault for call in message.tool_calls):
        cause = "did not call a tool when asked to" if model.calls_tools else "cannot call tools here"
        cure = _TO_ALLOW_TOOLS.get(_kind(model), "For that, use a model that is trained for tools.")
        return Finding("tools", "warning", f"{model.name} {cause}. It can answer, but not search further.", cure)
    results = [Message("tool", "Snow, -3 °C.", tool_call_id=call.id) for call in message.tool_calls]
    if not _ask(model, [question, message, *results], [_WEATHER_TOOL], may_call=False).message.content:
        detail = f"{model.name} called a tool, but did not answer from its result."
        return Finding("tools", "warning", detail, "Chat with --tool-rounds 0, or use another model.")
    return Finding("tools", "ok", "It called a tool, and answered from the result.")


def _try_json(model: ChatModel) -> Finding:
    import jsonschema

    text = _ask(model, [Message("user", "What colour is grass?")], schema=_COLOUR_SCHEMA).message.content
    try:
        jsonschema.validate(json.loads(text), _COLOUR_SCHEMA)
    except (ValueError, RecursionError, jsonschema.ValidationError):
        detail = f"{model.name} did not follow a JSON schema, so catalysts and writing notes may fail."
        return Finding("json", "warning", detail, "Use a server with structured output, or a larger model.")
    return Finding("json", "ok", f"{model.name} follows a JSON schema, as catalysts and writing notes need.")


def _ask(
    model: ChatModel,
    messages: Sequence[Message],
    tools: Sequence[ToolSpec] = (),
    *,
    may_call: bool = True,
    schema: Json | None = None,
) -> Reply:
    parts = model.reply(messages, tools, max_tokens=TRIAL_REPLY_TOKENS, may_call=may_call, stop=Event(), schema=schema)
    return next(part for part in parts if isinstance(part, Reply))


def _kind(model: ChatModel) -> str:
    return model.server.kind if isinstance(model, EndpointModel) else ""
