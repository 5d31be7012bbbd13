"""Which embedder some files are: their hash, and how the model is meant to be used."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import xxhash

from enzyme.errors import EnzymeError

MAX_TOKENS = 256
POOLING, PROMPTS, LIMITS = "1_Pooling/config.json", "config_sentence_transformers.json", "sentence_bert_config.json"
DENSE_FILE = re.compile(r"\d+_Dense/[^/]+")  # where sentence-transformers keeps a linear layer that follows pooling
WITH_DENSE = "+dense:"

# An endpoint has no settings to read, and an ONNX conversion often leaves them out. These are from the model cards.
_PREFIXES_BY_NAME = {
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    r"qwen3-embedding|e5-.*instruct": (
        "Instruct: Given a question, retrieve passages that answer the question\nQuery: ",
        "",
    ),
    r"\be5-": ("query: ", "passage: "),
    r"arctic-embed.*(2|v2\.0)\b": ("query: ", ""),
    r"arctic-embed|mxbai-embed-large|bge-\w+-en": ("Represent this sentence for searching relevant passages: ", ""),
}
_POOLING_BY_NAME = {r"bge-|granite-|arctic-": "cls", r"qwen3-embedding": "last"}


class Identity(NamedTuple):
    """All that shapes a vector. It holds no path or address, so it can be shipped."""

    kind: Literal["hub", "folder", "endpoint"]
    name: str
    revision: str = ""
    hash: str = ""
    pooling: str = "mean"  # "mean", "cls" or "last"; then, if Dense layers follow, WITH_DENSE and their hash
    query_prefix: str = ""
    passage_prefix: str = ""
    max_tokens: int = MAX_TOKENS

    @property
    def workings(self) -> list[str | int]:
        """The same, less where the embedder came from."""
        return [self.hash, self.pooling, self.query_prefix, self.passage_prefix, self.max_tokens]

    @property
    def all_weights(self) -> str:
        """Two models can share their transformer, and so their `hash`, and differ in their Dense layers."""
        return self.hash + self.pooling.partition(WITH_DENSE)[2]

    def makes_same_vectors(self, other: "Identity") -> bool:
        return self.workings == other.workings

    def used_as(self, recorded: "Identity | None") -> "Identity":
        """An index goes on using its model in the way that its vectors were made, whatever is known of it since."""
        if not recorded or recorded.hash != self.hash:
            return self
        has_other_layers = WITH_DENSE in recorded.pooling and recorded.pooling != self.pooling
        return self if has_other_layers else recorded._replace(kind=self.kind, name=self.name, revision=self.revision)


def identify_endpoint(name: str) -> Identity:
    query_prefix, passage_prefix = _usual_prefixes(name)
    return Identity("endpoint", name, hash=name, query_prefix=query_prefix, passage_prefix=passage_prefix)


def identify(files: Mapping[str, bytes], origin: Identity) -> Identity:
    dense = sorted(filter(DENSE_FILE.fullmatch, files))
    try:
        pooling, settings, limits = (json.loads(files.get(name, b"{}")) for name in (POOLING, PROMPTS, LIMITS))
        query_prefix, passage_prefix = _prefixes(settings.get("prompts"), origin.name)
        return origin._replace(
            hash=_hash(files, sorted(files.keys() - dense)),
            pooling=_pooling(pooling, origin.name) + (WITH_DENSE + _hash(files, dense) if dense else ""),
            query_prefix=query_prefix,
            passage_prefix=passage_prefix,
            max_tokens=min(MAX_TOKENS, limits.get("max_seq_length") or MAX_TOKENS),
        )
    except (ValueError, AttributeError, TypeError) as error:
        raise EnzymeError(f"The settings of embedder {origin.name} are broken ({error}). Fetch it again.") from None


def _hash(files: Mapping[str, bytes], names: list[str]) -> str:
    digest = xxhash.xxh3_128()
    for name in names:
        digest.update(files[name])
    return digest.hexdigest()


def _pooling(config: dict[str, Any], name: str) -> str:
    if not config:
        return next((mode for family, mode in _POOLING_BY_NAME.items() if re.search(family, name.lower())), "mean")
    for key, mode in (("cls_token", "cls"), ("lasttoken", "last"), ("mean_tokens", "mean")):
        if config.get(f"pooling_mode_{key}") or config.get("pooling_mode") in (mode, key):
            return mode
    raise ValueError("only mean, CLS and last-token pooling are supported")


def _prefixes(prompts: dict[str, str] | None, name: str) -> tuple[str, str]:
    if not prompts:
        return _usual_prefixes(name)
    return prompts.get("query", ""), prompts.get("passage") or prompts.get("document", "")


def _usual_prefixes(name: str) -> tuple[str, str]:
    return next((pair for family, pair in _PREFIXES_BY_NAME.items() if re.search(family, name.lower())), ("", ""))
