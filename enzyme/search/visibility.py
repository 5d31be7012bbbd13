"""Which notes a reader may see right now: the vault's rules apply at once, not at the next refresh."""

import os
from pathlib import Path

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.vault.files import Unindexable, content_hash, read_content
from enzyme.vault.policy import Policy
from enzyme.vault.settings import settings_files


class Visibility:
    """One state of the rules. A shipped index has no vault, and all of it is visible."""

    def __init__(self, tables: Tables, vault: Path | None) -> None:
        self._tables = tables
        # The folder itself changes when a settings folder appears.
        self._watched = [os.fspath(path) for path in (vault, *settings_files(vault))] if vault else []
        self._stamps = self._read_stamps()
        self.policy = Policy.load(vault) if vault else None
        self.visible: Array | None = None  # a mask over notes, unless all are
        self._verdicts: dict[tuple[int, int], bool] = {}
        if self.policy and self.policy.fingerprint != tables.container.header.policy:
            allowed = np.array([self._allows(self.policy, note) for note in range(len(tables.note_hash))], bool)
            self.visible = None if allowed.all() else allowed
        self._shows_all = self.visible is None and not (self.policy and self.policy.has_rules)

    def is_outdated(self) -> bool:
        return self._read_stamps() != self._stamps

    def shows(self, note: int) -> bool:
        """The last check before a note is shown. Since it was compiled, it may have been tagged or moved away."""
        if self.visible is not None and not self.visible[note]:
            return False
        if not self.policy or not self.policy.has_rules:
            return True
        path = self._tables.note_path.text(note)
        if not (stamp := _stamp(file := f"{self.policy.vault}/{path}")):
            return False  # nothing says where it went, and that may be an excluded folder
        if not self.policy.excluded_tags:
            return True
        changed = stamp[0]
        if (note, changed) not in self._verdicts:
            self._verdicts[note, changed] = self._is_as_indexed(note, file) or self.policy.allows_file(path)
        return self._verdicts[note, changed]

    def shows_unindexed(self, path: str) -> bool:
        """For a note that was written since the last refresh."""
        return bool(self.policy and self._tables.row_of(path) is None and self.policy.allows_file(path))

    def shows_set(self, catalyst_set: int) -> bool:
        entity = self._tables.set_entity[catalyst_set]
        sources_shown = all(map(self.shows, self._tables.set_notes[catalyst_set].tolist()))
        return sources_shown and (entity < 0 or self.shows_entity(entity))

    def shows_entity(self, entity: int) -> bool:
        """A topic is named from its notes' words, so it needs all of them; any other entity needs one."""
        if self._shows_all:
            return True
        target, notes = self._tables.entity_target.item(entity), self._tables.entity_notes[entity]
        if target >= 0 and not self.shows(target):
            return False
        if self._tables.kind_of(entity) == "topic":
            return all(map(self.shows, notes.tolist()))
        return any(map(self.shows, notes))

    def _is_as_indexed(self, note: int, file: str) -> bool:
        """Then its tags have been judged already, and it need not be parsed."""
        try:
            return content_hash(read_content(file)) == int(self._tables.note_hash[note])
        except (OSError, Unindexable):
            return False

    def _allows(self, policy: Policy, note: int) -> bool:
        return policy.allows(self._tables.note_path.text(note)) and self._tables.has_allowed_tags(note, policy)

    def _read_stamps(self) -> list[tuple[int, int] | None]:
        return [_stamp(path) for path in self._watched]


def _stamp(path: Path | str) -> tuple[int, int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_ctime_ns, stat.st_size
