"""A passage goes in; out comes its text as written, with what it needs above it and a word on what follows."""

from collections.abc import Sequence
from typing import NamedTuple

from enzyme.artifact.tables import Tables
from enzyme.search.embeds import Embeds, shortened
from enzyme.vault.syntax import without_block_ids

NO_TEXT = "(no text)"
TABLE_CONTINUES, LIST_CONTINUES = "[… table continues]", "[… list continues]"
EMBEDDED_BYTES_IN_EXCERPT = 900


class Shown(NamedTuple):
    """One passage, or several neighbours."""

    context: str  # its table's header or its item's parents, and an elision for the rows in between
    text: str
    continues: str  # says that its table or list goes on
    embeds: tuple[str, ...] = ()  # the paths of the notes that `text` quotes

    @classmethod
    def joined(cls, neighbours: Sequence["Shown"]) -> "Shown":
        text = "\n".join([it.text for it in neighbours])
        embeds = tuple(dict.fromkeys(path for it in neighbours for path in it.embeds))
        return cls(neighbours[0].context, text, neighbours[-1].continues, embeds)

    @property
    def content(self) -> str:
        if not self.context and not self.continues:
            return self.text
        return "\n".join(filter(None, (self.context, self.text, self.continues)))

    @property
    def size(self) -> int:
        """In bytes."""
        return len(self.content.encode())

    def cut_to(self, byte_limit: int) -> "Shown":
        """The context goes if it would take most of the room."""
        context = self.context if len(self.context.encode()) < byte_limit // 2 else ""
        return Shown("", shortened(self._replace(context=context).content, byte_limit), "", self.embeds)


def show(
    tables: Tables, passage: int, embeds: Embeds | None = None, embedded_bytes: int = EMBEDDED_BYTES_IN_EXCERPT
) -> Shown:
    markup = tables.passage_markup.offsets
    if passage + 2 < len(markup) and markup.item(passage) == markup.item(passage + 2):  # none here or in the next
        return Shown("", tables.passage_text.text(passage) or NO_TEXT, "")
    context, text = tables.shown(passage)
    note = tables.passage_note.item(passage)
    quoted: list[str] = []
    if ("^" in text or "![" in text) and text != tables.passage_text.text(passage):  # code is the same in both forms
        text = without_block_ids(text)
        if embeds:
            text, quoted = embeds.expanded(text, note, embedded_bytes)
    continues = ""
    if passage + 1 < tables.note_start.item(note + 1) and (following := tables.shown_context(passage + 1)):
        continues = TABLE_CONTINUES if "\n|" in f"\n{following}" else LIST_CONTINUES
    return Shown(context, text or NO_TEXT, continues, tuple(quoted))
