"""One folder's settings go in; tests of the paths under that folder come out. policy.py combines them."""

import re
from collections.abc import Callable, Sequence

from enzyme.errors import EnzymeError
from enzyme.vault.gitignore import Pattern, last_match, parse_pattern
from enzyme.vault.location import fold
from enzyme.vault.settings import CONFIG, IGNORE_FILE, Settings

FILTER_TIMEOUT_SECONDS = 1


class Rules:
    """Its methods take folded paths that start with `base`, the folder's own."""

    def __init__(self, base: str, prefix: str, settings: Settings) -> None:
        """`prefix` is the folder's path from the vault, for messages."""
        self.base, self.prefix = base, prefix
        self.include = _patterns(prefix + CONFIG, settings.include)
        self.exclude = _patterns(prefix + CONFIG, settings.exclude)
        self.ignore = _patterns(prefix + IGNORE_FILE, settings.ignore_lines)
        self._filters = [_obsidian_filter(text) for text in settings.obsidian_filters]
        self._templates = tuple(f"{fold(path).strip('/').removesuffix('.md')}/" for path in settings.templates)

    def excludes(self, path: str, is_folder: bool) -> bool:
        """By any source but the ignore file, whose say a deeper one can overrule."""
        path = path[len(self.base) :]
        decisive = last_match(self.exclude, path, is_folder)
        if decisive and not decisive.is_negated:
            return True
        if is_folder:
            return False
        return any(matches(path) for matches in self._filters) or not self._is_included(path)

    def ignores(self, path: str, is_folder: bool) -> bool | None:
        """None if the ignore file says nothing of it."""
        decisive = last_match(self.ignore, path[len(self.base) :], is_folder)
        return None if decisive is None else not decisive.is_negated

    def is_template(self, path: str) -> bool:
        return f"{path[len(self.base) :].removesuffix('.md')}/".startswith(self._templates)

    def idle(self, paths: Sequence[str]) -> list[tuple[str, str]]:
        """The file and text of each pattern that matches none of these files and none of their folders."""
        files = [path[len(self.base) :] for path in paths if path.startswith(self.base)]
        folders = {folder for parent in {path.rpartition("/")[0] for path in files} for folder in lineage(parent)}
        entries = [(folder, True) for folder in folders - {""}] + [(path, False) for path in files]
        return [
            (self.prefix + source, pattern.text)
            for source, patterns in ((CONFIG, self.include + self.exclude), (IGNORE_FILE, self.ignore))
            for pattern in patterns
            if not any(pattern.matches(*entry) for entry in entries)
        ]

    def _is_included(self, path: str) -> bool:
        """The last pattern that matches the file or any of its folders decides, so `!` can always take away."""
        if not self.include:
            return True
        entries = [(folder, True) for folder in lineage(path)[:-1]] + [(path, False)]
        for pattern in reversed(self.include):
            if any(pattern.matches(*entry) for entry in entries):
                return not pattern.is_negated
        return False


def lineage(nested: str) -> list[str]:
    """A nested tag or a path with all its ancestors: `a`, `a/b` and `a/b/c`."""
    parts = nested.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def _patterns(source: str, lines: Sequence[str]) -> list[Pattern]:
    patterns = []
    for line in lines:
        glob = fold(line).lstrip()
        glob = glob if glob.endswith("\\ ") else glob.rstrip()
        # Typed as a Windows or shell path, it would match nothing and exclude nothing.
        glob = re.sub(r"\\(?=\w|$)", "/", glob)
        glob = re.sub(r"^(!?)\./", r"\1/", glob)
        try:
            patterns.append(parse_pattern(glob, line))
        except ValueError as error:
            raise EnzymeError(f"{source}: {line!r} is not a gitignore pattern: {error}. Mend or remove it.") from None
    return patterns


def _obsidian_filter(text: str) -> Callable[[str], bool]:
    """The start of a path, or a /regular expression/."""
    if len(text) < len("/./") or text[0] != "/" or text[-1] != "/":
        start = fold(text).lstrip("/")
        return lambda path: path.startswith(start)
    import regex

    def matches(path: str) -> bool:
        try:
            return bool(regex.search(text[1:-1], path, regex.IGNORECASE, timeout=FILTER_TIMEOUT_SECONDS))
        except (regex.error, TimeoutError) as error:
            message = f"Obsidian's excluded files: cannot apply {text} ({error}). Mend it in Obsidian's settings."
            raise EnzymeError(message) from None

    return matches
