"""Asking a server what it is, how long a prompt it takes, and whether its replies begin with reasoning."""

import re
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlencode

from enzyme.models.chat.protocol import Json, ModelError
from enzyme.models.http import BrokenReply, Connection, Refusal

PROBE_SECONDS = 10
USUAL_SLOTS, MOST_SLOTS = 4, 16

# Windows, in tokens.
UNLOADED_WINDOW = 4096  # the least that a local server gives a model
UNTOLD_WINDOW = 8192
HOSTED_WINDOW = 32768  # for the large services that do not state one; all their models take more
LARGEST_DEFAULT_WINDOW = 131072

# Models whose templates end the prompt with <think>. The second group stops when a server passes on our request.
_ALWAYS_THINKS = re.compile(r"\br1\b|qwq|minimax|think|reason", re.IGNORECASE)
_THINKS_BY_DEFAULT = re.compile(r"qwen-?3\.[5-9]|nemotron|glm-?(4\.[7-9]|[5-9])", re.IGNORECASE)

_OLLAMA_CLOUD_MODEL = re.compile(r"[:-]cloud$")  # Ollama forwards these to its paid service

Kind = Literal[
    "openai", "anthropic", "gemini", "deepseek", "openrouter", "vllm", "llama-server", "lm-studio", "ollama", "unknown"
]
HOSTED: dict[str, Kind] = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "gemini",
    "api.deepseek.com": "deepseek",
}


@dataclass(frozen=True, slots=True)
class Server:
    """A server that loads models on demand has no `window` to tell until it has loaded this one.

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
        return self.window is None and self.kind in ("llama-server", "lm-studio", "ollama")

    @property
    def is_free(self) -> bool:
        """Whether it runs the model itself. Anything else may be a proxy for a paid service."""
        is_local = self.kind in ("llama-server", "vllm", "lm-studio", "ollama")
        return is_local and not _OLLAMA_CLOUD_MODEL.search(self.model)

    def usable_window(self, max_context: int | None) -> int:
        if limit := UNLOADED_WINDOW if self.is_loading else self.window:
            return min(max_context or LARGEST_DEFAULT_WINDOW, limit)
        return max_context or (HOSTED_WINDOW if self.kind in HOSTED.values() else UNTOLD_WINDOW)


def discover(connection: Connection, model: str | None) -> Server:
    if model and (kind := HOSTED.get(connection.host)):
        return Server(kind, model)
    listed = _listed_models(connection, is_needed=not model)
    model = model or _only_model(connection, listed)
    entry = next((entry for entry in listed if entry.get("id") == model), {})
    always_thinks = bool(_ALWAYS_THINKS.search(f"{model} {entry.get('root', '')}"))
    if window := _size(entry.get("max_model_len")):
        return Server("vllm", model, window, opens_thought=always_thinks, slots=MOST_SLOTS)

    # Local servers can list a context_length too, which is the model's greatest and not the one in use.
    if connection.host != "openrouter.ai":
        root = connection.base_url.removesuffix("/v1")
        for recognise in (_llama_server, _lm_studio, _ollama):
            if server := recognise(connection, root, model):
                return server
    if window := _size(entry.get("context_length")):
        return Server("openrouter", model, window, "tools" in (entry.get("supported_parameters") or ["tools"]))
    return Server("unknown", model, opens_thought=always_thinks or bool(_THINKS_BY_DEFAULT.search(model)))


def _llama_server(connection: Connection, root: str, model: str) -> Server | None:
    properties = _probe(connection, f"{root}/props")
    if properties.get("role") == "router":  # it answers for a model only once that is loaded
        properties = _probe(connection, f"{root}/props?{urlencode({'model': model, 'autoload': 'false'})}")
    elif not _object(properties.get("default_generation_settings")):
        return None
    window = _size(_object(properties.get("default_generation_settings")).get("n_ctx"))
    calls_tools = _object(properties.get("chat_template_caps")).get("supports_tools") is not False
    may_think = "<think>" in str(properties.get("chat_template"))
    opens_thought = may_think and _renders_open_thought(connection, root, model)
    slots = min(_size(properties.get("total_slots")) or USUAL_SLOTS, MOST_SLOTS)
    return Server("llama-server", model, window, calls_tools, opens_thought, slots)


def _lm_studio(connection: Connection, root: str, model: str) -> Server | None:
    catalogue = _objects(_probe(connection, f"{root}/api/v1/models").get("models"))
    if not catalogue:
        return None
    windows = [
        _size(_object(instance.get("config")).get("context_length"))
        for entry in catalogue
        for instance in _objects(entry.get("loaded_instances"))
        if model in (entry.get("key"), instance.get("id"))
    ]
    window = min(filter(None, windows), default=None)
    return Server("lm-studio", model, window, opens_thought=bool(_ALWAYS_THINKS.search(model)))


def _ollama(connection: Connection, root: str, model: str) -> Server | None:
    is_hosted = connection.host == "ollama.com"
    running = {} if is_hosted else _probe(connection, f"{root}/api/ps")
    if not is_hosted and "models" not in running:
        return None
    if is_hosted or _OLLAMA_CLOUD_MODEL.search(model):  # never listed as running, and served with its whole window
        facts = _object(_probe(connection, f"{root}/api/show", {"model": model}).get("model_info"))
        window = _size(facts.get(f"{facts.get('general.architecture')}.context_length"))
        return Server("ollama", model, window or HOSTED_WINDOW)
    loaded = [entry for entry in _objects(running["models"]) if entry.get("name") in (model, f"{model}:latest")]
    return Server("ollama", model, _size(loaded[0].get("context_length")) if loaded else None)


def _renders_open_thought(connection: Connection, root: str, model: str) -> bool:
    messages = [{"role": "user", "content": "?"}]
    request = {"model": model, "messages": messages, "chat_template_kwargs": {"enable_thinking": False}}
    return str(_probe(connection, f"{root}/apply-template", request).get("prompt")).rstrip().endswith("<think>")


def _listed_models(connection: Connection, *, is_needed: bool) -> list[Json]:
    """Raises for a server that is down or starting. A key can be good for chat and yet be refused here."""
    try:
        page = connection.fetch_json(f"{connection.base_url}/models", timeout=PROBE_SECONDS)
    except Refusal as refusal:
        if refusal.status == 503 or (refusal.status == 401 and is_needed):
            raise
        return []
    except BrokenReply:
        return []
    return _objects(_object(page).get("data"))


def _probe(connection: Connection, url: str, body: Json | None = None) -> Json:
    """Most servers lack most of these pages."""
    try:
        return _object(connection.fetch_json(url, body, timeout=PROBE_SECONDS))
    except ModelError:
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
