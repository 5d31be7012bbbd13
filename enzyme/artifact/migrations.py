"""How each earlier format differs from today's. A released format opens whole for ever, so nothing leaves this file.

A file is never converted in place: its header is upgraded as it is read, and the sections that it lacks read as
blank. The next refresh in its vault writes the current format, reusing every vector and catalyst.
"""

from collections.abc import Callable
from typing import Any

FORMAT_VERSION = 2

Fields = dict[str, Any]

# Groups of sections that a file has all of or none of. A new column needs only an entry here, and no new version.
OPTIONAL_COLUMNS = {
    "structure": ("note_is_draft", "note_structure", "note_values", "note_tasks"),  # since format 2
    "markup": ("passage_markup", "passage_levels"),  # since format 2
    "gists": ("gist_record", "gist_start", "key_gist", "key_passages", "key_is_theme", "key_vectors", "key_keywords"),
}

_FORMAT_1_NO_RULES = "79ea2b250b7ee5b636ba004f6b4ff8df"


def _from_format_1(fields: Fields) -> Fields:
    """A vault with no rules had a fingerprint of its own; now it has none."""
    return fields | {"policy": ""} if fields["policy"] == _FORMAT_1_NO_RULES else fields


_STEPS: dict[int, Callable[[Fields], Fields]] = {1: _from_format_1}  # each gives the next version's header


def upgraded_header(version: int, fields: Fields) -> Fields:
    for step in range(version, FORMAT_VERSION):
        fields = _STEPS[step](fields)
    return fields
