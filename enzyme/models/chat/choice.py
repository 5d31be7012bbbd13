"""Which model to use, where it runs and which key it gets. Nothing in a vault or an index has a say."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import platformdirs

from enzyme.errors import EnzymeError
from enzyme.models.endpoint import Endpoint as Endpoint
from enzyme.models.endpoint import checked_url as checked_url

DEFAULT_MODEL = "hf:unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
OPENAI_URL = "https://api.openai.com/v1"

Role = Literal["chat", "catalysts"]


@dataclass(frozen=True, slots=True)
class GgufFile:
    """A file with a `repository` is downloaded from there if it is not at `path`."""

    path: Path
    repository: str | None = None
    file_in_repository: str = ""


@dataclass(frozen=True, slots=True)
class ModelChoice:
    source: Endpoint | GgufFile
    named: bool

    @property
    def name(self) -> str:
        """Safe to publish: it holds no folder, URL or key."""
        model = self.source.path.name if isinstance(self.source, GgufFile) else self.source.model or "endpoint"
        return re.split(r"[/\\]", model)[-1].removesuffix(".gguf")

    @property
    def ready(self) -> bool:
        """Whether it can be opened with no download."""
        return isinstance(self.source, Endpoint) or self.source.path.is_file()


@dataclass(frozen=True, slots=True)
class _Settings:
    """One layer: the flags, one family of environment variables, or one table of the config file."""

    model: str | None = None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    api_key_env: str | None = None
    is_openai: bool = False


def config_path() -> Path:
    return platformdirs.user_config_path("enzyme", appauthor=False) / "config.toml"


def choose_model(
    model: str | None = None, base_url: str | None = None, *, role: Role = "chat", api_key_env: str | None = None
) -> ModelChoice:
    """Flags come first, then the environment, then the user's config file.

    `api_key_env` names the environment variable that holds the key for whichever endpoint is chosen.
    """
    prefixes = ["ENZYME", "OPENAI"] if role == "catalysts" else ["OPENAI"]
    layers = [_Settings(model, base_url), *map(_from_environment, prefixes), *_from_config(role)]
    unset = (len(layers), "")
    model_rank, model = next(((rank, layer.model) for rank, layer in enumerate(layers) if layer.model), unset)
    url_rank, url = next(((rank, layer.base_url) for rank, layer in enumerate(layers) if layer.base_url), unset)

    is_file = model.lower().endswith(".gguf")
    file_outranks_url = is_file and model_rank < url_rank
    if url and not file_outranks_url:
        url = checked_url(url)
        url_outranks_file = is_file and url_rank < model_rank
        name = None if url_outranks_file else model or None
        key = _named_key(api_key_env) if api_key_env else _key_for(url, url_rank, layers)
        return ModelChoice(Endpoint(url, name, _checked_key(key) if key else None), named=True)
    if model and not is_file:
        raise EnzymeError(
            f"The model {model!r} is not a .gguf file and has no endpoint: give a path or hf:OWNER/REPO/FILE.gguf, "
            f"or set --base-url or OPENAI_BASE_URL ({OPENAI_URL} for OpenAI)."
        )
    return ModelChoice(_gguf_file(model or DEFAULT_MODEL), named=bool(model))


def _key_for(url: str, url_rank: int, layers: list[_Settings]) -> str | None:
    """A key set beside a URL goes only there, and OPENAI_API_KEY alone only to OpenAI.

    ENZYME_API_KEY alone can have been set for nothing else, so it goes to a URL from a flag or a later layer.
    """
    for rank, layer in enumerate(layers):
        if layer.base_url:
            belongs = layer.base_url.rstrip("/") == url
        elif layer.is_openai:
            belongs = _is_openai(url)
        else:
            belongs = url_rank == 0 or rank < url_rank
        if belongs and (layer.api_key or layer.api_key_env):
            return _named_key(layer.api_key_env) if layer.api_key_env else layer.api_key
    return None


def _is_openai(url: str) -> bool:
    """Its regional hosts count, such as eu.api.openai.com."""
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(".api.openai.com")


def _named_key(variable: str) -> str:
    if key := os.environ.get(variable):
        return key
    # What was given may be the key itself, which must not be printed.
    shown = variable if re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+", variable) else "the variable named for it"
    raise EnzymeError(f"There is no API key in {shown}: set it, and give the variable's name, not the key.")


def _checked_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]+", key.strip()):
        raise EnzymeError("The API key holds a space or a character that a key cannot: copy it again.")
    return key.strip()


def _gguf_file(model: str) -> GgufFile:
    if not model.startswith("hf:"):
        return GgufFile(Path(os.path.expanduser(model)).absolute())
    parts = model.removeprefix("hf:").split("/")
    if len(parts) < 3 or not all(re.fullmatch(r"\w[\w.+-]*", part) for part in parts):
        raise EnzymeError(f"{model!r} does not name a file on Hugging Face: write hf:OWNER/REPO/FILE.gguf.")
    path = platformdirs.user_data_path("enzyme", appauthor=False).joinpath("models", *parts)
    return GgufFile(path, "/".join(parts[:2]), "/".join(parts[2:]))


def _from_environment(prefix: str) -> _Settings:
    model, base_url, api_key = (os.environ.get(f"{prefix}_{name}") for name in ("MODEL", "BASE_URL", "API_KEY"))
    return _Settings(model, base_url, api_key, is_openai=prefix == "OPENAI")


def _from_config(role: Role) -> list[_Settings]:
    path = config_path()
    if not path.is_file():
        return []
    import tomllib

    try:
        general = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise EnzymeError(f"{path} is not valid TOML ({error}): correct it or remove it.") from None
    layers = [_from_table(general.pop("catalysts", {}), path), _from_table(general, path)]
    return layers if role == "catalysts" else layers[1:]


def _from_table(table: Any, path: Path) -> _Settings:
    known = ("model", "base_url", "api_key", "api_key_env")
    if not isinstance(table, dict) or not all(key in known and isinstance(value, str) for key, value in table.items()):
        raise EnzymeError(f"{path} may set only the strings {', '.join(known)}, at the top or under [catalysts].")
    if table.keys() & {"api_key", "api_key_env"} and "base_url" not in table:
        raise EnzymeError(f"{path} sets a key with no base_url: put the key's own base_url beside it.")
    return _Settings(**table)
