"""What a vault's own files say about indexing it. They can never name a model or an endpoint.

Settings that cannot be read stop everything, and a file of rules that vanishes or empties keeps its last rules:
guessing at either could index a private note.
"""

import json
import os
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from enzyme.errors import EnzymeError
from enzyme.vault.files import OPTIONAL_TYPES, read_start
from enzyme.vault.location import HOME, file_stamp, index_path
from enzyme.vault.memory import LAST_RULES, recall, remember
from enzyme.vault.periodic import date_formats

CONFIG = f"{HOME}/config.toml"
GUIDE = f"{HOME}/guide.md"
IGNORE_FILE = ".enzymeignore"
VAULT_MARKS = (HOME, IGNORE_FILE, ".obsidian")
MAX_SETTINGS_BYTES = 1 << 20
MAX_GUIDE_CHARACTERS = 2000

Lists = dict[str, list[str]]  # what one file says, by the field of Settings that it fills
Reader = Callable[[Path], Lists | None]  # None for a file that is missing or blank

_CONFIG_KEYS = ("exclude", "include", "exclude_tags", "file_types", "pin", "skip")
_USER_ONLY = ("model", "base_url", "api_key", "embedder")
_EXCLUDING = ("exclude", "include", "exclude_tags", "ignore_lines", "obsidian_filters", "templates")
# In Obsidian's settings folder: each file's keys, and the fields that they fill.
_OBSIDIAN_FILES = {
    "app.json": {"userIgnoreFilters": "obsidian_filters"},
    "templates.json": {"folder": "templates"},
    "daily-notes.json": {"template": "templates", "format": "daily_formats"},
    "plugins/templater-obsidian/data.json": {"templates_folder": "templates"},
}
SETTINGS_ENDINGS = tuple(f"/{name}" for name in (CONFIG, GUIDE, IGNORE_FILE, *_OBSIDIAN_FILES))


class Settings(NamedTuple):
    """Those of one folder."""

    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude_tags: Sequence[str] = ()
    file_types: Sequence[str] | None = None
    pin: Sequence[str] = ()
    skip: Sequence[str] = ()
    ignore_lines: Sequence[str] = ()
    obsidian_filters: Sequence[str] = ()
    templates: Sequence[str] = ()
    daily_formats: Sequence[str] = ()
    warnings: Sequence[str] = ()


class SettingsFiles:
    """Reads the files of a vault, of folders in it and of folders around it. Paths are relative to the vault."""

    def __init__(self, vault: Path, *, accept_loss: bool = False) -> None:
        self._root, self._accepts_loss = vault.resolve(), accept_loss
        self._stamps = {os.fspath(file): file_stamp(file) for file in (self._root, self._root / HOME / LAST_RULES)}
        memory = recall(vault, LAST_RULES)
        self.is_remembered = bool(memory)
        self._last = {path: lists for path, lists in _items(memory.get("files")) if _is_lists(lists)}
        self.in_force: dict[str, Lists] = {}
        self.lost: list[str] = []  # the files whose last rules stand in for them

        # A new vault reads every type. One that has been compiled reads no more than it did, unless the user says so.
        is_compiled = index_path(vault).exists()
        last_types = memory.get("file_types") if is_compiled or not accept_loss else None
        if isinstance(last_types, list):
            self.default_types = [name for name in OPTIONAL_TYPES if name in last_types]
        else:
            self.default_types = [] if is_compiled else list(OPTIONAL_TYPES)

    @property
    def remembered_folders(self) -> set[str]:
        """Where the last build found settings: each is empty, or ends with a slash."""
        return {_split_at_mark(path)[0] for path in self._last}

    def has_rules(self) -> bool:
        """Templates do not count: they are not private."""
        private = [field for field in _EXCLUDING if field != "templates"]
        return any(lists.get(field) for lists in self._known().values() for field in private)

    def have_changed(self) -> bool:
        return any(file_stamp(path) != stamp for path, stamp in list(self._stamps.items()))

    def of(self, prefix: str, folder: Path) -> Settings:
        """The settings in `folder`, whose path from the vault is `prefix`."""
        readers: dict[str, Reader] = {CONFIG: _read_config, IGNORE_FILE: _read_ignore_file}
        for home in self._obsidian_folders(prefix, folder):
            readers |= {f"{home}/{file}": _obsidian_reader(keys) for file, keys in _OBSIDIAN_FILES.items()}
        merged: Lists = {}
        for name, read in readers.items():
            for field, values in self._lists(prefix + name, folder / name, read).items():
                merged[field] = merged.get(field, []) + values
        if not prefix:
            merged["daily_formats"] = merged.get("daily_formats", []) + date_formats(folder)
        return Settings(**merged)

    def remember(self, file_types: Sequence[str]) -> None:
        files = self._known()
        is_restrictive = any(map(_excludes, files.values())) or len(file_types) < len(OPTIONAL_TYPES)
        remember(self._root, LAST_RULES, {"files": files, "file_types": list(file_types)}, also_outside=is_restrictive)

    def _known(self) -> dict[str, Lists]:
        """The rules of a folder that is away for now are kept for its return."""
        return ({} if self._accepts_loss else self._last) | self.in_force

    def _lists(self, path: str, file: Path, read: Reader) -> Lists:
        self._stamps[os.fspath(file)] = file_stamp(file)
        lists, last = read(file), self._last.get(path)
        is_stand_in = lists is None and _is_stand_in(file)
        if is_stand_in and last is None:
            raise EnzymeError(
                f"Cannot read {file}: it is a link to nothing, or not downloaded. It may exclude notes, "
                "so restore or delete it first."
            )
        if lists is None and last and _excludes(last) and not self._accepts_loss:
            self.lost.append(path)
            lists = last
        elif is_stand_in:
            lists = {}  # it had no rules, or their loss is accepted
        if lists is not None:
            self.in_force[path] = lists
        return lists or {}

    def _obsidian_folders(self, prefix: str, folder: Path) -> list[str]:
        """Obsidian lets the folder take any dotted name, and keeps app.json in it."""
        names = os.listdir(folder) if os.access(folder, os.R_OK) else []
        renamed = [name for name in names if name[0] == "." and os.path.exists(folder / name / "app.json")]
        remembered = [mark for where, mark in map(_split_at_mark, self._last) if where == prefix]
        return sorted({".obsidian", *renamed, *remembered} - {".trash", HOME, IGNORE_FILE, ""})


def read_guide(vault: Path, given: Path | None = None) -> str:
    """The guide that is given, or else the one that the vault keeps."""
    file = given or vault / GUIDE
    if not given and (file.is_symlink() or not file.is_file()):  # a link could send any file to the model
        return ""
    text = read_start(file, MAX_GUIDE_CHARACTERS + 1)
    if len(text) > MAX_GUIDE_CHARACTERS:
        raise EnzymeError(f"{file} is longer than {MAX_GUIDE_CHARACTERS:,} characters. Shorten the guide.")
    return text.strip()


def read_table(path: Path, parse: Callable[[str], Any]) -> dict[str, Any] | None:
    """None if the file is missing or blank."""
    try:
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise ValueError("it is larger than 1 MB")
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise ValueError("it is not UTF-8 text")
        if not text.strip():
            return None
        table = parse(text)
        if not isinstance(table, dict):
            raise ValueError("it holds no settings")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError) as error:
        raise EnzymeError(f"Cannot read {path}: {error}. It may exclude notes, so mend it (as UTF-8) first.") from None
    return table


def _read_config(file: Path) -> Lists | None:
    table = read_table(file, tomllib.loads)
    if table is None:
        return None
    config = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if unknown := [key for key in config if key not in _CONFIG_KEYS + _USER_ONLY]:
        raise EnzymeError(f"{file}: unknown setting {unknown[0]!r}. The settings are {', '.join(_CONFIG_KEYS)}.")
    lists = {key: _strings(file, config, key) for key in _CONFIG_KEYS if key in config}
    if "file_types" in lists:
        lists["file_types"] = [name.lower().lstrip("*.") for name in lists["file_types"]]
        if unknown := [name for name in lists["file_types"] if name not in OPTIONAL_TYPES]:
            raise EnzymeError(f"{file}: file_types has {unknown[0]!r}. Choose from {', '.join(OPTIONAL_TYPES)}.")
    ignored = "is ignored: a vault cannot choose a model or an endpoint. Use a flag or your own config file."
    return lists | {"warnings": [f"{key} {ignored}" for key in _USER_ONLY if key in config]}


def _read_ignore_file(file: Path) -> Lists | None:
    table = read_table(file, lambda text: {"lines": text.split("\n")})
    return table and {"ignore_lines": [line for line in table["lines"] if line.strip() and line[0] != "#"]}


def _obsidian_reader(fields: dict[str, str]) -> Reader:
    def read(file: Path) -> Lists | None:
        table = read_table(file, json.loads) or {}
        # Obsidian starts the file afresh when it finds it gone, but keeps a key when its last rule is removed.
        if fields.keys().isdisjoint(table):
            return None
        return {field: _strings(file, table, key) for key, field in fields.items()}

    return read


def _strings(path: Path, table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key) or []
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise EnzymeError(f'{path}: {key} must be a list of quoted texts, such as ["one", "two"].')
    return [item.strip() for item in items if item.strip()]


def _is_stand_in(file: Path) -> bool:
    """A link to nothing, or iCloud's placeholder for a file that it has not downloaded."""
    is_dangling = any(os.path.islink(it) and not os.path.exists(it) for it in (file, file.parent))
    return is_dangling or os.path.exists(file.with_name(f".{file.name}.icloud"))


def _excludes(lists: Lists) -> bool:
    return any(lists.get(field) for field in _EXCLUDING)


def _split_at_mark(path: str) -> tuple[str, str]:
    """`A/.obsidian/app.json` gives `A/` and `.obsidian`."""
    parts = path.split("/")
    at = next((at for at, part in enumerate(parts) if part.startswith(".") and part != ".."), len(parts) - 1)
    return "".join(f"{part}/" for part in parts[:at]), parts[at]


def _items(table: object) -> list[tuple[str, Any]]:
    return list(table.items()) if isinstance(table, dict) else []


def _is_lists(table: object) -> bool:
    return isinstance(table, dict) and all(
        field in Settings._fields and isinstance(values, list) and all(isinstance(it, str) for it in values)
        for field, values in table.items()
    )
