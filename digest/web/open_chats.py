"""The page's chats that are in memory. Each is found by its saved id, or until it has one by a key from its tab."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from digest.session.chat import Chat
from digest.web import limits
from digest.web.wire import Refusal

UNSAVED_PREFIX = "new-"


class OpenChats:
    """A least-recently-used cache. `open_chat` is given a saved chat's id, or None for a new one."""

    def __init__(self, open_chat: Callable[[str | None], Chat]) -> None:
        self._open_chat = open_chat
        self._chats: OrderedDict[str, Chat] = OrderedDict()
        self._busy: set[Chat] = set()
        self._lock = threading.RLock()

    def get(self, key: str) -> Chat:
        with self._lock:
            held_as = self._held_as(key)
            if held_as not in self._chats:
                self._chats[held_as] = self._open_chat(None if key.startswith(UNSAVED_PREFIX) else key)
            self._chats.move_to_end(held_as)
            chat = self._chats[held_as]
            idle = [name for name, other in self._chats.items() if other not in self._busy]
            for name in idle[: -limits.OPEN_CHATS]:
                del self._chats[name]
            return chat

    @contextmanager
    def using(self, key: str) -> Iterator[Chat]:
        """The chat, for one turn at a time."""
        with self._lock:
            chat = self.get(key)
            self._refuse_if_busy(chat)
            self._busy.add(chat)
        try:
            yield chat
        finally:
            with self._lock:
                self._busy.remove(chat)

    def forget(self, key: str) -> None:
        with self._lock:
            held_as = self._held_as(key)
            if held_as in self._chats:
                self._refuse_if_busy(self._chats[held_as])
                del self._chats[held_as]

    def _held_as(self, key: str) -> str:
        """Two tabs on one saved chat share it, so that neither saves over the other's turns."""
        return next((name for name, chat in self._chats.items() if chat.id == key), key)

    def _refuse_if_busy(self, chat: Chat) -> None:
        if chat in self._busy:
            raise Refusal(409, "chat_busy", "This chat is still answering, perhaps in another tab. Wait, or stop it.")
