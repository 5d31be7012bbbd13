"""What every chat over one vault shares: the index, its refreshing, and the model. Any thread may use it."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

from digest.core.private_files import new_private_file
from digest.core.request import Scope
from digest.session.debug_log import DebugLog
from digest.session.indexer import Indexer
from digest.session.options import Options
from digest.session.saved_chats import SavedChats
from enzyme import EnzymeError, Index, Vault
from enzyme.console.options import index_place
from enzyme.models.chat import ChatModel, choose_model, open_model

REFRESH_PATIENCE_SECONDS = 3


class Workspace:
    """Opens the index, building it first if there is none. `tell` is given news of indexing.

    A `long_lived` one serves a person over time: it lets a slow refresh run on in the background, and a first build
    writes catalysts. Otherwise each answer waits for a current index. `may_ask` allows a question before a download.
    """

    def __init__(
        self, options: Options, tell: Callable[[str], None], *, long_lived: bool = True, may_ask: bool = False
    ) -> None:
        self.options = options
        self.model_choice = choose_model(options.model, options.base_url, api_key_env=options.api_key_env)
        self._may_ask = may_ask
        self._patience = REFRESH_PATIENCE_SECONDS if long_lived else math.inf
        self._model: ChatModel | None = None
        self._model_lock, self._index_lock = threading.Lock(), threading.Lock()
        self._loader = ThreadPoolExecutor(2)

        place = index_place(options.vault, options.index_file)
        self._indexer = None
        if not options.index_file:
            flags = options.catalyst_flags() if long_lived or options.names_catalyst_model else ["--no-llm"]
            self._indexer = Indexer(place, flags, tell)
        try:
            if self._indexer and not Vault(place).index_file.exists():
                self._indexer.build()
            self._index = Index.open(place)
            self.scope = Scope(tuple(options.folders), tuple(options.tags))
            self.check_scope(self.scope)
        except BaseException:
            self.close()
            raise
        self._embedder_loaded = self._loader.submit(self._index.warm)  # while the vault is checked for changes

        self.owner: Path = self._index.vault or self._index.path
        self.saved_chats = SavedChats(self.owner)
        self.log = DebugLog(new_private_file("logs", self.owner, ".jsonl")) if options.debug else None
        if self.log:
            tell(f"Logging to {self.log.path}")

    @property
    def index(self) -> Index:
        """The newest one that has been published."""
        with self._index_lock:
            self._index = self._index.latest()
            return self._index

    def model(self) -> ChatModel:
        """Opened on first use, because lists and tasks need none. It serves one caller at a time."""
        with self._model_lock:
            if self._model is None:
                window = self.options.max_context
                self._model = open_model(self.model_choice, may_ask=self._may_ask, max_context=window)
            return self._model

    def preload_model(self) -> None:
        """Start opening the model, unless it needs a download. A failure is met again by whoever needs the model."""

        def load() -> None:
            with suppress(EnzymeError):
                self.model()

        if self.model_choice.ready:
            self._loader.submit(load)

    def freshen(self, patience: float | None = None) -> bool:
        """Refresh the index if the vault has changed, waiting up to `patience` seconds. True if it is still to come."""
        if self._indexer is None:
            return False
        patience = self._patience if patience is None else patience
        return self._indexer.freshen(self.index, patience, with_catalysts=self.options.names_catalyst_model)

    @property
    def refresh_failure(self) -> str | None:
        return self._indexer.failure if self._indexer else None

    def check_scope(self, scope: Scope) -> None:
        """A mistyped folder or tag would otherwise look like a vault with nothing to say."""

        def has_notes(part: Scope) -> bool:
            return self.index.list(folders=part.folders, tags=part.tags, limit=1).total > 0

        for part in (Scope((folder,), scope.tags) for folder in scope.folders) if scope.folders else [scope]:
            if part and not has_notes(part):
                self.freshen()  # they may be newer than the index
                if not has_notes(part):
                    raise EnzymeError(f"There are no {part}: check the spelling, and the vault's exclusion rules.")

    def wait_for_embedder(self) -> None:
        self._embedder_loaded.exception()  # a failure is met again by the search

    def finish_indexing(self) -> None:
        if self._indexer:
            self._indexer.wait()

    def close(self) -> None:
        if self._indexer:
            self._indexer.close()
        self._loader.shutdown()
        if self._model:
            self._model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
