"""Asking a server what it is, how long a prompt it takes, and whether its replies begin with reasoning."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from enzyme.models.chat.protocol import Json, ModelError
from enzyme.models.http import Connection, Refusal

PROBE_SECONDS = 10
USUAL_SLOTS, MOST_SLOTS = 4, 16

# Models whose templates end the prompt with <think>. The second group stops when a server passes on our request.
_ALWAYS_THINKS = re.compile(r"\br1\b|qwq|minimax|think|reason", re.IGNORECASE)
_THINKS_BY_DEFAULT = re.compile(r"qwen-?3\.[5-9]|nemotron|glm-?(4\.[7-9]|[5-9])", re.IGNORECASE)

Kind = Literal["openai", "openrouter", "vllm", "llama-server", "lm-studio", "ollama", "unknown"]


@dataclass(frozen=True, slots=True)
class Server:
    """LM Studio and Ollama have no `window` to tell until they have loaded the model.

    With `opens_thought`, a reply may begin with reasoning that nothing marks until it ends.
    """

    kind: Kind
    model: str
    window: int | None = None
    calls_tools: bool = True
    opens_thought: bool = False
    slots: int = USUAL_SLOTS  # how many requests it works on at once

    @property
    def is_loading(self) -> bool:
        return self.window is None and self.kind in ("lm-studio", "ollama")


def discover(connection: Connection, model: str | None) -> Server:
    if connection.host == "api.openai.com" and model:
        return Server("openai", model)
    listed = _objects(_probe(connection, f"{connection.base_url}/models", essential=True).get("data"))
    model = model or _only_model(connection, listed)
    entry = next((entry for entry in listed if entry.get("id") == model), {})
    always_thinks = bool(_ALWAYS_THINKS.search(f"{model} {entry.get('root', '')}"))
    if window := _size(entry.get("max_model_len")):
        return Server("vllm", model, window, opens_thought=always_thinks, slots=MOST_SLOTS)
    if window := _size(entry.get("context_length")):
        return Server("openrouter", model, window, "tools" in (entry.get("supported_parameters") or ["tools"]))

    root = connection.base_url.removesuffix("/v1")
    properties = _probe(connection, f"{root}/props")
    if settings := _object(properties.get("default_generation_settings")):
        calls_tools = _object(properties.get("chat_template_caps")).get("supports_tools") is not False
        opens_thought = "<think>" in str(properties.get("chat_template")) and _renders_open_thought(connection, root)
        slots = min(_size(properties.get("total_slots")) or USUAL_SLOTS, MOST_SLOTS)
        return Server("llama-server", model, _size(settings.get("n_ctx")), calls_tools, opens_thought, slots)

    if catalogue := _objects(_probe(connection, f"{root}/api/v1/models").get("models")):
        windows = [
            _size(_object(instance.get("config")).get("context_length"))
            for entry in catalogue
            for instance in _objects(entry.get("loaded_instances"))
            if model in (entry.get("key"), instance.get("id"))
        ]
        return Server("lm-studio", model, min(filter(None, windows), default=None), opens_thought=always_thinks)

    if "models" in (running := _probe(connection, f"{root}/api/ps")):
        loaded = [entry for entry in _objects(running["models"]) if entry.get("name") in (model, f"{model}:latest")]
        return Server("ollama", model, _size(loaded[0].get("context_length")) if loaded else None)
    return Server("unknown", model, opens_thought=always_thinks or bool(_THINKS_BY_DEFAULT.search(model)))


def _renders_open_thought(connection: Connection, root: str) -> bool:
    request = {"messages": [{"role": "user", "content": "?"}], "chat_template_kwargs": {"enable_thinking": False}}
    return str(_probe(connection, f"{root}/apply-template", request).get("prompt")).rstrip().endswith("<think>")


def _probe(connection: Connection, url: str, body: Json | None = None, *, essential: bool = False) -> Json:
    """Most servers lack most of these pages. An `essential` one still reports a server that is down or starting."""
    try:
        return _object(connection.fetch_json(url, body, timeout=PROBE_SECONDS))
    except ModelError as error:
        unreachable = type(error) is ModelError
        if essential and (unreachable or (isinstance(error, Refusal) and error.status in (401, 503))):
            raise
        return {}


def _only_model(connection: Connection, listed: list[Json]) -> str:
    names = [str(entry["id"]) for entry in listed if "id" in entry]
    if len(names) != 1:
        offer = f"offers {connection.quotable(', '.join(names[:8]))}" if names else "lists no models"
        raise ModelError(f"{connection.base_url} {offer}: name one with --model or OPENAI_MODEL.")
    return names[0]


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _size(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
