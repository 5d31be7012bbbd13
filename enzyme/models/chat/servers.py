"""Asking a server what it is, and how long a prompt it takes."""

from dataclasses import dataclass
from typing import Any, Literal

from enzyme.models.chat.connection import Connection, Refusal
from enzyme.models.chat.protocol import Json, ModelError

PROBE_SECONDS = 10

Kind = Literal["openai", "openrouter", "vllm", "llama-server", "lm-studio", "ollama", "unknown"]


@dataclass(frozen=True, slots=True)
class Server:
    """LM Studio and Ollama have no `window` to tell until they have loaded the model."""

    kind: Kind
    model: str
    window: int | None = None
    calls_tools: bool = True

    @property
    def is_loading(self) -> bool:
        return self.window is None and self.kind in ("lm-studio", "ollama")


def discover(connection: Connection, model: str | None) -> Server:
    if connection.host == "api.openai.com" and model:
        return Server("openai", model)
    listed = _objects(_probe(connection, f"{connection.base_url}/models", essential=True).get("data"))
    model = model or _only_model(connection, listed)
    entry = next((entry for entry in listed if entry.get("id") == model), {})
    if window := _size(entry.get("max_model_len")):
        return Server("vllm", model, window)
    if window := _size(entry.get("context_length")):
        return Server("openrouter", model, window, "tools" in (entry.get("supported_parameters") or ["tools"]))

    root = connection.base_url.removesuffix("/v1")
    properties = _probe(connection, f"{root}/props")
    if settings := _object(properties.get("default_generation_settings")):
        calls_tools = _object(properties.get("chat_template_caps")).get("supports_tools") is not False
        return Server("llama-server", model, _size(settings.get("n_ctx")), calls_tools)

    if catalogue := _objects(_probe(connection, f"{root}/api/v1/models").get("models")):
        windows = [
            _size(_object(instance.get("config")).get("context_length"))
            for entry in catalogue
            for instance in _objects(entry.get("loaded_instances"))
            if model in (entry.get("key"), instance.get("id"))
        ]
        return Server("lm-studio", model, min(filter(None, windows), default=None))

    if "models" in (running := _probe(connection, f"{root}/api/ps")):
        loaded = [entry for entry in _objects(running["models"]) if entry.get("name") in (model, f"{model}:latest")]
        return Server("ollama", model, _size(loaded[0].get("context_length")) if loaded else None)
    return Server("unknown", model)


def _probe(connection: Connection, url: str, *, essential: bool = False) -> Json:
    """Most servers lack most of these pages. An `essential` one still reports a server that is down or starting."""
    try:
        return _object(connection.fetch_json(url, timeout=PROBE_SECONDS))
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
