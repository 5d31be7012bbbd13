"""What both programs need of a terminal and of processes. Importing this loads no command-line library."""

from enzyme.system import BackgroundProcess, discard_typed_input, is_broken_pipe, without_echo
from enzyme.terminal import can_ask, inert

__all__ = ["BackgroundProcess", "can_ask", "discard_typed_input", "inert", "is_broken_pipe", "without_echo"]
