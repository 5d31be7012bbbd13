"""The vault's policy, applied to an index's rows: which notes, entities and catalysts a reader may see right now.

The rules apply at once, not at the next refresh. A shipped index has no vault, and all of it is visible.
"""

import os
import time
from functools import cached_property
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.migrations import FORMAT_VERSION
from enzyme.artifact.tables import ENTITY_TYPES, Tables
from enzyme.vault.hashes import SETTLING_NS, FileHashes
from enzyme.vault.live import Vault
from enzyme.vault.location import Stamp, file_stamp, portable_name, real_file
from enzyme.vault.policy import Policy

BULK_FROM_NOTES = 64  # this many are judged faster by the folder than one by one


class _Listing(NamedTuple):
    stamp: Stamp | None  # the folder's, or None if it changed too lately for that to be trusted
    is_present: Array  # for each of the folder's notes


class Visibility:
    """One state of the rules."""

    def __init__(self, tables: Tables, files: Vault | None) -> None:
        self._tables, self._files = tables, files
        self.policy = files.policy if files else None
        self._masks: dict[str, Array | None] = {}  # by the policy's fingerprint
        self._listings: dict[str, _Listing] = {}
        self._located: dict[str, tuple[str, Array]] = {}  # by folder: where it is, and its notes
        self._fingerprint = self.policy.fingerprint if self.policy else ""
        # A mask that lets ranking pass over hidden notes early; None if all are visible. `shows` has the last word.
        self.visible = self._by_rules(self.policy) if self.policy else None

    def is_outdated(self) -> bool:
        """Ask before each piece of work: this is also what makes new rules in subfolders count."""
        if not self._files:
            return False
        policy = self._files.policy
        return policy is not self.policy or policy.fingerprint != self._fingerprint

    def shows(self, note: int) -> bool:
        """The last check before a note is shown. Since it was compiled, it may have been tagged or moved away."""
        if not (policy := self.policy):
            return True
        path = self._tables.note_path.text(note)
        if (self.visible is not None and not self.visible[note]) or not policy.allows(path):
            return False
        # Where there are rules, a missing note is hidden: it may have gone to an excluded folder.
        if policy.excluded_tags:
            return bool(policy.allows_content(path, self._cleared_hash(note)))
        return not policy.has_rules or os.path.exists(real_file(policy.vault, path))

    def shown(self, mask: Array) -> Array:
        """A mask over notes, less those that `shows` would refuse."""
        notes = np.flatnonzero(mask)
        kept = np.zeros(len(mask), bool)
        kept[notes] = self.shows_each(notes)
        return kept

    def shows_each(self, notes: Array) -> Array:
        """`shows`, for each of these rows."""
        if not (policy := self.policy):
            return np.ones(len(notes), bool)
        if len(notes) < BULK_FROM_NOTES:
            return np.array([self.shows(note) for note in notes.tolist()], bool)
        for prefix in self._prefixes:
            policy.look_in(prefix)
        allowed = self._by_rules(policy)
        verdicts = np.ones(len(notes), bool) if allowed is None else allowed[notes]
        if policy.excluded_tags:
            paths, hasher = self._paths, self._hashes.of
            verdicts[verdicts] = [
                bool(policy.allows_content(paths[note], self._cleared_hash(note), hasher))
                for note in notes[verdicts].tolist()
            ]
        elif policy.has_rules:
            verdicts &= self._present(policy)[notes]
        return verdicts

    def shows_unindexed(self, path: str) -> bool:
        """For a note that was written since the last refresh."""
        return bool(self.policy and self._tables.row_of(path) is None and self.policy.allows_file(path))

    def shows_set(self, catalyst_set: int) -> bool:
        entity = self._tables.set_entity[catalyst_set]
        sources_shown = all(map(self.shows, self._tables.set_notes[catalyst_set].tolist()))
        return sources_shown and (entity < 0 or self.shows_entity(entity))

    def shows_entity(self, entity: int) -> bool:
        """A topic is named from its notes' words, so it needs all of them; any other entity needs one."""
        if not self.policy:
            return True
        target, notes = self._tables.entity_target.item(entity), self._tables.entity_notes[entity]
        if target >= 0 and not self.shows(target):
            return False
        if self._tables.kind_of(entity) == "topic":
            return bool(self.shows_each(notes).all())
        return any(map(self.shows, notes))

    def _cleared_hash(self, note: int) -> int | None:
        """Its hash when its tags were judged. Format 1 was judged by a reader that missed some tags."""
        return int(self._tables.note_hash.item(note)) if self._tables.container.version == FORMAT_VERSION else None

    def _by_rules(self, policy: Policy) -> Array | None:
        """The notes that today's rules allow as they were compiled; None if that is all of them."""
        if policy.fingerprint == self._tables.container.header.policy:
            return None
        if policy.fingerprint not in self._masks:
            verdicts = [
                policy.allows(path) and self._tables.has_allowed_tags(note, policy)
                for note, path in enumerate(self._paths)
            ]
            self._masks[policy.fingerprint] = None if all(verdicts) else np.array(verdicts, bool)
        return self._masks[policy.fingerprint]

    def _present(self, policy: Policy) -> Array:
        """The notes whose files are still in place. A folder is listed again only once it has changed."""
        present = np.zeros(len(self._paths), bool)
        for prefix, (location, notes) in self._folders(policy).items():
            stamp, listing = file_stamp(location, is_expected=True), self._listings.get(prefix)
            if stamp is None:
                continue
            if not listing or listing.stamp != stamp:
                _, _, changed_ns, _ = stamp
                is_settled = changed_ns < time.time_ns() - SETTLING_NS
                names = set(map(portable_name, os.listdir(location) if os.access(location, os.R_OK) else ()))
                is_present = np.array([self._paths[note][len(prefix) :] in names for note in notes.tolist()])
                listing = self._listings[prefix] = _Listing(stamp if is_settled else None, is_present)
            present[notes] = listing.is_present
        return present

    def _folders(self, policy: Policy) -> dict[str, tuple[str, Array]]:
        if not self._located:
            by_prefix: dict[str, list[int]] = {}
            for note, path in enumerate(self._paths):
                by_prefix.setdefault(path[: path.rfind("/") + 1], []).append(note)
            self._located = {
                prefix: (os.path.join(real_file(policy.vault, prefix), ""), np.array(notes))
                for prefix, notes in by_prefix.items()
            }
        return self._located

    @cached_property
    def _prefixes(self) -> list[str]:
        """Every folder that holds a note, at any depth."""
        folders = np.flatnonzero(self._tables.entity_type == ENTITY_TYPES.index("folder"))
        return [self._tables.entity_name.text(entity) + "/" for entity in folders.tolist()]

    @cached_property
    def _paths(self) -> list[str]:
        return self._tables.note_path.texts()

    @cached_property
    def _hashes(self) -> FileHashes:
        assert self.policy is not None
        return FileHashes(self.policy.vault)
