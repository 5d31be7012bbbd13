"""What `Agent.prompt` yields. The last event of a turn is always an `Answer`."""

from dataclasses import asdict, dataclass, field

from digest.core.checking.verdict import Flag, Sentence, with_markers
from digest.core.listing import Listing
from digest.core.sources import Source
from enzyme import DateRange, Familiarity, Want
from enzyme.models.chat.protocol import Finish, Json, Notice, Usage

__all__ = ["Answer", "Event", "Notice", "Prefetched", "Text", "ToolFinished", "ToolStarted"]


@dataclass(frozen=True, slots=True)
class Prefetched:
    """What was found before the model saw the prompt. With no `query`, as for a greeting, nothing was looked up.

    With a `listing`, code has answered: the one `Text` that follows is that listing as Markdown.
    """

    query: str | None
    familiarity: Familiarity | None
    date_range: DateRange | None
    sources: list[Source]
    reading: str = ""  # how the prompt was understood, and how much of its scope the sources hold
    want: Want | None = None
    coverage: float | None = None
    listing: Listing | None = None

    @property
    def weak(self) -> bool:
        """Whether the sources are only the nearest that the notes have."""
        return self.familiarity == "none" and bool(self.sources)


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
    """If `cited`, the `sources` are those that support the text or that it cites. Else they are all that were shown."""

    text: str
    sources: list[Source]
    cited: bool
    unverified: list[str]  # the citations and quotations among the `flags`
    nothing_found: bool
    finish: Finish
    usage: Usage
    seconds: float
    first_text_seconds: float | None
    prompt: str
    sentences: list[Sentence] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    reading: str = ""
    want: Want | None = None
    coverage: float | None = None
    weak: bool = False
    listing: Listing | None = None
    declined: bool = False  # the text itself says that the notes lack the answer

    @property
    def cited_text(self) -> str:
        """The text, with the numbers of its sources after each supported sentence."""
        return with_markers(self.text, self.sentences)

    def as_json(self) -> Json:
        fields = ("number", "file_path", "heading", "line_start", "line_end", "page", "url", "gist")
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
            "reading": self.reading,
            "want": self.want,
            "coverage": self.coverage,
            "weak": self.weak,
            "declined": self.declined,
            "sentences": [{"text": self.text[it.start : it.end], "sources": it.sources} for it in self.sentences],
            "flags": [{"kind": flag.kind, "text": flag.text} for flag in self.flags],
            "listing": self.listing and asdict(self.listing),
        }


Event = Prefetched | Text | Notice | ToolStarted | ToolFinished | Answer
