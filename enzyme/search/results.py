"""What a search returns. The field names are the JSON names."""

from dataclasses import dataclass, field
from typing import Literal

Familiarity = Literal["well", "little", "none"]


@dataclass(frozen=True)
class Excerpt:
    """One passage of a note, or several neighbours merged. In a PDF, `page` is set and lines count within it."""

    file_path: str
    content: str
    heading: str
    line_start: int
    line_end: int
    page: int | None


@dataclass(frozen=True)
class Result(Excerpt):
    similarity: float
    date: str
    signals: dict[str, float] = field(default_factory=dict)
    draft: bool = False  # a model wrote the note, and the user has not yet edited or adopted it
    date_stated: bool = False  # the note's name or properties give its date, rather than its file's time
    also_in: list[str] = field(default_factory=list)  # other matching notes with the same words, 50 at most
    embeds: list[str] = field(default_factory=list)  # the notes that `content` quotes through ![[embeds]]
    gist: bool = False  # `content` is a model's summary of these lines, and not the user's words


@dataclass(frozen=True)
class ContributingCatalyst:
    text: str
    entity: str
    contribution_count: int


@dataclass(frozen=True)
class DateRange:
    """Days, both ends included. A `strict` range filtered the notes; any other only favoured them."""

    since: str | None
    until: str | None
    field: Literal["created", "modified"]
    strict: bool


@dataclass(frozen=True)
class Findings:
    query: str
    results: list[Result]
    top_contributing_catalysts: list[ContributingCatalyst]
    entities: list[str]
    familiarity: Familiarity
    date_range: DateRange | None
    truncated: bool
    matched: dict[str, list[str]] = field(default_factory=dict)  # for a word that no note has, what stood in for it


@dataclass(frozen=True)
class NoteText:
    """A note as a model may see it: no comments, markup or payloads."""

    file_path: str
    title: str
    date: str
    passages: list[Excerpt]
    embeds: list[str] = field(default_factory=list)  # the notes that its passages quote
    draft: bool = False


@dataclass(frozen=True)
class CatalystText:
    text: str
    notes: list[str] = field(default_factory=list)  # the paths of those that it was written about


@dataclass(frozen=True)
class PetriEntity:
    name: str
    type: Literal["tag", "link", "folder", "topic"]
    frequency: int
    activity_trend: Literal["rising", "steady", "falling", "dormant"]
    last_seen: str
    days_since_last_seen: int
    activity: list[int]
    terms: list[str]
    catalysts: list[CatalystText]
    summary: str = ""  # a line or two by the model that wrote the catalysts


@dataclass(frozen=True)
class Petri:
    """Each entity's `activity` counts its notes in equal periods from `activity_since` to `last_date`."""

    notes: int
    first_date: str | None
    last_date: str | None
    activity_since: str | None
    entities: list[PetriEntity]


@dataclass(frozen=True)
class RelatedNote(Excerpt):
    similarity: float
    shared_entities: list[str]
    linked: bool
