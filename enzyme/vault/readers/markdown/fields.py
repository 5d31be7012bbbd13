"""A line as written goes in; its Dataview fields come out: `key:: value`, `[key:: value]` and `(key:: value)`."""

import re

from enzyme.vault.syntax import without_block_ids

_KEY = r"[*_~]{0,3}(?P<key>[^\s\[\]()*_~`:|.,;!?\"'<>=][^\[\]()*~`:|.,;!?\"<>=]{0,60}?)[*_~]{0,3} ?::[*_]{0,3}"
_BRACKETED = re.compile(r"(?<![\[\]])[\[(] ?" + _KEY)
_WHOLE_LINE = re.compile(r" *(?:(?:-|\d+\.) )?" + _KEY)
_BRACKET = re.compile(r"[\[\]()]")
_CODE_SPAN = re.compile(r"`[^`]*`")
_MAX_VALUE_SCAN_CHARACTERS = 2000


def fields_in(line: str) -> list[tuple[str, str]]:
    """Each key with its value's text."""
    if "::" not in line:
        return []
    line = without_block_ids(line)
    prose = _CODE_SPAN.sub(lambda code: "`" * len(code[0]), line)
    fields = []
    position = 0
    while opening := _BRACKETED.search(prose, position):
        end = _closing_bracket(prose, opening.end())
        if end is None:
            break
        if opening[0][0] == "[" or _is_field(opening["key"], prose[opening.end() : end]):
            fields.append((opening["key"].strip(), line[opening.end() : end].strip()))
        position = end
    whole = _WHOLE_LINE.match(prose)
    if whole and _is_field(whole["key"], prose[whole.end() :]):
        fields.insert(0, (whole["key"].strip(), line[whole.end() :].strip()))
    return fields


def _is_field(key: str, rest: str) -> bool:
    """With no space after the colons, `rating::8` is a field, but `std::vector is a class` is not."""
    if not rest or rest[0] == " ":
        return True
    return " " not in key and (rest[0].isdigit() or rest.startswith("[[") or rest.isalpha())


def _closing_bracket(prose: str, start: int) -> int | None:
    depth = 1
    for bracket in _BRACKET.finditer(prose, start, start + _MAX_VALUE_SCAN_CHARACTERS):
        depth += 1 if bracket[0] in "[(" else -1
        if depth == 0:
            return bracket.start()
    return None
