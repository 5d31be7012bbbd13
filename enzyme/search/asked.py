"""A query's text, on its way to being a vector while the rest of the search gets ready."""

from collections.abc import Callable, Mapping

from enzyme.errors import EnzymeError
from enzyme.models.embedder.base import Embedder, Floats
from enzyme.models.embedder.calibration import CosineScale
from enzyme.search.when import may_name_period

MAX_CHARACTERS = 20_000


class Asked:
    def __init__(self, text: str, embedder: Callable[[], Embedder]) -> None:
        if len(text) > MAX_CHARACTERS:
            raise EnzymeError(f"The query has more than {MAX_CHARACTERS:,} characters. Shorten it.")
        self.text = text = text.encode(errors="replace").decode()
        self._embedder = embedder
        # A period alone needs no vector, and so need not wait for the embedder to load.
        self._pending = embedder().begin_query(text) if text.strip() and not may_name_period(text) else None

    def reworded(self, text: str) -> "Asked":
        return Asked(text[:MAX_CHARACTERS], self._embedder)

    def is_dictionary_word(self, word: str) -> bool:
        return self._embedder().knows_word(word)

    def cosine_scale(self) -> CosineScale:
        return self._embedder().cosine_scale

    def fluency(self) -> float:
        return self._embedder().fluency(self.text)

    def vector(self, muted: Mapping[str, float]) -> Floats:
        pending = self._pending or self._embedder().begin_query(self.text)
        return pending(muted)
