"""The one exclusion policy, shared by the compiler, search and every tool."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

import xxhash

from enzyme.errors import EnzymeError
from enzyme.vault.location import real_file
from enzyme.vault.settings import CONFIG, IGNORE_FILE, Settings, load_settings, outer_vault

FILTER_TIMEOUT_SECONDS = 1


def fold(name: str) -> str:
    """Names compare without letter case, accent encoding or no-break spaces, as in Obsidian."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", name).lower().replace("\u00a0", " ").replace("\u202f", " ")


def lineage(nested: str) -> list[str]:
    """A nested tag or a path with all its ancestors: `a`, `a/b` and `a/b/c`."""
    parts = nested.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


class Tagged(Protocol):
    @property
    def tags(self) -> list[str]: ...
    @property
    def doubtful_tags(self) -> list[str]: ...


class Rule(NamedTuple):
    source: str
    text: str
    matches: Callable[[str], object]
    excludes: bool


class Policy:
    def __init__(self, vault: Path, settings: Settings) -> None:
        self.vault = vault
        self.settings = settings
        self.excluded_tags = {_bare(tag) for tag in settings.exclude_tags}
        self._include = _gitignore(CONFIG, settings.include)
        self._written = [_gitignore(CONFIG, settings.exclude), _gitignore(IGNORE_FILE, settings.ignore_lines)]
        self._obsidian = [_obsidian_filter(text) for text in settings.obsidian_filters]
        self._templates = tuple(f"{fold(path).strip('/').removesuffix('.md')}/" for path in settings.templates)
        rules = (settings.include, settings.exclude, settings.ignore_lines, settings.obsidian_filters, self._templates)
        self._matched_tags: set[str] = set()
        # A folder of a vault can be compiled alone, and the vault's rules still hold in it.
        self._outer = Policy.load(outer) if (outer := outer_vault(vault)) else None
        self._outer_prefix = f"{vault.resolve().relative_to(outer).as_posix()}/" if outer else ""
        self.excluded_tags |= self._outer.excluded_tags if self._outer else set()
        self.has_rules: bool = settings.has_exclusions or bool(self._outer and self._outer.has_rules)
        inherited = self._outer and (self._outer_prefix, self._outer.fingerprint)
        self.fingerprint: str = xxhash.xxh3_128_hexdigest(
            ascii((rules, sorted(self.excluded_tags), inherited)).encode()
        )

    @classmethod
    def load(cls, vault: Path) -> "Policy":
        return cls(vault, load_settings(vault))

    def allows(self, path: str) -> bool:
        """Whether the rules about paths let this vault-relative file through."""
        path = fold(path)
        if path.startswith((".", "/")) or "/." in path or f"{path.removesuffix('.md')}/".startswith(self._templates):
            return False
        if self._outer and not self._outer.allows(self._outer_prefix + path):
            return False
        if self._include and not _selects(self._include, path):
            return False
        # Each source is judged alone, so a `!` in one cannot undo another's rule.
        return not any(_selects(rules, path) for rules in (*self._written, self._obsidian) if rules)

    def allows_folder(self, path: str) -> bool:
        return self.allows(f"{path.rstrip('/')}/note.md")

    def allows_template(self, path: str) -> bool:
        """A template is never indexed, but may start a new note unless some other rule excludes it."""
        return Policy(self.vault, self.settings._replace(templates=[], include=[])).allows_file(path)

    def allows_tags(self, note: Tagged) -> bool:
        if not self.excluded_tags:
            return True
        matched = self.excluded_tags.intersection(it for tag in note.tags + note.doubtful_tags for it in lineage(tag))
        self._matched_tags |= matched
        return not matched

    def allows_file(self, path: str) -> bool:
        """Both kinds of rule, applied to the file as it is on disk now."""
        if not self.allows(path):
            return False
        if not self.excluded_tags or not os.path.isfile(file := real_file(self.vault, path)):
            return True
        from enzyme.vault.readers.dispatch import read_note

        try:
            note = read_note(file, path)
        except OSError:
            return False
        return self.allows_tags(note)

    def idle_rules(self, paths: Iterable[str]) -> list[tuple[str, str]]:
        """The source and text of rules that match none of these files, or no note judged so far: typing mistakes."""
        folded = [fold(path) for path in paths]
        written = [rule for rules in (self._include, *self._written) for rule in rules]
        tags = [(CONFIG, tag) for tag in self.settings.exclude_tags if _bare(tag) not in self._matched_tags]
        return [(rule.source, rule.text) for rule in written if not any(map(rule.matches, folded))] + tags


def _bare(tag: str) -> str:
    return fold(tag).strip("#/")


def _selects(rules: list[Rule], path: str) -> bool:
    return next((rule.excludes for rule in reversed(rules) if rule.matches(path)), False)


def _gitignore(source: str, lines: list[str]) -> list[Rule]:
    if not lines:
        return []
    from pathspec import GitIgnoreSpec

    rules = []
    for line in lines:
        # A pattern typed as a Windows or shell path would otherwise match nothing and exclude nothing.
        spelled = re.sub(r"^\./", "/", re.sub(r"\\(?=\w|$)", "/", fold(line).lstrip()))
        spelled = (
            "\\" + spelled if source == CONFIG and spelled.startswith("#") else spelled
        )  # TOML has its own comments
        try:
            patterns = GitIgnoreSpec.from_lines([spelled], backend="simple").patterns
        except (ValueError, re.error):
            raise EnzymeError(f"{source}: {line!r} is not a gitignore pattern. Mend or remove it.") from None
        rules += [Rule(source, line, it.match_file, it.include) for it in patterns if it.include is not None]
    return rules


def _obsidian_filter(text: str) -> Rule:
    source = "Obsidian's excluded files"
    if len(text) < 3 or text[0] != "/" or text[-1] != "/":
        prefix = fold(text).lstrip("/")
        return Rule(source, text, lambda path: path.startswith(prefix), True)
    import regex

    def matches(path: str) -> bool:
        try:
            return bool(regex.search(text[1:-1], path, regex.IGNORECASE, timeout=FILTER_TIMEOUT_SECONDS))
        except (regex.error, TimeoutError) as error:
            raise EnzymeError(f"{source}: cannot apply {text} ({error}). Mend it in Obsidian's settings.") from None

    return Rule(source, text, matches, True)
