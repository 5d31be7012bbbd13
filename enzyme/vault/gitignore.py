"""A line of a .gitignore file goes in; a test of one file or folder comes out. See gitignore(5).

A pattern is tested against a single entry, never against what lies under it. As in git, the caller walks down from the
top and stops at the first folder that is excluded, which is what makes `!` behave.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

MAX_GLOBSTARS = 3  # in one pattern: each `**` multiplies the time to match by the depth of the path

_TOKEN = re.compile(r"\\(?P<escaped>.)|\[(?P<negated>[!^]?)(?P<members>\]?+(?:\[:[a-z]+:\]|\\.|[^\]])*+)\]|.")
_MEMBER = re.compile(r"\[:(?P<name>[a-z]+):\]|\\?(?P<first>.)(?:-\\?(?P<last>.))?")
# Patterns and paths are both in lower case by now.
_NAMED_CLASSES = {
    **dict.fromkeys(("alpha", "lower", "upper"), "a-z"),
    **dict.fromkeys(("blank", "space"), r" \t"),
    "alnum": "a-z0-9",
    "digit": "0-9",
    "xdigit": "0-9a-f",
    "punct": r"!-/:-@\[-`{-~",
    "cntrl": r"\x00-\x1f",
    "graph": "!-~",
    "print": " -~",
}


class Pattern(NamedTuple):
    text: str  # as the user wrote it
    regex: re.Pattern[str]
    is_negated: bool
    folders_only: bool

    def matches(self, path: str, is_folder: bool) -> bool:
        """`path` is relative to the folder of the pattern's file, with no closing slash."""
        return (is_folder or not self.folders_only) and self.regex.fullmatch(path) is not None


def last_match(patterns: Sequence[Pattern], path: str, is_folder: bool) -> Pattern | None:
    """The one that decides."""
    for pattern in reversed(patterns):
        if pattern.matches(path, is_folder):
            return pattern
    return None


def parse_pattern(glob: str, text: str) -> Pattern:
    """`glob` is neither blank nor a comment. Raises ValueError if it is no pattern."""
    is_negated, glob = glob.startswith("!"), glob.removeprefix("!")
    folders_only, glob = glob.endswith("/"), glob.removesuffix("/")
    is_anchored = "/" in glob
    segments = glob.removeprefix("/").split("/")
    if not is_anchored:
        return Pattern(text, re.compile(f"(?s:.*/)?+{_segment_regex(glob)}"), is_negated, folders_only)
    if segments.count("**") > MAX_GLOBSTARS:
        raise ValueError(f"it has more than {MAX_GLOBSTARS} `**`")
    folders = ["(?:[^/]+/)*" if segment == "**" else _segment_regex(segment) + "/" for segment in segments[:-1]]
    name = "(?s:.+)" if segments[-1] == "**" else _segment_regex(segments[-1])
    return Pattern(text, re.compile("".join(folders) + name), is_negated, folders_only)


def _segment_regex(glob: str) -> str:
    runs = [""]  # what stands between the stars
    for token in _TOKEN.finditer(glob):
        if token[0] == "*":
            runs.append("")
        elif token[0] == "?":
            runs[-1] += "[^/]"
        elif token["members"]:
            runs[-1] += _class_regex(token["members"], bool(token["negated"]))
        else:
            runs[-1] += re.escape(token["escaped"] or token[0])
    if len(runs) == 1:
        return runs[0]
    # Each inner run takes its first match for good, so that many stars cannot make the match exponential.
    return runs[0] + "".join(f"(?>[^/]*?{run})" for run in runs[1:-1]) + "[^/]*" + runs[-1]


def _class_regex(members: str, is_negated: bool) -> str:
    ranges = []
    for member in _MEMBER.finditer(members):
        if member["name"] and member["name"] not in _NAMED_CLASSES:
            raise ValueError(f"there is no class {member[0]}")
        if member["name"]:
            ranges.append(_NAMED_CLASSES[member["name"]])
        else:
            last = max(member["first"], member["last"] or "")
            ranges.append(f"{re.escape(member['first'])}-{re.escape(last)}")
    return f"(?!/)[{'^' if is_negated else ''}{''.join(ranges)}]"
