"""What `Agent.prompt` yields. The last event of a turn is always an `Answer`."""

from dataclasses import dataclass

from digest.core.sources import Source
from enzyme.models.chat.protocol import Finish, Json, Notice, Usage
from enzyme.search.results import DateRange, Familiarity

__all__ = ["Answer", "Event", "Notice", "Prefetched", "Text", "ToolFinished", "ToolStarted"]


@dataclass(frozen=True, slots=True)
class Prefetched:
    """What was found before the model saw the prompt. With no `query`, the vault's overview is the answer."""

    query: str | None
    familiarity: Familiarity | None
    date_range: DateRange | None
    sources: list[Source]


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class ToolStarted:
    name: str
    arguments: Json


@dataclass(frozen=True, slots=True)
class ToolFinished:
    """`result` is what the model reads."""

    name: str
    result: str
    failed: bool


@dataclass(frozen=True, slots=True)
class Answer:
    """`sources` are those that it `cited` or, if it cited none, those that the model was shown for this prompt."""

    text: str
    sources: list[Source]
    cited: bool
    unverified: list[str]
    nothing_found: bool
    finish: Finish
    usage: Usage
    seconds: float
    first_text_seconds: float | None
    prompt: str

    def as_json(self) -> Json:
        fields = ("number", "file_path", "heading", "line_start", "line_end", "page", "url")
        counts = ("model_calls", "prompt_tokens", "cached_tokens", "completion_tokens", "estimated")
        return {
            "prompt": self.prompt,
            "answer": self.text,
            "sources": [{name: getattr(it, name) for name in fields} | {"cited": self.cited} for it in self.sources],
            "unverified": self.unverified,
            "nothing_found": self.nothing_found,
            "finish": self.finish,
            "usage": {name: getattr(self.usage, name) for name in counts},
            "seconds": self.seconds,
            "first_text_seconds": self.first_text_seconds,
        }


Event = Prefetched | Text | Notice | ToolStarted | ToolFinished | Answer
