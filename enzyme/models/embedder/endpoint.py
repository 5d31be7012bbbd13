"""A model behind an OpenAI-compatible /embeddings endpoint: texts go in, and unit vectors come out."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from enzyme.models.embedder.base import Embedder, Floats, unit
from enzyme.models.embedder.source import Source
from enzyme.models.endpoint import Endpoint, ModelError, checked_url
from enzyme.models.http import Connection

KEY_VARIABLE = "ENZYME_EMBEDDER_API_KEY"
TEXTS_PER_REQUEST = 32  # the most that Text Embeddings Inference takes by default


class EndpointEmbedder(Embedder):
    def __init__(self, source: Source) -> None:
        self.identity = source.identity
        endpoint = Endpoint(checked_url(source.url), api_key=os.environ.get(KEY_VARIABLE))
        self._connection = Connection(endpoint, key_cure=f"set {KEY_VARIABLE}")

    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[Floats]:
        for start in range(0, len(texts), TEXTS_PER_REQUEST):
            yield self._request(texts[start : start + TEXTS_PER_REQUEST])

    def _request(self, texts: Sequence[str]) -> Floats:
        url = f"{self._connection.base_url}/embeddings"
        body = {"model": self.identity.name, "input": [text or " " for text in texts]}  # some refuse an empty text
        reply = self._connection.fetch_json_patiently(url, body)
        with suppress(KeyError, TypeError, ValueError, AttributeError):
            rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], np.float32)
            if vectors.ndim == 2 and len(vectors) == len(texts) and vectors.size and np.isfinite(vectors).all():
                return unit(vectors)
        raise ModelError(f"{url} did not return a vector for each text. Check that {self.identity.name} embeds.")
