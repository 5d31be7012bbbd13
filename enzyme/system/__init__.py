"""All that differs between Linux, macOS and Windows: files, child processes, the processor and terminal modes."""

from enzyme.system.files import (
    append_in_place,
    change_stamp,
    create_atomically,
    is_broken_pipe,
    is_link,
    map_snapshot,
    open_to_read,
    remove_dead_drafts,
    rewrite,
    write_atomically,
)
from enzyme.system.keyboard import discard_typed_input, without_echo
from enzyme.system.processes import BackgroundProcess, exit_with_parent
from enzyme.system.processor import performance_cores, usable_cores

__all__ = [
    "BackgroundProcess",
    "append_in_place",
    "change_stamp",
    "create_atomically",
    "discard_typed_input",
    "exit_with_parent",
    "is_broken_pipe",
    "is_link",
    "map_snapshot",
    "open_to_read",
    "performance_cores",
    "remove_dead_drafts",
    "rewrite",
    "usable_cores",
    "without_echo",
    "write_atomically",
]
