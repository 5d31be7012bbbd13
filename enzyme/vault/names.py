"""Which note a name means. Links, commands, tools and citations all resolve names here."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence

from enzyme.vault.files import link_path, note_name
from enzyme.vault.location import fold


def link_name(target: str) -> str:
    return fold(target.rpartition("/")[2])


def spellings(name: str) -> list[str]:
    """What a typed name may stand for: itself, then without a link's brackets, then without its heading and label."""
    bare = name.strip().removeprefix("!").removeprefix("[[").removesuffix("]]").removeprefix("./")
    target = bare.partition("|")[0].partition("#")[0].rstrip("\\").strip().replace("\\", "/")
    return list(dict.fromkeys([name, bare, target]))


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


class LinkResolver:
    """Answers with positions in `paths`."""

    def __init__(self, paths: Sequence[str], aliases: Iterable[Iterable[str]]) -> None:
        self._paths = paths
        self._by_path: dict[str, int] = {}  # by the folded path that a link would give
        self._by_name: dict[str, list[tuple[str, int]]] = defaultdict(list)  # shortest path first
        self._by_ending: dict[str, dict[str, int]] = {}  # by name, made when needed
        self._by_alias: dict[str, int] = {}
        for note in sorted(range(len(paths)), key=lambda note: len(paths[note])):
            path = link_path(fold(paths[note]))
            self._by_path.setdefault(path, note)
            self._by_name[path.rpartition("/")[2]].append((path, note))
        for note, names in enumerate(aliases):
            for alias in names:
                self._by_alias.setdefault(fold(alias), note)

    def by_name(self, target: str, source: str) -> int | None:
        """As Obsidian does: an exact vault path, then the linking note's folder, then the shortest path."""
        target = fold(target)
        name = target.rpartition("/")[2]
        namesakes = self._by_name.get(name)
        if not namesakes:
            return None
        if len(namesakes) == 1 and "/" not in target:
            return namesakes[0][1]
        nearby = posixpath.normpath(posixpath.join(posixpath.dirname(fold(source)), target))
        for path in (target.lstrip("/"), nearby):
            if path in self._by_path:
                return self._by_path[path]
        if name not in self._by_ending:
            self._by_ending[name] = {ending: note for path, note in reversed(namesakes) for ending in _endings(path)}
        return self._by_ending[name].get(target)

    def by_alias(self, target: str) -> int | None:
        return self._by_alias.get(fold(target))

    def shortest_link(self, note: int) -> str:
        """Its name, with its folder if another note has that name too."""
        folder, name = posixpath.dirname(self._paths[note]), note_name(self._paths[note])
        return name if len(self._by_name[fold(name)]) == 1 else posixpath.join(folder, name)

    def find(self, name: str, source: str = "") -> int | None:
        """For a name that a person or a model typed: a path, else a link's target, else an alias."""
        for spelling in spellings(name):
            if spelling in self._paths:
                return self._paths.index(spelling)
            namesakes = [note for _, note in self._by_name.get(fold(note_name(spelling)), [])]
            same_path = next((note for note in namesakes if fold(self._paths[note]) == fold(spelling)), None)
            note = self.resolve(link_path(spelling), source) if same_path is None else same_path
            if note is not None:
                return note
        return None

    def resolve(self, target: str, source: str) -> int | None:
        note = self.by_name(target, source)
        return self.by_alias(target) if note is None else note
