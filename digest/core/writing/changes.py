"""A note and some text in, the note's new masked text out. Nothing here touches the disk."""

import re
import unicodedata
from collections.abc import Sequence

from digest.core.tools import BadArguments
from digest.core.writing.note import Line, Note
from enzyme import replace_body

_PLAIN_YAML = re.compile(r"[^\W_][\w ./+()'-]*")


def ending_a_line(text: str) -> str:
    return text if text.endswith("\n") else f"{text}\n"


def appended(note: Note, content: str) -> str:
    return note.spliced(len(note.text), len(note.text), ending_a_line(content))


def occurrences(note: Note, old: str) -> list[tuple[int, int]]:
    """Where `old` stands, overlaps included, however the note spells its line breaks and accents."""
    spellings = dict.fromkeys((old, unicodedata.normalize("NFC", old), unicodedata.normalize("NFD", old)))
    patterns = [r"\r?\n".join(map(re.escape, re.split(r"\r?\n", spelling))) for spelling in spellings]
    return [match.span(1) for match in re.finditer(rf"(?=((?!(?<=\r)\n)(?:{'|'.join(patterns)})))", note.text)]


def edited(note: Note, old: str, content: str) -> str:
    """`content` in the one place that has `old`."""
    if not old:
        raise BadArguments("old is required for an edit: give the exact text to change.")
    places = occurrences(note, old)
    if not places:
        raise BadArguments(f"old is not in {note.path}. Read it with source true, and copy the text exactly.")
    if len(places) > 1:
        raise BadArguments(f"old is in {len(places)} places in {note.path}. Give more of the text around it.")
    changed = note.spliced(*places[0], content)
    if not set(note.comments) <= set(note.masks_in(changed)):
        raise BadArguments("old cuts through a comment's placeholder. Leave that whole.")
    return changed


def replaced(note: Note, content: str) -> str:
    """A new body. Properties in `content` update the note's, and remove none."""
    return note.spliced(0, len(note.text), replace_body(note.text, ending_a_line(content)))


def with_property(note: Note, key: str, value: str) -> str:
    """`value` is YAML."""
    written = next((name for name in note.properties if name.casefold() == key.casefold()), key)
    head = replace_body(note.head_text, f"---\n{yaml_text(written)}: {value}\n---\n")
    return note.spliced(0, len(note.head_text), head)


def check_properties(note: Note, masked: str) -> None:
    """Raises if the change would leave frontmatter that cannot be read."""
    head = note.with_text(masked).head_text
    if head != note.head_text:
        replace_body("", head)


def with_tag(note: Note, tag: str) -> str:
    """Added to the `tags` property, in the style that it has."""
    lines = next((lines for key, lines in note.properties.items() if key.casefold() == "tags"), None)
    if lines is None:
        return with_property(note, "tags", f"[{tag}]")
    if len(lines) > 1 and (bullet := re.match(r"\s*- ", lines[-1].text)):
        return note.spliced(lines[-1].end, lines[-1].end, f"{bullet[0]}{tag}\n")
    present = " ".join(line.text.strip() for line in lines).partition(":")[2].strip().strip("[], ")
    return with_property(note, "tags", f"[{present}, {tag}]" if present else f"[{tag}]")


def yaml_text(value: str) -> str:
    return value if _PLAIN_YAML.fullmatch(value) else "'{}'".format(value.replace("'", "''"))


def with_items(note: Note, lines: Sequence[Line], texts: Sequence[str], *, as_tasks: bool) -> str:
    """List items after the last list among `lines`, in its style. A template's empty item is filled first."""
    items = [line for line in lines if line.item and (line.is_task or not as_tasks)]
    if not items:
        return with_paragraph(note, lines, "\n".join(f"- {'[ ] ' if as_tasks else ''}{text}" for text in texts))
    indent = min((line.item["indent"] for line in items if line.item), key=len)
    last, style = next((line, item) for line in reversed(items) if (item := line.item) and item["indent"] == indent)
    is_empty = style.end() == len(last.text)
    box = "[ ] " if style["box"] else ""
    added = ""
    for step, text in enumerate(texts, start=0 if is_empty else 1):
        bullet = style["bullet"]
        if bullet[0].isdigit():
            bullet = f"{int(bullet[:-1]) + step}{bullet[-1]}"
        added += f"{indent}{bullet} {box}{text}\n"
    if is_empty:
        return note.spliced(last.start, last.end, added)
    end = last.end
    for line in lines[lines.index(last) + 1 :]:  # the last item's children stay with it
        if not (line.text.strip() and line.text[len(indent) :].startswith((" ", "\t"))):
            break
        end = line.end
    return note.spliced(end, end, added)


def with_paragraph(note: Note, lines: Sequence[Line], text: str) -> str:
    """After the last of `lines` that is not blank, with a blank line on each side that has text."""
    last = next((line for line in reversed(lines) if line.text.strip()), None)
    if last is None:
        return appended(note, text)
    gap = "" if last.heading else "\n"
    is_followed_closely = note.text[last.end : last.end + 1].strip()
    return note.spliced(last.end, last.end, gap + ending_a_line(text) + ("\n" if is_followed_closely else ""))


def ends_in_list(lines: Sequence[Line]) -> bool:
    unindented = (line for line in reversed(lines) if line.item or line.text[:1].strip())
    last = next(unindented, None)
    return bool(last and last.item)


def with_box(note: Note, tasks: Sequence[Line], box: str) -> str:
    characters = list(note.text)
    for task in tasks:
        if task.item:
            characters[task.start + task.item.start("box")] = box
    return "".join(characters)
