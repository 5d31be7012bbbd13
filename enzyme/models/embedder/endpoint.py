"""A model behind an OpenAI-compatible /embeddings endpoint."""

import os
from collections.abc import Iterator, Sequence
from threading import Event

import numpy as np

from enzyme.models.chat.choice import Endpoint, checked_url
from enzyme.models.chat.protocol import ModelError
from enzyme.models.embedder.base import Embedder, Floats, unit
from enzyme.models.embedder.source import Source
from enzyme.models.http import Connection, Retries

KEY_VARIABLE = "ENZYME_EMBEDDER_API_KEY"
_TEXTS_PER_REQUEST = 64


class EndpointEmbedder(Embedder):
    def __init__(self, source: Source) -> None:
        self.identity = source.identity
        self._connection = Connection(Endpoint(checked_url(source.url), api_key=os.environ.get(KEY_VARIABLE)))

    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[Floats]:
        for start in range(0, len(texts), _TEXTS_PER_REQUEST):
            batch = texts[start : start + _TEXTS_PER_REQUEST]
            retries = Retries(Event(), lambda _: None)
            while (vectors := self._request(batch, retries)) is None:
                pass
            yield vectors

    def _request(self, texts: Sequence[str], retries: Retries) -> Floats | None:
        url = f"{self._connection.base_url}/embeddings"
        try:
            reply = self._connection.fetch_json(
                url, {"model": self.identity.name, "input": [it or " " for it in texts]}
            )
        except ModelError as error:
            retries.pause_or_raise(error)
            return None
        try:
            rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], np.float32)
            if vectors.ndim == 2 and len(vectors) == len(texts) and vectors.size and np.isfinite(vectors).all():
                return unit(vectors)
        except (KeyError, TypeError, ValueError, AttributeError):
            pass
        raise ModelError(f"{url} did not return a vector for each text. Check that {self.identity.name} embeds.")
