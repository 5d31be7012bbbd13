"""Keeping text from being read as a model's control tokens.

Tokenizers, here and on servers, match control tokens anywhere in a prompt. A zero-width space after the first
character breaks the match and leaves the text readable.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

_BREAK = "\u200b"
_LOOKS_LIKE_CONTROL = (
    r"<(?=[|｜]|/?[\w:.▁-]+[|｜]?>|(?:function|parameter)=)"
    r"|\[(?=/?(?:INST|THINK|ARGS|[gs]?MASK|[A-Z]+_[A-Z_]+)\])"
    r"|\](?=~!?b\])|\[(?=e~\[)"
    r"|/(?=think|no_think|system_override)"  # switches that SmolLM3's template and Qwen3 obey
)
_COMMON = re.compile(_LOOKS_LIKE_CONTROL)
_SURROGATES = re.compile("[\ud800-\udfff]")


class Defuser:
    """Breaks the shapes that control tokens usually have, and the given ones whatever their shape."""

    def __init__(self, control_tokens: Iterable[str] = ()) -> None:
        unusual = [token for token in control_tokens if len(token.strip()) > 1 and not _COMMON.search(token)]
        starts = [f"{re.escape(token[0])}(?={re.escape(token[1:])})" for token in unusual]
        self._starts = re.compile("|".join([_LOOKS_LIKE_CONTROL, *starts]))

    def __call__(self, value: Any) -> Any:
        return _map_strings(value, lambda text: self._starts.sub(rf"\g<0>{_BREAK}", encodable(text)))


def restore(value: Any) -> Any:
    """Undo the breaks in text that a model copied, so that they never reach a note."""
    return _map_strings(value, lambda text: re.sub(rf"(?<=[<\[\]/]){_BREAK}", "", encodable(text)))


def encodable(text: str) -> str:
    return _SURROGATES.sub("\ufffd", text)


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {change(key): _map_strings(item, change) for key, item in value.items()}
    return value
