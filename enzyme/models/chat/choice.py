"""Which model to use, where it runs and which key it gets. Nothing in a vault or an index has a say."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import platformdirs

from enzyme.errors import EnzymeError

DEFAULT_MODEL = "hf:unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"

Role = Literal["chat", "catalysts"]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """With no `model`, the server's only model is used."""

    base_url: str
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)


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
    model: str | None = None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)


def config_path() -> Path:
    return platformdirs.user_config_path("enzyme", appauthor=False) / "config.toml"


def choose_model(model: str | None = None, base_url: str | None = None, *, role: Role = "chat") -> ModelChoice:
    """Flags come first, then the environment, then the user's config file."""
    prefixes = ["ENZYME", "OPENAI"] if role == "catalysts" else ["OPENAI"]
    layers = [_Settings(model, base_url), *map(_from_environment, prefixes), *_from_config(role)]
    nowhere = (len(layers), "")
    model_rank, model = next(((rank, layer.model) for rank, layer in enumerate(layers) if layer.model), nowhere)
    url_rank, url = next(((rank, layer.base_url) for rank, layer in enumerate(layers) if layer.base_url), nowhere)

    is_file = model.lower().endswith(".gguf")
    if url and not (is_file and model_rank < url_rank):
        name = None if is_file and model_rank > url_rank else model or None
        return ModelChoice(Endpoint(checked_url(url), name, _key_for(url, url_rank, layers)), named=True)
    if model and not is_file:
        raise EnzymeError(
            f"The model {model!r} is not a .gguf file and has no endpoint: give a path or hf:OWNER/REPO/FILE.gguf, "
            "or set --base-url or OPENAI_BASE_URL (https://api.openai.com/v1 for OpenAI)."
        )
    return ModelChoice(_gguf_file(model or DEFAULT_MODEL), named=bool(model))


def _key_for(url: str, url_rank: int, layers: list[_Settings]) -> str | None:
    """A key set beside a URL goes only there. One set alone goes to a URL from a flag or a more general layer."""
    for rank, layer in enumerate(layers):
        belongs = layer.base_url.rstrip("/") == url.rstrip("/") if layer.base_url else url_rank == 0 or rank < url_rank
        if layer.api_key and belongs:
            key = layer.api_key.strip()
            if not re.fullmatch(r"[!-~]+", key):
                raise EnzymeError("The API key holds a space or a character that a key cannot: copy it again.")
            return key
    return None


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\x00-\x20\x7f]", url):
        raise EnzymeError("The base URL is not an http or https URL: write it like http://localhost:1234/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise EnzymeError("The base URL holds a user name or a query: remove it, and put any key in OPENAI_API_KEY.")
    return url.rstrip("/")


def _gguf_file(model: str) -> GgufFile:
    if not model.startswith("hf:"):
        return GgufFile(Path(os.path.expanduser(model)).absolute())
    parts = model.removeprefix("hf:").split("/")
    if len(parts) < 3 or not all(re.fullmatch(r"\w[\w.+-]*", part) for part in parts):
        raise EnzymeError(f"{model!r} does not name a file on Hugging Face: write hf:OWNER/REPO/FILE.gguf.")
    path = platformdirs.user_data_path("enzyme", appauthor=False).joinpath("models", *parts)
    return GgufFile(path, "/".join(parts[:2]), "/".join(parts[2:]))


def _from_environment(prefix: str) -> _Settings:
    return _Settings(*(os.environ.get(f"{prefix}_{name}") for name in ("MODEL", "BASE_URL", "API_KEY")))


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
    known = ("model", "base_url", "api_key")
    if not isinstance(table, dict) or not all(key in known and isinstance(value, str) for key, value in table.items()):
        raise EnzymeError(f"{path} may set only the strings {', '.join(known)}, at the top or under [catalysts].")
    if "api_key" in table and "base_url" not in table:
        raise EnzymeError(f"{path} sets an api_key with no base_url: put the key's own base_url beside it.")
    return _Settings(**table)
