"""For an index built under rules of which no copy was kept, as every index of format 1 was.

Its header has only their fingerprint. If today's rules give another, some may have been lost, so no note may enter.
"""

import os
from contextlib import suppress
from pathlib import Path

import xxhash

from enzyme.artifact.container import Container, Damaged
from enzyme.errors import EnzymeError
from enzyme.vault.location import fold
from enzyme.vault.scan import Scan
from enzyme.vault.settings import IGNORE_FILE, VAULT_MARKS, SettingsFiles, read_table

_FORMAT_1_TEMPLATE_FILES = ("/templates.json", "/templater-obsidian/data.json", "/daily-notes.json")  # in its order


def refuse_unknown_loss(scan: Scan, index: Container) -> None:
    policy, built_under = scan.policy, index.header.policy
    if not built_under or policy.files.is_remembered:
        return
    today = _format_1_rules(policy.vault.resolve())[0] if index.version == 1 else policy.fingerprint
    if today == built_under:
        return
    if entering := next(filter(policy.allows_file, sorted(scan.files.keys() - _known_paths(index))), None):
        raise EnzymeError(
            f"The exclusion rules are not those that the index was built with, and {entering} may have been excluded. "
            "Restore any that are lost, or run `enzyme init` to accept them as they are."
        )


def _known_paths(index: Container) -> set[str]:
    from enzyme.artifact.tables import Tables

    tables = Tables(index)
    with suppress(Damaged):
        return {*tables.note_path.texts(), *tables.report.skipped}
    return set()


def _format_1_rules(folder: Path) -> tuple[str, set[str]]:
    """The fingerprint that format 1 would give this folder's rules, and the tags that they exclude."""
    files = SettingsFiles(folder)
    settings = files.of("", folder)
    ignore_file = read_table(folder / IGNORE_FILE, lambda text: {"lines": text.splitlines()}) or {"lines": []}
    templates = tuple(
        f"{fold(template).strip('/').removesuffix('.md')}/"
        for ending in _FORMAT_1_TEMPLATE_FILES
        for path, lists in sorted(files.in_force.items())
        if path.endswith(ending)
        for template in lists.get("templates", [])
    )
    lists = (settings.include, settings.exclude, ignore_file["lines"], settings.obsidian_filters)
    tags, inherited = {fold(tag).strip("#/") for tag in settings.exclude_tags}, None
    if outer := _outer_vault(folder):
        outer_fingerprint, outer_tags = _format_1_rules(outer)
        inherited = (f"{folder.relative_to(outer).as_posix()}/", outer_fingerprint)
        tags |= outer_tags
    described = ascii(((*map(list, lists), templates), sorted(tags), inherited))
    return xxhash.xxh3_128_hexdigest(described.encode()), tags


def _outer_vault(folder: Path) -> Path | None:
    for inner, parent in zip((folder, *folder.parents), folder.parents, strict=False):
        if inner.name.startswith("."):
            return None
        if any(os.path.exists(parent / mark) for mark in VAULT_MARKS):
            return parent
    return None
