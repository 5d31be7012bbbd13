"""Finding the files of an embedder or a reranker: a name goes in, and a folder on this machine comes out."""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from enzyme.errors import EnzymeError
from enzyme.system import write_atomically

TOKENIZER = "tokenizer.json"
# Quantised files first: they run about three times as fast.
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
RETRY_AFTER_SECONDS = 24 * 3600


class Pinned(NamedTuple):
    """A model that is downloaded without being named, and so only at a known revision."""

    name: str
    revision: str
    files: tuple[str, ...]

    def is_in(self, folder: Path) -> bool:
        return all((folder / file).is_file() for file in self.files)

    def cached(self) -> Path | None:
        folder = cached_folder(self.name, self.revision)
        return folder if folder and self.is_in(folder) else None

    def download(self) -> Path:
        return download(self.name, self.revision, lambda _: self.files)

    def fetch_if_possible(self) -> Path | None:
        """For a model that we can do without. After a failure, no process tries again for a day."""
        failure = _memo("failed-downloads", self.name)
        with suppress(OSError):
            if time.time() - failure.stat().st_mtime < RETRY_AFTER_SECONDS:
                return None
        try:
            return self.cached() or self.download()
        except EnzymeError:
            _write_memo(failure, b"")
            return None


def essential_files(available: Sequence[str], name: str) -> list[str]:
    """The best graph, its weights if they lie beside it, and the tokenizer."""
    graph = next((graph for graph in GRAPHS if graph in available), None)
    if not graph or TOKENIZER not in available:
        raise EnzymeError(f"{name} is not an ONNX model. It needs {TOKENIZER} and onnx/model.onnx.")
    return [file for file in (graph, f"{graph}_data", TOKENIZER) if file in available]


def files_in(folder: Path) -> list[str]:
    """As the hub would list them. A model's files lie at most one folder down."""
    return [file.relative_to(folder).as_posix() for file in (*folder.glob("*"), *folder.glob("*/*")) if file.is_file()]


def cached_folder(name: str, revision: str | None) -> Path | None:
    """Where a finished download lies. It uses no network."""
    import huggingface_hub as hub

    with suppress(OSError, ValueError):
        return Path(hub.hf_hub_download(name, TOKENIZER, revision=revision, local_files_only=True)).parent
    return None


def download(name: str, revision: str | None, choose: Callable[[list[str]], Sequence[str]]) -> Path:
    """Downloads the files that `choose` picks from the repository's list."""
    import huggingface_hub as hub

    try:
        listing = hub.list_repo_files(name, revision=revision)
        wanted = choose(listing)
        if missing := [file for file in wanted if file not in listing]:
            raise EnzymeError(f"Cannot download {name}: the hub has no {missing[0]}. Name a folder instead.")
        for file in wanted:
            if file != TOKENIZER:
                hub.hf_hub_download(name, file, revision=revision)
        # The tokenizer comes last: its presence marks a finished download.
        return Path(hub.hf_hub_download(name, TOKENIZER, revision=revision)).parent
    except EnzymeError:
        raise
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        cause = str(error).strip().partition("\n")[0]
        raise EnzymeError(
            f"Cannot download {name}: {cause} Check the name and the network, or name a folder."
        ) from None


def bookmarked(key: str) -> Path | None:
    """The folder that `bookmark` noted. It spares a query the slow import of the hub's client."""
    with suppress(OSError):
        return Path(os.fsdecode(_memo("embedders", key).read_bytes()))
    return None


def bookmark(key: str, folder: Path) -> None:
    _write_memo(_memo("embedders", key), os.fsencode(folder))


def _memo(kind: str, key: str) -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("enzyme", appauthor=False) / kind / xxhash.xxh3_64_hexdigest(key.encode())


def _write_memo(memo: Path, content: bytes) -> None:
    with suppress(OSError):  # a read-only home costs only the shortcut
        memo.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(memo, [content])
