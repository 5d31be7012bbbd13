"""Excerpts in; out, the numbered sources that a model is shown, and so may cite."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import xxhash

from enzyme import Excerpt, Index, Result, spelled, with_dates_resolved

LONGEST_SHOWN_PATH_CHARACTERS = 48  # beyond this, folders cost more tokens than they tell
NAMED_REPEATS = 3
SEPARATOR_TOKENS = 2
BYTES_PER_TOKEN = 4
MOST_CHARACTERS_PER_TOKEN = 16

CountTokens = Callable[[str], int]

_ISO_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")


@dataclass(frozen=True, slots=True)
class Source(Excerpt):
    number: int
    date: str
    url: str
    version: str  # the hash of the note on disk when this was shown
    dated: bool = False  # whether the note states its `date`, which is otherwise only the file's time
    gist: bool = False  # `content` is a model's summary of its lines
    draft: bool = False  # a model wrote its note
    also_in: Sequence[str] = field(default=(), compare=False)  # other notes with the same words
    embeds: Sequence[str] = field(default=(), compare=False)  # notes that it quotes

    @property
    def provenance(self) -> str:
        """For the user; empty if the words are their own."""
        return "a model's gist" if self.gist else "a model's draft" if self.draft else ""

    @property
    def title(self) -> str:
        return PurePosixPath(self.file_path).name.removesuffix(".md")

    @property
    def notes(self) -> list[str]:
        """Every note that it tells a model something of."""
        return [self.file_path, *self.embeds, *self.also_in[:NAMED_REPEATS]]

    @property
    def place(self) -> str:
        lines = f"{self.line_start}" if self.line_start == self.line_end else f"{self.line_start}-{self.line_end}"
        return f"{self.file_path}:{lines}" if self.page is None else f"{self.file_path} page {self.page}"

    @property
    def written_on(self) -> datetime.date | None:
        """The date in its heading, as a running log has, or else the date that its note states."""
        for text in [*_ISO_DATE.findall(self.heading)[-1:], self.date if self.dated else ""]:
            with suppress(ValueError):
                return datetime.date.fromisoformat(text)
        return None

    @property
    def label(self) -> str:
        """Where it is from and when it was written. A daily note's name would only repeat its date."""
        day = self.written_on
        name = self.file_path if len(self.file_path) <= LONGEST_SHOWN_PATH_CHARACTERS else self.title
        is_daily = day is not None and self.title == day.isoformat()
        place = " > ".join(filter(None, ("" if is_daily else name, "" if self.heading == self.title else self.heading)))
        if day is not None:
            place = f"{place}, written on {spelled(day)}" if place else f"Written on {spelled(day)}"
        if self.provenance:
            return f"{place} ({'summary' if self.gist else 'draft'}, not the user's words)"
        if not self.also_in:
            return place
        others = [PurePosixPath(path).stem for path in self.also_in[:NAMED_REPEATS]]
        more = f" and {len(self.also_in) - len(others)} more" if len(self.also_in) > len(others) else ""
        return f"{place} (also in {', '.join(others)}{more})"

    @property
    def annotated(self) -> str:
        day = self.written_on
        return with_dates_resolved(self.content, day) if day and self.dated and not self.gist else self.content

    @property
    def for_model(self) -> str:
        return f"[{self.number}] {self.label}\n{self.annotated}"


def version_of(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def version_on_disk(index: Index, file_path: str) -> str:
    if index.files is None or not file_path.endswith(".md"):
        return ""
    try:
        return version_of(index.files.file(file_path).read_bytes())
    except OSError:
        return ""


def estimated_tokens(text: str) -> int:
    """For when no model is open. Bytes allow for scripts that take a token a character."""
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def shortened(text: str, tokens: int, count: CountTokens) -> str:
    """The start of `text` that fits in `tokens`."""
    text = text[: max(tokens, 0) * MOST_CHARACTERS_PER_TOKEN]
    while text and (size := count(text)) > tokens:
        text = text[: min(len(text) * tokens // size, len(text) - 1)]
    return text


def unseen(excerpts: Iterable[Excerpt], visible: Iterable[Source]) -> tuple[list[Excerpt], list[Source]]:
    """The excerpts without any line that the model can still read, and the sources that hold those lines."""
    by_note: dict[tuple[str, int | None], list[Source]] = {}
    for source in visible:
        by_note.setdefault((source.file_path, source.page), []).append(source)
    fresh: list[Excerpt] = []
    repeated: dict[int, Source] = {}
    for excerpt in excerpts:
        holders = {
            line: source
            for source in by_note.get((excerpt.file_path, excerpt.page), [])
            if source.line_start <= excerpt.line_end and excerpt.line_start <= source.line_end
            for line in source.content.split("\n")
            if line.strip()
        }
        lines = excerpt.content.split("\n")
        repeated |= {holders[line].number: holders[line] for line in lines if line in holders}
        if content := "\n".join(line for line in lines if line not in holders).strip("\n"):
            fresh.append(replace(excerpt, content=content))
    return fresh, list(repeated.values())


class Ledger:
    """Every source of one chat, most recently shown last. A number never changes its meaning."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self.by_number = {source.number: source for source in sources}
        self._numbers = {_identity(source): source.number for source in self.by_number.values()}

    def number(self, excerpts: Iterable[Excerpt], index: Index, budget: int, count: CountTokens) -> list[Source]:
        """The excerpts that fit in `budget` tokens, as `add` would take them. The first is cut to fit, if need be."""
        sources: list[Source] = []
        next_number = len(self.by_number) + 1
        versions: dict[str, str] = {}
        for excerpt in excerpts:
            if excerpt.file_path not in versions:
                versions[excerpt.file_path] = version_on_disk(index, excerpt.file_path)
            number = self._numbers.get(_identity(excerpt), next_number)
            source = _source(excerpt, number, index.url(excerpt.file_path), versions[excerpt.file_path])
            size = count(source.for_model) + SEPARATOR_TOKENS
            if size > budget and not sources:
                spare = budget - (size - count(source.content)) - SEPARATOR_TOKENS
                if content := shortened(source.content, spare, count):
                    source, size = replace(source, content=f"{content} …", number=next_number), budget
            if size <= budget:
                budget -= size
                sources.append(source)
                next_number = max(next_number, source.number + 1)
        return sources

    def add(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self.by_number.pop(source.number, None)
            self.by_number[source.number] = source
            self._numbers[_identity(source)] = source.number

    def keep_first(self, count: int) -> None:
        """Forget the later sources, which no model turned out to read."""
        for number in range(count + 1, len(self.by_number) + 1):
            self._numbers.pop(_identity(self.by_number.pop(number)), None)

    def latest(self, name: str) -> Source | None:
        """The last source shown from the note with this path or title."""
        wanted = name.strip().removesuffix(".md").casefold()
        sources = reversed(self.by_number.values())
        return next(
            (it for it in sources if wanted in (it.file_path.removesuffix(".md").casefold(), it.title.casefold())), None
        )


def _identity(excerpt: Excerpt) -> tuple[str, int, int, str]:
    return excerpt.file_path, excerpt.line_start, excerpt.line_end, excerpt.content


def _source(excerpt: Excerpt, number: int, url: str, version: str) -> Source:
    if isinstance(excerpt, Source):
        return replace(excerpt, number=number)
    place = (excerpt.heading, excerpt.line_start, excerpt.line_end, excerpt.page)
    source = Source(excerpt.file_path, excerpt.content, *place, number, "", url, version)
    if not isinstance(excerpt, Result):
        return source
    source = replace(source, date=excerpt.date, dated=excerpt.date_stated, gist=excerpt.gist, draft=excerpt.draft)
    return replace(source, also_in=excerpt.also_in, embeds=excerpt.embeds)
