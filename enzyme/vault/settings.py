"""What a vault's own files say about indexing it. They can never name a model or an endpoint."""

import json
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from enzyme.errors import EnzymeError
from enzyme.vault.location import HOME

CONFIG = f"{HOME}/config.toml"
IGNORE_FILE = ".enzymeignore"
VAULT_MARKS = (HOME, IGNORE_FILE, ".obsidian")
MAX_SETTINGS_BYTES = 1 << 20

_LISTS = ("exclude", "include", "exclude_tags", "pin", "skip")
_USER_ONLY = ("model", "base_url", "api_key", "embedder")
_APP, _TEMPLATES, _DAILY = "app.json", "templates.json", "daily-notes.json"
_TEMPLATER = "plugins/templater-obsidian/data.json"


class Settings(NamedTuple):
    exclude: list[str]
    include: list[str]
    exclude_tags: list[str]
    pin: list[str]
    skip: list[str]
    ignore_lines: list[str]
    obsidian_filters: list[str]
    templates: list[str]
    daily_formats: list[str]
    warnings: list[str]

    @property
    def has_exclusions(self) -> bool:
        return any((self.exclude, self.include, self.exclude_tags, self.ignore_lines, self.obsidian_filters))


def load_settings(vault: Path) -> Settings:
    """Settings that cannot be read stop everything: guessing at them could index a private note."""
    config = {key.lower().replace("-", "_"): value for key, value in read_table(vault / CONFIG, tomllib.loads).items()}
    if unknown := [key for key in config if key not in _LISTS + _USER_ONLY]:
        raise EnzymeError(f"{vault / CONFIG}: unknown setting {unknown[0]!r}. The settings are {', '.join(_LISTS)}.")

    def obsidian(file: str, key: str) -> list[str]:
        paths = [folder / file for folder in _obsidian_folders(vault)]
        return [text for path in paths for text in _strings(path, read_table(path, json.loads), key)]

    return Settings(
        **{key: _strings(vault / CONFIG, config, key) for key in _LISTS},
        ignore_lines=read_table(vault / IGNORE_FILE, lambda text: {"lines": text.splitlines()}).get("lines", []),
        obsidian_filters=obsidian(_APP, "userIgnoreFilters"),
        templates=[
            *obsidian(_TEMPLATES, "folder"),
            *obsidian(_TEMPLATER, "templates_folder"),
            *obsidian(_DAILY, "template"),
        ],
        daily_formats=obsidian(_DAILY, "format"),
        warnings=[
            f"{key} is ignored: a vault cannot choose a model or an endpoint. Use a flag or your own config file."
            for key in _USER_ONLY
            if key in config
        ],
    )


def settings_files(vault: Path) -> list[Path]:
    """Every file that `load_settings` would read, whether it exists or not."""
    obsidian = [folder / file for folder in _obsidian_folders(vault) for file in (_APP, _TEMPLATES, _DAILY, _TEMPLATER)]
    inherited = settings_files(outer) if (outer := outer_vault(vault)) else []
    return [vault / CONFIG, vault / IGNORE_FILE, *obsidian, *inherited]


def outer_vault(folder: Path) -> Path | None:
    """The nearest vault that has `folder` among its own. A dot-folder is no part of the vault around it."""
    inner = folder.resolve()
    for parent in inner.parents:
        if inner.name.startswith("."):
            break
        if any(os.path.exists(parent / mark) for mark in VAULT_MARKS):
            return parent
        inner = parent
    return None


def _obsidian_folders(vault: Path) -> list[Path]:
    # Obsidian lets the folder take any dotted name, and keeps app.json in it.
    renamed = [name for name in os.listdir(vault) if name[0] == "." and os.path.exists(vault / name / _APP)]
    return [vault / name for name in sorted({".obsidian", *renamed} - {".trash"})]


def read_table(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise ValueError("it is larger than 1 MB")
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise ValueError("it is not UTF-8 text")
        table = parse(text) if text.strip() else {}
        if not isinstance(table, dict):
            raise ValueError("it holds no settings")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise EnzymeError(f"Cannot read {path}: {error}. It may exclude notes, so mend it (as UTF-8) first.") from None
    return table


def _strings(path: Path, table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key) or []
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise EnzymeError(f'{path}: {key} must be a list of quoted texts, such as ["one", "two"].')
    return [item.strip() for item in items if item.strip()]
