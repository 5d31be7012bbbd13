"""Text on its way to a terminal."""

import re
import sys

# Escape sequences start with a control character; the bidirectional overrides can disguise a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """`text` with nothing in it that a terminal would obey. Newlines and tabs stay."""
    return _CONTROLS.sub("", text)


def can_ask() -> bool:
    """Whether a person is there to answer a question."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
