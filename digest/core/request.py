"""What the user brings to a turn: a prompt, and the notes that the chat is kept to."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Scope:
    """The notes that are in one of the `folders` and have all of the `tags`. An empty scope is the whole vault."""

    folders: Sequence[str] = ()
    tags: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.folders or self.tags)

    def __str__(self) -> str:
        folders = " or ".join(f"{folder.rstrip('/')}/" for folder in self.folders)
        tags = " and ".join(f"#{tag.lstrip('#')}" for tag in self.tags)
        parts = [f"in {folders}" if folders else "", f"tagged {tags}" if tags else ""]
        return " ".join(filter(None, ("notes", *parts))) if self else "all notes"


@dataclass(frozen=True, slots=True)
class Request:
    text: str
    scope: Scope
    open_note: str | None = None  # what "this note" means, in place of the note that is open in Obsidian
    attached: str = ""  # text for the model to read, which is not searched for
    translation: str = ""  # a model's, which is searched for in place of `text`

    @property
    def whole(self) -> str:
        return f"{self.attached}\n\n{self.text}" if self.attached else self.text
