"""Logseq and Notion keep a page's properties in its first lines. Blocks go in; those lines come out as entries."""

import re

from enzyme.vault.readers.markdown.fields import fields_in
from enzyme.vault.readers.markdown.frontmatter import Entry
from enzyme.vault.readers.markdown.lines import Block
from enzyme.vault.readers.markdown.properties import name_of

_LOGSEQ_ITEM = re.compile(r"\[\[([^\[\]]+)\]\]|([^,\s#\[\]][^,#\[\]]*)")
_NOTION_PROPERTY = re.compile(r"([^\s:][^:]{0,60}): (.+)")


def logseq_entries(blocks: list[Block]) -> list[Entry]:
    """`title::`, `alias::` and `tags::`, if the page opens with fields. Its other fields are read as Dataview's."""
    if not blocks or blocks[0].kind == "code":
        return []
    entries = []
    for number, line in blocks[0].as_written:
        fields = fields_in(line)
        if not fields or not line.endswith(fields[0][1]):
            break
        key, text = fields[0]
        if name_of(key) == "title":
            entries.append(Entry(key, text, number, number, False))
            entries.append(Entry("Aliases", text, number, number, False))  # Logseq's links use the title
        elif name_of(key) in ("alias", "aliases"):
            entries.append(Entry(key, [*_items(text)], number, number, False))
        elif name_of(key) in ("tag", "tags"):
            entries.append(Entry(key, [*map(_as_one_word, _items(text))], number, number, False))
    return entries


def notion_entries(blocks: list[Block], has_notion_name: bool) -> list[Entry]:
    """The `Key: value` lines under the title."""
    if len(blocks) < 2 or blocks[0].level != 1 or blocks[1].kind != "prose":
        return []
    entries = []
    for number, line in blocks[1].as_written:
        match = _NOTION_PROPERTY.fullmatch(line)
        if not match:
            return []
        key, text = match.groups()
        is_tags = name_of(key) == "tags"
        entries.append(Entry(key, [*map(_as_one_word, text.split(","))] if is_tags else text, number, number, False))
    return entries if has_notion_name or any(entry.key == "Created time" for entry in entries) else []


def _items(text: str) -> list[str]:
    return [(link or plain).strip() for link, plain in _LOGSEQ_ITEM.findall(text)]


def _as_one_word(tag: str) -> str:
    return "-".join(tag.split())
