"""A Markdown text fills a Note: its properties, then its body."""

import re
from datetime import date

from enzyme.vault import syntax
from enzyme.vault.dates import AmbiguousDate, find_date
from enzyme.vault.files import Unindexable
from enzyme.vault.note import Link, Note, Problem, Property, Value
from enzyme.vault.readers import drawings
from enzyme.vault.readers.markdown.blocks import Block, Markdown
from enzyme.vault.readers.markdown.comments import without_comments
from enzyme.vault.readers.markdown.fields import fields_in
from enzyme.vault.readers.markdown.frontmatter import BrokenFrontmatter, Entry, read_properties, split_frontmatter
from enzyme.vault.readers.markdown.values import typed_values
from enzyme.vault.readers.passages import cut_passages

SAVED_CHAT = "a saved chat; remove its digest-chat property to index it"

# Entry names, compared without case, spaces, hyphens or underscores. Earlier ones win.
_CREATED = ("created", "datecreated", "createdat", "creationdate", "createddate", "date")
_MODIFIED = ("modified", "datemodified", "modifiedat", "updated", "updatedat", "lastmodified", "lastupdated")
_NOT_CONTENT = ("cssclass", "cssclasses", "excalidrawplugin")
_MISPLACED_FRONTMATTER = 2000
_TAGS_ENTRY = re.compile(r"""^[ \t]*["']?tags?["']?[ \t]*:(.*(?:\n(?:[ \t-].*)?$)*)""", re.MULTILINE | re.IGNORECASE)


def read_markdown(note: Note, text: str) -> None:
    frontmatter, body, first_line = split_frontmatter(text)
    # Frontmatter with a blank line before it, or no end, is none to Obsidian; but its tags were meant.
    meant = frontmatter or (text[:_MISPLACED_FRONTMATTER] if text.lstrip().startswith("---") else "")
    note.doubtful_tags += _as_tags(syntax.TAG_WORD.findall(" ".join(_TAGS_ENTRY.findall(meant))))
    if frontmatter:
        _add_frontmatter(note, frontmatter)
    if "excalidraw-plugin:" in frontmatter or note.title.lower().endswith(".excalidraw"):
        body = drawings.excalidraw_markdown(body)
    add_markdown(note, Markdown(body, first_line))


def add_markdown(note: Note, markdown: Markdown, only_line: int = 0) -> None:
    passages, links = cut_passages([block for block in markdown.blocks if block.lines]), markdown.links
    tasks, fields = markdown.tasks, _inline_fields(markdown)
    if only_line:
        passages = [passage._replace(line_start=only_line, line_end=only_line) for passage in passages]
        links = [link._replace(line=only_line) for link in links]
        tasks = [task._replace(line=only_line) for task in tasks]
        fields = [field._replace(line=only_line) for field in fields]
    note.tasks += tasks
    note.properties += fields
    note.tags += markdown.tags
    note.commented_tags += markdown.commented_tags
    note.doubtful_tags += markdown.doubtful_tags
    note.links += links
    note.commented_links += sorted(markdown.commented_links)
    if markdown.hides_its_end:
        last_shown = max((passage.line_end for passage in passages), default=1)
        note.problems.append(Problem(last_shown, "a comment after this line is never closed, and hides the rest"))
    note.passages += passages


def _inline_fields(markdown: Markdown) -> list[Property]:
    task_lines = {task.line for task in markdown.tasks}
    properties = []
    for block in markdown.blocks:
        lines = block.written or block.lines
        if block.kind == "code" or lines[0][0] in task_lines:
            continue
        for number, line in lines:
            for key, text in fields_in(line):
                values = typed_values(text)
                properties.append(Property(key, values, len(values) > 1, number))
    return properties


def _typed_property(entry: Entry, name: str) -> Property:
    values = [value for text in entry.values for value in typed_values(text)]
    if name == "title":
        values = [Value("text", value.text) for value in values]
    return Property(entry.key[: syntax.MAX_NAME_CHARACTERS], values, entry.is_list or len(values) > 1, entry.line_start)


def _add_frontmatter(note: Note, frontmatter: str) -> None:
    try:
        properties = read_properties(frontmatter)
    except BrokenFrontmatter as error:
        note.problems.append(Problem(error.line, f"invalid frontmatter, so its properties are ignored: {error}"))
        properties = []
    shown: list[Block] = []
    by_name: dict[str, Entry] = {}
    for entry in properties:
        entry = entry._replace(values=[without_comments(value) for value in entry.values])
        name = re.sub(r"[ _-]", "", entry.key.lower())
        if name in by_name and by_name[name].key == entry.key:
            note.problems.append(Problem(entry.line_start, f"invalid frontmatter: {entry.key} is set twice"))
        by_name[name] = entry
        if name == "digestchat":  # a model's words, which may be wrong or quote a note that is now excluded
            raise Unindexable(SAVED_CHAT)
        if name in ("tags", "tag"):
            note.tags += _listed_tags(entry)
        elif name in ("aliases", "alias"):
            aliases = entry.values[0].split(",") if entry.is_plain else entry.values
            note.aliases += [alias.strip()[: syntax.MAX_NAME_CHARACTERS] for alias in aliases if alias.strip()]
        elif name not in _NOT_CONTENT:
            note.properties.append(_typed_property(entry, name))
            values = ", ".join(filter(None, (_property_text(note, value, entry.line_start) for value in entry.values)))
            if values and name not in _CREATED + _MODIFIED:
                shown.append(Block("item", [(entry.line_start, f"{entry.key}: {values}")]))
    last_lines = {entry.line_start: entry.line_end for entry in properties}
    note.passages += [passage._replace(line_end=last_lines[passage.line_end]) for passage in cut_passages(shown)]
    note.created = _stated_date(note, [by_name[name] for name in _CREATED if name in by_name])
    note.modified = _stated_date(note, [by_name[name] for name in _MODIFIED if name in by_name])
    if "title" in by_name and by_name["title"].values:
        note.title = " ".join(by_name["title"].values[0].split())[: syntax.MAX_NAME_CHARACTERS] or note.title


def _listed_tags(entry: Entry) -> list[str]:
    """Older vaults write `tags: a b, c`. In a real list, `machine learning` is not two tags; it is no tag."""
    items = [item.strip() for value in entry.values for item in value.split(",")]
    words = [word for item in items for word in (item.split() if entry.is_plain or item[:1] == "#" else [item])]
    return _as_tags([word.lstrip("#") for word in words if syntax.TAG_WORD.fullmatch(word.lstrip("#"))])


def _as_tags(words: list[str]) -> list[str]:
    return list(filter(None, map(syntax.as_tag, words)))


def _property_text(note: Note, value: str, line: int) -> str:
    def label(link: re.Match[str]) -> str:
        wikilink, display, text, destination = link.groups()
        target = syntax.wikilink_target(wikilink) if wikilink else syntax.markdown_link_target(destination)
        if target:
            note.links.append(Link(target, line))
        return display or text or (syntax.wikilink_label(wikilink) if wikilink and target else "")

    return " ".join(syntax.without_payloads(syntax.without_urls(syntax.PROPERTY_LINK.sub(label, value))).split())


def _stated_date(note: Note, entries: list[Entry]) -> date | None:
    for entry in entries:
        value = " ".join(entry.values)[: syntax.MAX_NAME_CHARACTERS]
        try:
            if found := find_date(value):
                return found[0]
            reason = f"{value!r} is not a whole date; write it as YYYY-MM-DD"
        except AmbiguousDate as error:
            reason = str(error)
        if value:
            note.problems.append(Problem(entry.line_start, f"{entry.key} is ignored: {reason}"))
    return None
