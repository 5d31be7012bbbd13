"""One publication of the searchable index: keep what has not changed, read and embed the rest."""

from contextlib import suppress

import numpy as np

from enzyme.artifact.container import Container, Damaged
from enzyme.artifact.records import CatalystSet, Header, Report
from enzyme.artifact.tables import MODIFIED, Tables
from enzyme.compiler import workspace
from enzyme.compiler.assemble import derive
from enzyme.compiler.catalysts.attach import attach_catalysts, known_codes
from enzyme.compiler.catalysts.plan import due_entities
from enzyme.compiler.embedding import Embedding
from enzyme.compiler.entities import Steering
from enzyme.compiler.fingerprints import guide_fingerprint, recipe_fingerprint
from enzyme.compiler.job import Job
from enzyme.compiler.segment import Row, merge, segment_of
from enzyme.errors import EnzymeError
from enzyme.vault.location import index_path
from enzyme.vault.note import Note
from enzyme.vault.policy import Policy
from enzyme.vault.readers.dispatch import read_note
from enzyme.vault.scan import Scan
from enzyme.vault.settings import CONFIG

_PASSAGES_PER_SEGMENT = 10_000  # bounds the memory that freshly read notes take


def update_index(job: Job, scan: Scan) -> None:
    _refuse_empty(job, scan)
    workspace.prepare(job.vault)
    waited = []

    def on_wait() -> None:
        job.progress("Waiting for another enzyme", 0, 0)
        waited.append(True)

    with workspace.publishing(job.vault, on_wait):
        _Update(job, Scan(Policy.load(job.vault)) if waited else scan).publish()


class _Update:
    def __init__(self, job: Job, scan: Scan) -> None:
        self._job, self._scan = job, scan
        self._saved = workspace.Unfinished(job.vault)
        self._old, header, self._sets = _open_old(job)
        self._sets += self._saved.catalysts()
        self._embedding = Embedding(job, header)
        self._recipe = recipe_fingerprint(scan.policy.settings)
        self._reusable = self._old if not self._embedding.is_new else None
        self._trusts_old = bool(self._reusable and header and header.recipe == self._recipe and not job.full)
        self._segments = [self._old or segment_of([], {})]
        self._rows: dict[str, tuple[Row, int]] = {}  # by path: where a note is, and its file's day
        self._texts: dict[int, str] = {}
        self._report = Report(dict(scan.skipped), {}, scan.unreadable, [], [])

    def publish(self) -> None:
        job, scan, embedding = self._job, self._scan, self._embedding
        old_paths = self._segments[0].note_path.texts()
        self._read(self._keep_unchanged(old_paths))
        self._keep_unreadable(old_paths)
        if not self._rows and not self._old:
            raise EnzymeError(f"No note in {job.vault} can be indexed: all are excluded or skipped. Check {CONFIG}.")

        placed = [self._rows[path] for path in sorted(self._rows)]
        tables = merge(self._segments, [row for row, _ in placed])
        self._segments.clear()
        settings, old_vectors = scan.policy.settings, None if job.full and not scan.unreadable else self._reusable
        derive(
            tables,
            np.array([day for _, day in placed], np.int32)[:, None],
            lambda keys: embedding.vectors_for(keys, self._texts, old_vectors, self._saved),
            Steering(settings.pin, settings.skip, job.guide),
        )
        attach_catalysts(tables, self._sets, known_codes(self._reusable), embedding.codes)
        tables.report = self._finish_report()
        guide = guide_fingerprint(job.guide)
        header = Header(
            embedder=embedding.identity,
            probe=embedding.probe,
            recipe=self._recipe,
            inputs=scan.fingerprint(),
            policy=scan.policy.fingerprint,
            guide=guide,
            catalysts_due=len(due_entities(tables, guide)),
            counts={},
        )
        tables.write(index_path(job.vault), header)
        self._saved.discard()
        workspace.Unfinished(job.vault, "*.vectors").discard()  # this run's own
        job.outcome.changed, job.outcome.notes_removed = True, len(set(old_paths) - self._rows.keys())

    def _keep_unchanged(self, old_paths: list[str]) -> list[str]:
        """Returns the paths that have to be read."""
        if not self._old or not self._trusts_old:
            return sorted(self._scan.files)
        old, policy, report = self._old, self._scan.policy, self._old.report
        has_new_rules = old.container.header.policy != policy.fingerprint
        known = {it: note for note, it in enumerate(zip(old_paths, old.note_hash.tolist(), strict=True))}
        changed = []
        for path, file in sorted(self._scan.files.items()):
            if (note := known.get((path, file.content_hash))) is not None:
                if not has_new_rules or old.has_allowed_tags(note, self._scan.policy):
                    self._rows[path] = (Row(0, note), file.day)
            elif report.skipped_hashes.get(path) == file.content_hash and path in report.skipped:
                self._skip(path, report.skipped[path], file.content_hash)
            else:
                changed.append(path)
        return changed

    def _read(self, paths: list[str]) -> None:
        scan, notes, passages = self._scan, list[Note](), 0
        for done, path in enumerate(paths, 1):
            self._job.progress("Reading notes", done, len(paths))
            file = scan.files.pop(path)
            try:
                note = read_note(file.location, path, scan.policy.settings.daily_formats)
            except OSError as error:
                scan.unreadable[path] = error.strerror or str(error)
                continue
            scan.files[path] = file._replace(content_hash=note.content_hash)  # it may have changed since the scan
            if note.skipped:
                self._skip(path, note.skipped, note.content_hash)
            elif scan.policy.allows_tags(note):
                self._rows[path] = (Row(len(self._segments), len(notes)), file.day)
                self._job.outcome.notes_read += 1
                self._report.problems.extend((path, *problem) for problem in note.problems)
                notes.append(note)
                if (passages := passages + len(note.passages)) >= _PASSAGES_PER_SEGMENT:
                    self._segments.append(segment_of(notes, self._texts))
                    notes, passages = [], 0
        self._segments.append(segment_of(notes, self._texts))

    def _keep_unreadable(self, old_paths: list[str]) -> None:
        """Unreadable is not deleted: the old entry stays until the file can be read again."""
        old, unreadable = self._old, self._scan.unreadable
        for path, reason in unreadable.items():
            if not old or path not in old.report.unreadable:
                self._job.outcome.warnings.append(f"Cannot read {path} ({reason}); it stays as it was for now.")
        folders = tuple(path for path in unreadable if path.endswith("/"))
        for note, path in enumerate(old_paths if unreadable else ()):
            if old and (path in unreadable or path.startswith(folders)) and self._scan.policy.allows(path):
                if self._embedding.is_new:
                    raise EnzymeError(f"Cannot read {path}, so cannot embed it anew. Retry when it can be read.")
                if old.has_allowed_tags(note, self._scan.policy):
                    self._rows[path] = (Row(0, note), old.note_days[note, MODIFIED])

    def _skip(self, path: str, reason: str, content_hash: int) -> None:
        self._report.skipped[path], self._report.skipped_hashes[path] = reason, content_hash

    def _finish_report(self) -> Report:
        scan, report = self._scan, self._report
        report.warnings.extend(f"{file}: {message}" for file, message in scan.warnings())
        already_said = self._old.report.warnings if self._old else []
        self._job.outcome.warnings += [warning for warning in report.warnings if warning not in already_said]
        kept = {path for path, (row, _) in self._rows.items() if row.segment == 0}
        report.problems.extend(it for it in (self._old.report.problems if self._old else ()) if it[0] in kept)
        report.problems.sort()
        return report._replace(
            skipped=dict(sorted(report.skipped.items())), skipped_hashes=dict(sorted(report.skipped_hashes.items()))
        )


def _refuse_empty(job: Job, scan: Scan) -> None:
    if scan.files or scan.excluded or scan.unreadable:
        return
    if index_path(job.vault).exists():
        raise EnzymeError(
            f"{job.vault} has no notes now, so its index is left as it was. "
            "Mount the drive; or, if they are really gone, delete .enzyme/index.enzyme."
        )
    reason = "".join(f" ({path} is {why})" for path, why in list(scan.skipped.items())[:1])
    raise EnzymeError(f"{job.vault} has no notes to index{reason}. Name a folder of Markdown files.")


def _open_old(job: Job) -> tuple[Tables | None, Header | None, list[CatalystSet]]:
    """The published index if it is sound; else what can be saved of its header and catalysts."""
    path, header, sets = index_path(job.vault), None, []
    if not path.exists():
        return None, None, []
    with suppress(Damaged):
        remains = Tables(Container(path, may_be_cut=True))
        header = remains.container.header
        sets = list(remains.catalyst_sets)
        tables = Tables(Container(path))
        tables.check_columns()
        return tables, header, sets
    job.outcome.warnings.append(f"{path} was damaged, and has been rebuilt with {len(sets)} sets of catalysts saved.")
    return None, header, sets
