"""Finding an embedder's files and telling which embedder they are, without loading it."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import xxhash

from enzyme.errors import EnzymeError
from enzyme.system import write_atomically

DEFAULT_NAME = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
URL_VARIABLE = "ENZYME_EMBEDDER_URL"
MAX_TOKENS = 256

TOKENIZER = "tokenizer.json"
# Quantised files first: they embed about three times as fast.
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
_POOLING, _PROMPTS, _LIMITS = "1_Pooling/config.json", "config_sentence_transformers.json", "sentence_bert_config.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Identity(NamedTuple):
    """All that shapes a vector. It holds no path or address, so it can be shipped."""

    kind: Literal["hub", "folder", "endpoint"]
    name: str
    revision: str = ""
    hash: str = ""
    pooling: str = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    max_tokens: int = MAX_TOKENS

    @property
    def workings(self) -> list[str | int]:
        """The same, less where the embedder came from."""
        return [self.hash, self.pooling, self.query_prefix, self.passage_prefix, self.max_tokens]

    def makes_same_vectors(self, other: "Identity") -> bool:
        return self.workings == other.workings


class Source(NamedTuple):
    """An embedder that can be loaded: from `files`, or else at `url`."""

    identity: Identity
    files: dict[str, bytes]
    url: str = ""


class Request(NamedTuple):
    """What the user asked for, if anything. Only this, never an index, can cause a download or name an address."""

    name: str | None = None
    url: str | None = None
    may_download_default: bool = True


def find_source(request: Request, recorded: Identity | None = None) -> Source:
    """The requested embedder; else the one that an index recorded; else the default."""
    url = request.url or os.environ.get(URL_VARIABLE)
    if request.name and os.path.isdir(folder := Path(request.name).expanduser().resolve()):
        return _from_folder(folder, Identity("folder", folder.name))
    if request.name and url and (request.url or request.name != DEFAULT_NAME):
        return Source(Identity("endpoint", request.name, hash=request.name), {}, url)
    if request.name:
        revision = recorded.revision if recorded and recorded.name == request.name else None
        return _from_hub(request.name, revision, may_download=True)
    if request.url and not (recorded and recorded.kind == "endpoint"):
        raise EnzymeError("--embedder-url needs the model's name too. Add --embedder NAME.")
    if recorded is None:
        return _from_hub(DEFAULT_NAME, None, request.may_download_default)
    if recorded.kind == "endpoint":
        if not url:
            raise EnzymeError(f"This index was embedded by {recorded.name} on an endpoint. Name it in {URL_VARIABLE}.")
        return Source(recorded, {}, url)
    with suppress(OSError, ValueError, EnzymeError):
        source = _from_folder(Path(_bookmark(recorded).read_text(encoding="utf-8")), recorded)
        if source.identity.hash == recorded.hash:
            return source
    if recorded.kind == "folder":
        raise EnzymeError(f"This index was embedded by the model in a folder {recorded.name}. Pass --embedder FOLDER.")
    is_default = recorded.name == DEFAULT_NAME
    return _from_hub(recorded.name, recorded.revision, is_default and request.may_download_default)


def identify(files: dict[str, bytes], origin: Identity) -> Identity:
    digest = xxhash.xxh3_128()
    for name in sorted(files):
        digest.update(files[name])
    try:
        pooling, prompts, limits = (json.loads(files.get(name, b"{}")) for name in (_POOLING, _PROMPTS, _LIMITS))
        prefixes = prompts.get("prompts") or _usual_prefixes(origin.name)
        return origin._replace(
            hash=digest.hexdigest(),
            pooling=_pooling(pooling, origin.name),
            query_prefix=prefixes.get("query", ""),
            passage_prefix=prefixes.get("passage") or prefixes.get("document", ""),
            max_tokens=min(MAX_TOKENS, limits.get("max_seq_length") or MAX_TOKENS),
        )
    except (ValueError, AttributeError, TypeError) as error:
        raise EnzymeError(f"The settings of embedder {origin.name} are broken ({error}). Fetch it again.") from None


def _pooling(config: dict[str, Any], name: str) -> str:
    if not config:  # ONNX conversions often leave the file out
        return "cls" if re.search(r"bge-|granite-|arctic-", name.lower()) else "mean"
    for key, mode in (("cls_token", "cls"), ("lasttoken", "last"), ("mean_tokens", "mean")):
        if config.get(f"pooling_mode_{key}") or config.get("pooling_mode") in (mode, key):
            return mode
    raise ValueError("only mean, CLS and last-token pooling are supported")


def _usual_prefixes(name: str) -> dict[str, str]:
    # The E5 family needs prefixes, and says so only in its model cards.
    return {"query": "query: ", "passage": "passage: "} if re.search(r"\be5-", name.lower()) else {}


def _needed(available: list[str], name: str) -> list[str]:
    graph = next((graph for graph in GRAPHS if graph in available), None)
    if not graph or TOKENIZER not in available:
        raise EnzymeError(f"{name} is not an ONNX sentence model. It needs {TOKENIZER} and onnx/model.onnx.")
    return [file for file in (graph, f"{graph}_data", TOKENIZER, _POOLING, _PROMPTS, _LIMITS) if file in available]


def _from_folder(folder: Path, origin: Identity) -> Source:
    known = [*GRAPHS, *(f"{graph}_data" for graph in GRAPHS), TOKENIZER, _POOLING, _PROMPTS, _LIMITS]
    names = _needed([name for name in known if (folder / name).is_file()], origin.name)
    files = {name: (folder / name).read_bytes() for name in names}
    source = Source(identify(files, origin), files)
    if source.identity != origin:
        _remember(source.identity, folder)
    return source


def _from_hub(name: str, revision: str | None, may_download: bool) -> Source:
    if not _HUB_NAME.fullmatch(name):
        raise EnzymeError(f"Embedder {name} is neither a folder nor OWNER/MODEL. For an endpoint, add --embedder-url.")
    import huggingface_hub as hub

    is_default = name == DEFAULT_NAME
    revision = DEFAULT_REVISION if is_default else revision
    with suppress(OSError, ValueError, EnzymeError):
        folder = Path(hub.hf_hub_download(name, TOKENIZER, revision=revision, local_files_only=True)).parent
        if not is_default or (folder / GRAPHS[0]).exists():
            return _from_hub_folder(folder, name)
    if not may_download:
        raise EnzymeError(f"The embedder {name} is not on this machine. Pass --embedder {name} once to download it.")
    try:
        listing = [GRAPHS[0], TOKENIZER] if is_default else hub.list_repo_files(name, revision=revision)
        # The tokenizer comes last: its presence marks a finished download.
        for file in sorted(_needed(listing, name), key=TOKENIZER.__eq__):
            folder = Path(hub.hf_hub_download(name, file, revision=revision)).parent
    except EnzymeError:
        raise
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        cause = str(error).strip().partition("\n")[0]
        raise EnzymeError(
            f"Cannot download {name}: {cause} Check the name and the network, or name a folder."
        ) from None
    return _from_hub_folder(folder, name)


def _from_hub_folder(snapshot: Path, name: str) -> Source:
    return _from_folder(snapshot, Identity("hub", name, snapshot.name))


def _bookmark(identity: Identity) -> Path:
    """Holds where this machine keeps an embedder, which spares a query the import of the hub's client."""
    from platformdirs import user_cache_path

    return user_cache_path("enzyme", appauthor=False) / "embedders" / xxhash.xxh3_64_hexdigest(identity.hash.encode())


def _remember(identity: Identity, folder: Path) -> None:
    with suppress(OSError):  # a read-only home costs only the shortcut
        _bookmark(identity).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_bookmark(identity), [os.fsencode(folder)])
