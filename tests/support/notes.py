"""Notes read from text, and generated Markdown to read."""

from hypothesis import strategies as st

from enzyme.vault.files import note_name
from enzyme.vault.note import Note
from enzyme.vault.readers.markdown.note import read_markdown

PIECES = [
    *("\n", "\n\n", " ", "\t", "    ", "---\n", "# ", "- ", "1. ", "> ", "|", "| a | b |\n|---|---|\n", "```\n"),
    *("`", "$", "$$", "%%", "<!--", "-->", "<%", "%>", "<div>", "[[", "]]", "![[", "[", "]", "(", ")", "#", "\\", "*"),
    *("tags: ", ": ", "&a ", "*a", "word", "long words " * 50, "明天。", "é", "🌱", "^id", "[^1]", "&#10;"),
    *("http://a.b/c", "](http://a.b/d)", "- [ ] ", "- TODO ", "key:: ", "[due:: ", "2026-03-09", "📅 ", "\u00a0"),
]
documents = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def read_text(text, path="Note.md"):
    note = Note(path, note_name(path))
    read_markdown(note, text)
    return note
