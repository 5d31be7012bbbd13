"""Which note a name means. Links, commands, tools and citations all resolve names here."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence

from enzyme.vault.files import link_path, note_name
from enzyme.vault.policy import fold


def link_name(target: str) -> str:
    return fold(target.rpartition("/")[2])


def spellings(name: str) -> list[str]:
    """What a typed name may stand for: itself, then without a link's brackets, then without its heading and label."""
    bare = name.strip().removeprefix("!").removeprefix("[[").removesuffix("]]").removeprefix("./")
    target = bare.partition("|")[0].partition("#")[0].rstrip("\\").strip().replace("\\", "/")
    return list(dict.fromkeys([name, bare, target]))


class LinkResolver:
    """Answers with positions in `paths`."""

    def __init__(self, paths: Sequence[str], aliases: Iterable[Iterable[str]]) -> None:
        self._paths = paths
        self._by_path: dict[str, int] = {}
        self._by_name: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._by_alias: dict[str, int] = {}
        for note in sorted(range(len(paths)), key=lambda note: len(paths[note])):
            path = fold(paths[note])
            name = note_name(path)
            path = path[: path.rfind("/") + 1] + name
            self._by_path.setdefault(path, note)
            self._by_name[name].append(("/" + path, note))
        for note, names in enumerate(aliases):
            for alias in names:
                self._by_alias.setdefault(fold(alias), note)

    def by_name(self, target: str, source: str) -> int | None:
        """As Obsidian does: an exact vault path, then the linking note's folder, then the shortest path."""
        target = fold(target)
        namesakes = self._by_name.get(target.rpartition("/")[2])
        if not namesakes:
            return None
        if len(namesakes) == 1 and "/" not in target:
            return namesakes[0][1]
        nearby = posixpath.normpath(posixpath.join(posixpath.dirname(fold(source)), target))
        for path in (target.lstrip("/"), nearby):
            if path in self._by_path:
                return self._by_path[path]
        return next((note for path, note in namesakes if path.endswith("/" + target)), None)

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
