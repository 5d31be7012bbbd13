"""A canvas or an Excalidraw drawing goes in; each of its cards is read as Markdown, at its line in the file."""

from enzyme.vault.note import Note
from enzyme.vault.readers.drawings import cards
from enzyme.vault.readers.markdown.blocks import Markdown
from enzyme.vault.readers.markdown.note import add_markdown


def read_canvas(note: Note, text: str) -> None:
    for card, line in cards(text):
        add_markdown(note, Markdown(card), line)
