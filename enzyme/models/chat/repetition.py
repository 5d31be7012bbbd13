"""Text in, and out the place to cut it if its end has fallen into a loop."""

import re

SEARCHED_CHARACTERS = 6000
PROBE_CHARACTERS = 48  # the text's last characters, whose previous occurrence gives the loop's period
LEAST_COPIES = 3
LEAST_LOOP_CHARACTERS = 240
LONG_PERIOD_CHARACTERS = 240  # two copies of this much are enough
LEAST_WORDLESS_LOOP_CHARACTERS = 2000  # rules and empty table rows repeat for good reason

_NUMBERING = re.compile(r"\[\d{1,3}\]|^ *\d{1,3}[.)] ", re.MULTILINE)  # a loop often counts as it goes
_WORD = re.compile(r"[^\W_]{2}")
# A copy can end a few letters early, if the sentence before the loop ends in the same ones.
_CLOSING = re.compile(r"""(?:(?<=\w)\w{1,12}(?=[.!?。]))?(?:[.!?。"”')*]| ?\[\d{1,3}\])*""")


def before_loop(text: str) -> str | None:
    """The text up to the end of the loop's first copy, or None if it is not looping."""
    tail = text[-SEARCHED_CHARACTERS:]
    plain = _NUMBERING.sub("", tail)
    previous = plain.rfind(plain[-PROBE_CHARACTERS:], 0, len(plain) - 1)
    if len(plain) < LEAST_LOOP_CHARACTERS or previous < 0:
        return None
    period = len(plain) - PROBE_CHARACTERS - previous
    start = previous
    while start > 0 and plain[start - 1] == plain[start - 1 + period]:
        start -= 1
    if len(plain) - start < _least_length(plain[-period:]):
        return None

    cut = start + period
    for numbering in _NUMBERING.finditer(tail):  # from a place in `plain` to the same place in `tail`
        if numbering.start() < cut:
            cut += len(numbering[0])
    closing = _CLOSING.match(tail, cut)
    return text[: len(text) - len(tail) + (closing.end() if closing else cut)]


def _least_length(unit: str) -> int:
    """How many characters of this unit, repeated, make a loop."""
    if not _WORD.search(unit):
        return LEAST_WORDLESS_LOOP_CHARACTERS
    copies = 2 if len(unit) >= LONG_PERIOD_CHARACTERS else LEAST_COPIES
    return max(copies * len(unit), LEAST_LOOP_CHARACTERS)
