"""The numbered excerpts that a model is shown, and so may cite."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import xxhash

from enzyme.search.results import Excerpt, Result

LONGEST_SHOWN_PATH = 48  # beyond this, folders cost more tokens than they tell


@dataclass(frozen=True, slots=True)
class Source(Excerpt):
    """`version` is the hash of the note on disk when this was shown."""

    number: int
    date: str
    url: str
    version: str

    @property
    def title(self) -> str:
        return PurePosixPath(self.file_path).name.removesuffix(".md")

    @property
    def place(self) -> str:
        lines = f"{self.line_start}" if self.line_start == self.line_end else f"{self.line_start}-{self.line_end}"
        return f"{self.file_path}:{lines}" if self.page is None else f"{self.file_path} page {self.page}"

    @property
    def for_model(self) -> str:
        name = self.file_path if len(self.file_path) <= LONGEST_SHOWN_PATH else self.title
        heading = f" > {self.heading}" if self.heading and self.heading != self.title else ""
        date = f" ({self.date})" if self.date and self.date not in name else ""
        return f"[{self.number}] {name}{heading}{date}\n{self.content}"


def version_of(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def shortened(text: str, tokens: int, count: Callable[[str], int]) -> str:
    """The start of `text` that fits in `tokens`."""
    text = text[: max(tokens, 0) * 16]
    while text and (size := count(text)) > tokens:
        text = text[: min(len(text) * tokens // size, len(text) - 1)]
    return text


def unseen(excerpts: Iterable[Excerpt], visible: list[Source]) -> tuple[list[Excerpt], list[Source]]:
    """The excerpts without any line that the model can still read, and the sources that hold those lines."""
    fresh: list[Excerpt] = []
    repeated: dict[int, Source] = {}
    for excerpt in excerpts:
        overlapping = [
            source
            for source in visible
            if (source.file_path, source.page) == (excerpt.file_path, excerpt.page)
            and source.line_start <= excerpt.line_end
            and excerpt.line_start <= source.line_end
        ]
        kept = []
        for line in excerpt.content.split("\n"):
            holders = (source for source in overlapping if line.strip() and line in source.content.split("\n"))
            if holder := next(holders, None):
                repeated[holder.number] = holder
            else:
                kept.append(line)
        if content := "\n".join(kept).strip():
            fresh.append(replace(excerpt, content=content))
    return fresh, list(repeated.values())


class Ledger:
    """Every source of one chat, most recently shown last. A number never changes its meaning."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self.by_number = {source.number: source for source in sources}

    def show(
        self, excerpts: Iterable[Excerpt], vault: Path | None, budget: int, count: Callable[[str], int]
    ) -> list[Source]:
        """Number the excerpts that fit in `budget` tokens. The first is cut to fit, if need be."""
        shown: list[Source] = []
        for excerpt in excerpts:
            source = self._numbered(excerpt, vault)
            size = count(source.for_model) + 2
            if size > budget and not shown:
                content = shortened(excerpt.content, budget - (size - count(excerpt.content)) - 2, count)
                source = self._numbered(replace(excerpt, content=f"{content} …"), vault)
                size = budget if content else budget + 1
            if size <= budget:
                budget -= size
                self.by_number.pop(source.number, None)
                self.by_number[source.number] = source
                shown.append(source)
        return shown

    def latest(self, name: str) -> Source | None:
        """The last source shown from the note with this path or title."""
        wanted = name.strip().removesuffix(".md").casefold()
        sources = reversed(self.by_number.values())
        return next(
            (it for it in sources if wanted in (it.file_path.removesuffix(".md").casefold(), it.title.casefold())), None
        )

    def _numbered(self, excerpt: Excerpt, vault: Path | None) -> Source:
        def identity(it: Excerpt) -> tuple[str, int, int, str]:
            return it.file_path, it.line_start, it.line_end, it.content

        known = (source.number for source in self.by_number.values() if identity(source) == identity(excerpt))
        where = f"vault={quote(vault.name, safe='', errors='replace')}&" if vault else ""
        return Source(
            excerpt.file_path,
            excerpt.content,
            excerpt.heading,
            excerpt.line_start,
            excerpt.line_end,
            excerpt.page,
            number=next(known, len(self.by_number) + 1),
            date=excerpt.date if isinstance(excerpt, Result) else "",
            url=f"obsidian://open?{where}file={quote(excerpt.file_path, safe='', errors='replace')}",
            version=version_on_disk(vault, excerpt.file_path),
        )


def version_on_disk(vault: Path | None, file_path: str) -> str:
    try:
        return version_of((vault / file_path).read_bytes()) if vault and file_path.endswith(".md") else ""
    except OSError:
        return ""
