"""Finished blocks go in, in order; they come out knowing their list item's parents or their table's header."""

from enzyme.vault.note import Task
from enzyme.vault.readers.markdown.lines import Block
from enzyme.vault.readers.markdown.tasks import task_in
from enzyme.vault.syntax import MAX_NAME_CHARACTERS, without_block_ids

MAX_LIST_DEPTH = 6  # deeper items are indented no further, and keep only this many parents


class Outline:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.tasks: list[Task] = []
        self._heading = ""
        self._numbers: list[int | None] = []  # for each open list, its next item's number
        self._parents: list[str] = []  # for each open item, its first line
        self._opens_item = False
        self._table_header: str | None = None  # empty until it has been read
        self._series = 0

    def open_list(self, first_number: int | None) -> None:
        if not self._numbers:
            self._series += 1
        self._numbers.append(first_number)

    def open_item(self) -> str:
        """Returns its indent and marker."""
        number = self._numbers[-1]
        if number is not None:
            self._numbers[-1] = number + 1
        self._parents.append("")
        self._opens_item = True
        indent = "  " * min(len(self._numbers) - 1, MAX_LIST_DEPTH)
        return indent + ("- " if number is None else f"{number}. ")

    def open_table(self) -> None:
        if not self._numbers:
            self._series += 1
        self._table_header = ""

    def close(self, name: str) -> None:
        if name == "List":
            self._numbers.pop()
        elif name == "Item":
            self._parents.pop()
        elif name == "TableHead":
            self._table_header = self._table_header or "|"
        elif name == "Table":
            self._table_header = None

    def add(self, block: Block | None) -> None:
        opens_item, self._opens_item = self._opens_item, False
        if not block:
            return
        if self._numbers or self._table_header is not None:
            above = (*self._parents[-MAX_LIST_DEPTH - 1 :], self._table_header)
            context = tuple(line for line in above if line and line != "|")
            block = Block(block.kind, block.lines, block.level, block.written, context, self._series)
        self.blocks.append(block)
        if block.kind == "heading":
            self._heading = " ".join(text for _, text in block.lines)[:MAX_NAME_CHARACTERS]
        elif self._table_header == "":
            self._table_header = _first_line(block)
        elif opens_item and block.kind == "item":
            self._parents[-1] = _first_line(block)
            if task := task_in(block, self._heading):
                self.tasks.append(task)


def _first_line(block: Block) -> str:
    line = without_block_ids(block.as_written[0][1])
    return line if len(line) <= MAX_NAME_CHARACTERS else line[: MAX_NAME_CHARACTERS - 1] + "…"
