"""A request that spells out its change in; out, the changed note. None means that it takes a model."""

import re

from digest.core.tools import ToolError
from digest.core.writing.changes import with_property, yaml_text
from digest.core.writing.mentions import without
from digest.core.writing.requests import Request, hide_quotes
from digest.core.writing.targets import Target
from digest.core.writing.words import stems, unquoted

LONGEST_VALUE_WORDS = 4
_EVERYWHERE = re.compile(r"(?i)\b(everywhere|throughout|(all|every)( (mentions?|occurrences?|instances?) of)?)\b *")
_PROPERTY = re.compile(
    r"(?i)(?:(?:the|its|an?|my) +)?(?P<said>property +)?(?P<key>[\w-]+(?: [\w-]+)?)(?P<called> +(?:property|field))??"
    r" +(?:to|of|as|=) +(?P<value>.+?)(?: +instead)?"
)


def literal_change(request: Request, target: Target) -> str | None:
    if request.action == "remove":
        return _removal(target)
    return _checkbox_change(target) or _property_change(request, target) or _substitution(request, target)


def _checkbox_change(target: Target) -> str | None:
    """Such as "mark it as finished", where `finished` is a property that is true or false."""
    found = re.fullmatch(r"(?i)as +(?P<no>not +)?(?P<key>[\w-]+)", target.words)
    for name, lines in target.note.properties.items():
        is_checkbox = _shape(lines[0].text.partition(":")[2].strip()) == "checkbox"
        if found and is_checkbox and name.casefold() == found["key"].casefold():
            return with_property(target.note, name, "false" if found["no"] else "true")
    return None


def _property_change(request: Request, target: Target) -> str | None:
    """Such as "set the status to active". A property that the note lacks is added only if the request calls it one."""
    found = _PROPERTY.fullmatch(target.words)
    if not found or len(found["value"].split()) > LONGEST_VALUE_WORDS:
        return None
    key = re.sub(r"(?i) (property|field)$", "", found["key"])
    note, value = target.note, unquoted(found["value"])
    spellings = {re.sub(r"[ _-]", "", name).casefold(): name for name in note.properties}
    present = spellings.get(re.sub(r"[ _-]", "", key).casefold())
    if present is None:
        is_called_one = found["said"] or found["called"] or key != found["key"]
        is_new = request.verb == "set" and stems(key).isdisjoint(stems(note.text))
        return with_property(note, key, yaml_text(value)) if is_called_one or is_new else None
    lines = note.properties[present]
    old = lines[0].text.partition(":")[2].strip()
    if len(lines) > 1 or old.startswith("[") or _shape(old) not in ("words", _shape(value)):
        return None  # a list, or a number or date given in other terms
    return with_property(note, present, yaml_text(value))


def _shape(value: str) -> str:
    shapes = {"number": r"-?\d+(\.\d+)?", "date": r"\d{4}-\d\d-\d\d.*", "checkbox": r"(?i)true|false"}
    return next((name for name, pattern in shapes.items() if re.fullmatch(pattern, value)), "words")


def _substitution(request: Request, target: Target) -> str | None:
    """Such as "change 12 May to 19 May". In "change the phone to 555", "the phone" is not the text to replace."""
    everywhere = _EVERYWHERE.search(hide_quotes(target.words))
    words = without(target.words, *everywhere.span()) if everywhere else target.words
    found = re.fullmatch(r"(?i)(?:.*\bfrom +)?(.+?) +(?:to|with|for|into) +(.+?) *", hide_quotes(words))
    if not found or request.verb not in ("change", "replace", "swap", "switch", "correct", "update", "rename"):
        return None
    given = [words[slice(*found.span(group))] for group in (1, 2)]
    if not all(part in request.rest for part in given):
        return None  # the note's name was cut from among these words, as in "spinach in the Garden table"
    old, new = map(unquoted, given)
    is_literal = old != given[0] or request.verb in ("replace", "swap") or everywhere or _are_alike(old, new)
    if not is_literal or (old == given[0] and re.match(r"(?i)(the|an?|my|its|that|this)\b", old)):
        return None
    note, lines = target.note, target.lines
    pattern = re.compile(rf"(?<![\w%]){re.escape(old)}(?![\w%]|:(?!\d))" if old == given[0] else re.escape(old))
    places = list(pattern.finditer(note.text, lines[0].start, lines[-1].end)) if lines else []
    if not places and old != given[0] and old.casefold() not in note.text.casefold():
        raise ToolError(f'{note.path} does not have "{old}".')
    if len(places) > 1 and not everywhere:
        if found.start(1):
            return None  # the words before "from" may say which
        raise ToolError(f'"{old}" is in {len(places)} places in {note.path}: quote more of it, or say "everywhere".')
    if not places:
        return None
    start, end = places[0].start(), places[-1].end()
    return note.spliced(start, end, pattern.sub(lambda _: new, note.text[start:end]))


def _are_alike(old: str, new: str) -> bool:
    """Two dates, two amounts or two names: word for word, both have digits, or capitals."""

    def outline(text: str) -> list[str]:
        return ["9" if re.search(r"\d", word) else "A" if word[0].isupper() else "a" for word in text.split()]

    return outline(old) == outline(new) and outline(old)[0] != "a"


def _removal(target: Target) -> str | None:
    """A section by its heading, or the one line that says just what the request does."""
    note, asked = target.note, stems(target.words)
    if re.search(r"(?i)\bsection\b", target.words):
        found = [line for line in note.lines if line.heading and stems(line.heading[1]) == asked - {"section"}]
        lines = note.section(found[0]) if len(found) == 1 else []
    else:
        found = [line for line in target.lines if line.is_prose and not line.heading and stems(line.text) == asked]
        lines = found if len(found) == 1 and asked else []
    return note.spliced(lines[0].start, lines[-1].end, "") if lines else None
