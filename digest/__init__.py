"""Chat with a compiled vault. Start reading at core/loop.py."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from digest.core.agent import Agent
    from digest.core.checking.verdict import Flag, Sentence
    from digest.core.events import Answer, Event, Notice, Prefetched, Text, ToolFinished, ToolStarted
    from digest.core.listing import Listing
    from digest.core.request import Scope
    from digest.core.tools import Tool, ToolError, ToolOutput

__all__ = [
    "Agent",
    "Answer",
    "Event",
    "Flag",
    "Listing",
    "Notice",
    "Prefetched",
    "Scope",
    "Sentence",
    "Text",
    "Tool",
    "ToolError",
    "ToolFinished",
    "ToolOutput",
    "ToolStarted",
]

_HOMES = {"Agent": "agent", "Scope": "request"}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that `digest --help` imports no search code."""
    if name not in __all__:
        raise AttributeError(f"module 'digest' has no attribute {name!r}")
    home = "tools" if name in ("Tool", "ToolError", "ToolOutput") else _HOMES.get(name, "events")
    return getattr(import_module(f"digest.core.{home}"), name)
