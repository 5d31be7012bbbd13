"""A cross-encoder: a question and some passages go in, and a logit of relevance for each comes out.

Only a reranker that the user named can make a search wait for a download, or fail.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from enzyme.errors import EnzymeError
from enzyme.models import pretrained
from enzyme.models.pretrained import HUB_NAME, TOKENIZER, Pinned

VARIABLE = "ENZYME_RERANKER"
DEFAULT = Pinned(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    ("onnx/model_quint8_avx2.onnx", TOKENIZER),
)
MAX_TOKENS = 256  # of a question and a passage together


class Reranker:
    def __init__(self, folder: Path, name: str) -> None:
        from enzyme.models.transformer import Transformer

        self._name = name
        files = pretrained.essential_files(pretrained.files_in(folder), name)
        self._model = Transformer(name, {file: (folder / file).read_bytes() for file in files}, MAX_TOKENS)
        self.is_multilingual = self._model.is_multilingual

    def logits(self, question: str, passages: Sequence[str]) -> list[float]:
        from enzyme.models.transformer import query_threads

        pairs = [self._model.tokenizer.encode((question, passage)) for passage in passages]
        feeds = [self._model.feed(pair.ids, pair.type_ids) for pair in pairs]
        outputs = list(query_threads().map(self._model.run, feeds))
        if any(output.size != 1 for output in outputs):
            raise EnzymeError(f"{self._name} does not give one score for a pair. Name a cross-encoder in {VARIABLE}.")
        return [output.item() for output in outputs]


def current_reranker() -> Reranker | None:
    """The one that the environment names; else the default, if this machine has fetched it."""
    if name := os.environ.get(VARIABLE):
        return None if name.lower() == "none" else _named(name)
    folder = pretrained.bookmarked(DEFAULT.revision)
    return _default_in(folder) if folder else None


def fetch_default_reranker() -> None:
    """Downloads the default if it is wanted, missing and within reach."""
    if os.environ.get(VARIABLE):
        return
    known = pretrained.bookmarked(DEFAULT.revision)
    if known and DEFAULT.is_in(known):
        return
    if folder := DEFAULT.fetch_if_possible():
        pretrained.bookmark(DEFAULT.revision, folder)
        _default_in.cache_clear()


@lru_cache(maxsize=1)
def _default_in(folder: Path) -> Reranker | None:
    with suppress(OSError, EnzymeError):  # the hub's cache may have been cleared
        return Reranker(folder, DEFAULT.name)
    return None


@lru_cache(maxsize=1)
def _named(name: str) -> Reranker:
    if os.path.isdir(folder := Path(name).expanduser()):
        return Reranker(folder, name)
    if not HUB_NAME.fullmatch(name):
        raise EnzymeError(f"{VARIABLE} is {name}, which is neither a folder, OWNER/MODEL nor `none`. Correct it.")
    cached = pretrained.cached_folder(name, None)
    return Reranker(cached or pretrained.download(name, None, lambda it: pretrained.essential_files(it, name)), name)
