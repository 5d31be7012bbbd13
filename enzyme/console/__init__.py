"""What both programs need of a terminal and of the system. Importing this loads no command-line library."""

from enzyme.system import (
    BackgroundProcess,
    append_in_place,
    change_stamp,
    create_atomically,
    discard_typed_input,
    is_link,
    remove_dead_drafts,
    rewrite,
    without_echo,
    write_atomically,
)
from enzyme.terminal import can_ask, inert

__all__ = [
    "BackgroundProcess",
    "append_in_place",
    "can_ask",
    "change_stamp",
    "create_atomically",
    "discard_typed_input",
    "inert",
    "is_link",
    "remove_dead_drafts",
    "rewrite",
    "without_echo",
    "write_atomically",
]
