"""What one run of the compiler was asked to do, and what it did."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from enzyme.models.embedder.source import Request

DEFAULT_MINUTES = 10  # of a model's work in one run

Progress = Callable[[str, int, int], None]  # the stage, how much of it is done, and how much there is


@dataclass(slots=True)
class Outcome:
    """`warnings` deserve attention even under --quiet; `remarks` do not."""

    index: str
    changed: bool = False
    notes: int = 0
    passages: int = 0
    entities: int = 0
    catalysts: int = 0
    catalysts_due: int = 0
    gists: int = 0
    gists_due: int = 0
    notes_read: int = 0
    notes_removed: int = 0
    embedded: int = 0
    model_calls: int = 0
    skipped: int = 0
    optional_types: dict[str, int] = field(default_factory=dict)  # how many files were read, by suffix; if it changed
    unread_types: dict[str, int] = field(default_factory=dict)  # how many files were not, by suffix
    seconds: float = 0
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    catalyst_error: str | None = None


@dataclass(frozen=True, slots=True)
class Job:
    vault: Path
    embedder_request: Request
    full: bool
    guide: str
    progress: Progress
    outcome: Outcome
    announce: Callable[[str], None] = lambda message: None  # for what the user must know before the run ends


@dataclass(frozen=True, slots=True)
class Limits:
    """On a model's work."""

    minutes: float
    read_all: bool  # an endpoint may be sent the whole vault


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
