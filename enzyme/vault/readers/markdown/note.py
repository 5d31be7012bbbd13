"""A Markdown text fills a Note: its frontmatter, then its body."""

import re

from enzyme.vault import syntax
from enzyme.vault.drafts import is_draft
from enzyme.vault.files import note_name
from enzyme.vault.note import Link, Note, Problem, Property
from enzyme.vault.readers import drawings
from enzyme.vault.readers.markdown.blocks import Markdown
from enzyme.vault.readers.markdown.comments import without_comments
from enzyme.vault.readers.markdown.dialects import logseq_entries, notion_entries
from enzyme.vault.readers.markdown.doubt import possible_tags
from enzyme.vault.readers.markdown.fields import fields_in
from enzyme.vault.readers.markdown.frontmatter import BrokenFrontmatter, Entry, read_entries, split_frontmatter
from enzyme.vault.readers.markdown.lines import Block
from enzyme.vault.readers.markdown.properties import DATE_NAMES, add_entries, add_field_dates, name_of
from enzyme.vault.readers.markdown.values import field_values
from enzyme.vault.readers.passages import cut_passages


def read_markdown(note: Note, text: str) -> None:
    frontmatter, body, first_line = split_frontmatter(text)
    name = note_name(note.path)
    has_notion_name = syntax.without_notion_id(name) != name
    if frontmatter:
        note.is_draft = is_draft(text)
        _add_frontmatter(note, frontmatter)
    if "excalidraw-plugin:" in frontmatter or name.lower().endswith(".excalidraw"):
        body = drawings.excalidraw_markdown(body)
    markdown = Markdown(body, first_line)
    page_entries = logseq_entries(markdown.blocks) or notion_entries(markdown.blocks, has_notion_name)
    if page_entries:
        add_entries(note, page_entries)
    add_markdown(note, markdown, read_lines={entry.line_start for entry in page_entries})


def add_markdown(note: Note, markdown: Markdown, only_line: int = 0, read_lines: set[int] | None = None) -> None:
    """`only_line` places all of it on one line of the file. The fields on `read_lines` have been taken already."""
    passages, links, tasks = cut_passages(markdown.blocks), markdown.links, markdown.tasks
    fields = _inline_fields(markdown, read_lines or set())
    if only_line:
        passages = [passage._replace(line_start=only_line, line_end=only_line) for passage in passages]
        links = [link._replace(line=only_line) for link in links]
        tasks = [task._replace(line=only_line) for task in tasks]
        fields = [field._replace(line=only_line) for field in fields]
    elif fields:  # Logseq may keep a page's fields in its first item
        item_lines = {number for block in markdown.blocks[1:] if block.series for number, _ in block.as_written}
        add_field_dates(note, fields, item_lines)
    note.passages += passages
    note.tasks += tasks
    note.properties += fields
    note.tags += markdown.tags
    note.commented_tags += markdown.commented_tags
    note.doubtful_tags += markdown.doubtful_tags
    note.links += links
    note.commented_links += sorted(markdown.commented_links)
    if markdown.comments.is_open:
        last_shown = max((passage.line_end for passage in passages), default=1)
        note.problems.append(Problem(last_shown, "a comment after this line is never closed, and hides the rest"))


def _inline_fields(markdown: Markdown, read_lines: set[int]) -> list[Property]:
    if b"::" not in markdown.source:
        return []
    task_lines = {task.line for task in markdown.tasks}
    properties = []
    for block in markdown.blocks:
        lines = block.as_written
        if block.kind == "code" or lines[0][0] in task_lines:
            continue
        for number, line in lines:
            for key, text in [] if number in read_lines else fields_in(line):
                values = field_values(text)
                properties.append(Property(key, values, len(values) > 1, number))
    return properties


def _add_frontmatter(note: Note, frontmatter: str) -> None:
    note.doubtful_tags += possible_tags(frontmatter)
    try:
        entries = read_entries(frontmatter)  # as Obsidian judges it
        if (uncommented := without_comments(frontmatter, keeps_lines=True)) != frontmatter:
            entries = read_entries(uncommented) if uncommented.strip() else []
    except BrokenFrontmatter as error:
        note.problems.append(Problem(error.line, f"invalid frontmatter, so its properties are ignored: {error}"))
        return
    entries = add_entries(note, entries)
    blocks = [block for entry in entries if (block := _entry_block(note, entry))]
    last_lines = {entry.line_start: entry.line_end for entry in entries}
    note.passages += [passage._replace(line_end=last_lines[passage.line_end]) for passage in cut_passages(blocks)]


def _entry_block(note: Note, entry: Entry) -> Block | None:
    """An entry as a line of text. Also adds its links to the note."""

    def label(link: re.Match[str]) -> str:
        wikilink, display, text, destination = link.groups()
        target = syntax.wikilink_target(wikilink) if wikilink else syntax.markdown_link_target(destination)
        if target:
            note.links.append(Link(target, entry.line_start))
        return display or text or (syntax.wikilink_label(wikilink) if wikilink and target else "")

    def as_lines(values: list[str]) -> list[tuple[int, str]]:
        tidy = [" ".join(syntax.without_payloads(value).split()) for value in values]
        return [(entry.line_start, f"{entry.key}: {', '.join(filter(None, tidy))}")] if any(tidy) else []

    values = entry.values
    cleaned = [syntax.without_urls(syntax.PROPERTY_LINK.sub(label, value)) for value in values]
    lines = as_lines(cleaned)
    written = [] if cleaned == values else as_lines(values)
    if name_of(entry.key) in DATE_NAMES or not (lines or written):
        return None
    return Block("item", lines, written=written)
