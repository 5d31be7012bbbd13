"""A list item as written goes in; a Task comes out, if it has a checkbox or one of Logseq's keywords."""

import re
from datetime import date

from enzyme.vault.note import Task
from enzyme.vault.readers.markdown.fields import fields_in
from enzyme.vault.readers.markdown.lines import Block
from enzyme.vault.readers.markdown.values import whole_date
from enzyme.vault.syntax import without_block_ids

MAX_TASK_CHARACTERS = 2000

_LOGSEQ_MARKS = {
    **dict.fromkeys(("TODO", "LATER", "WAITING", "WAIT"), " "),
    **dict.fromkeys(("DOING", "NOW", "IN-PROGRESS"), "/"),
    **dict.fromkeys(("CANCELED", "CANCELLED"), "-"),
    "DONE": "x",
}
_BULLET = r" *(?:-|\d+\.) "
_TASK = re.compile(rf"{_BULLET}(?:\[(?P<mark>[^\[\]])\]|(?P<keyword>{'|'.join(_LOGSEQ_MARKS)}):?) +(?=\S)")
_MARKER = re.compile(rf"{_BULLET}(?:\[[^\[\]]\] +)?")

# Which of a task's dates each sign gives: the Tasks plugin's emoji, Logseq's keywords, Dataview's keys and
# the Kanban plugin's @{date}.
_DATE_SIGNS = {
    **dict.fromkeys(("📅", "📆", "🗓", "deadline:", "due", "deadline", "due date", "@due", "@"), "due"),
    **dict.fromkeys(("⏳", "⌛", "scheduled:", "scheduled"), "scheduled"),
    **dict.fromkeys(("🛫", "start"), "start"),
    **dict.fromkeys(("✅", "completion", "completed", "done"), "done"),
}
_SIGNED_DATE = re.compile(
    r"([📅📆🗓⏳⌛🛫✅]|DEADLINE:|SCHEDULED:|@due|@(?=\{)|\b[Dd]ue(?=:))"
    r"[\ufe0f:]* *(?:[<({]|\[\[)?(\d{4}-\d\d?-\d\d?)(?!\d)"
)


def task_in(item: Block, heading: str) -> Task | None:
    lines = item.as_written
    line, first = lines[0]
    box = _TASK.match(first)
    if not box:
        return None
    texts = [without_block_ids(text).strip() for text in (first[box.end() :], *(text for _, text in lines[1:]))]
    parents = [_MARKER.sub("", parent, count=1) for parent in item.context]
    mark = box["mark"] or _LOGSEQ_MARKS[box["keyword"]]
    return Task(line, mark, " ".join(texts).strip()[:MAX_TASK_CHARACTERS], parents, heading, **_dates(texts))


def _dates(lines: list[str]) -> dict[str, date]:
    dates: dict[str, date] = {}
    for line in lines:
        fields = [(key, value.strip("[]")) for key, value in fields_in(line)]
        for sign, value in _SIGNED_DATE.findall(line) + fields:
            if (which := _DATE_SIGNS.get(sign.lower())) and (day := whole_date(value)):
                dates.setdefault(which, day)
    return dates
