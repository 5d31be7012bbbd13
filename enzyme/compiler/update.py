"""A scan and the old index go in, and a new index is published. Only changed notes are read and embedded."""

import numpy as np

from enzyme.artifact.freshness import guide_fingerprint, recipe_fingerprint
from enzyme.artifact.records import Header, Report
from enzyme.artifact.tables import MODIFIED, Tables
from enzyme.compiler import history, workspace
from enzyme.compiler.absent import Absentees
from enzyme.compiler.assemble import derive
from enzyme.compiler.catalysts.attach import attach_catalysts
from enzyme.compiler.embedding import Codebook, Embedding
from enzyme.compiler.entities import Steering
from enzyme.compiler.exclusions import ExclusionLog
from enzyme.compiler.gists.attach import attach_gists
from enzyme.compiler.job import Job
from enzyme.compiler.previous import open_previous
from enzyme.compiler.publish import with_work_due
from enzyme.compiler.segment import Row, merge, segment_of
from enzyme.errors import EnzymeError
from enzyme.vault.location import index_path
from enzyme.vault.note import Note
from enzyme.vault.policy import Policy, lineage
from enzyme.vault.readers.dispatch import read_note
from enzyme.vault.scan import CLOSED_VAULT, Scan
from enzyme.vault.settings import CONFIG

_PASSAGES_PER_SEGMENT = 10_000  # bounds the memory that freshly read notes take
_NOTES_NAMED = 3  # in a warning
_OLD = 0  # the segment that is the old index


def update_index(job: Job, scan: Scan) -> None:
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
        self._saved, self._absent = workspace.Unfinished(job.vault), Absentees(job.vault)
        self._old, header, self._sets, self._gists = open_previous(job)
        self._embedding = Embedding(job, header)
        self._recipe = recipe_fingerprint(scan.policy.settings)
        self._reusable = None if self._embedding.is_new else self._old  # its vectors, that is
        self._trusts_old = bool(self._reusable and header and header.recipe == self._recipe and not job.full)
        self._segments = [self._old or segment_of([], {})]
        self._old_paths = self._segments[_OLD].note_path.texts()
        self._rows: dict[str, Row] = {}  # by path
        self._excluded_by_tag: list[str] = []
        self._texts: dict[int, str] = {}  # what fresh passages are embedded as, by key
        self._report = Report(dict(scan.skipped), {}, scan.unreadable, [], [])

    def publish(self) -> None:
        job, scan, old, absent = self._job, self._scan, self._old, self._absent
        self._read(self._keep_unchanged())
        self._keep_unreadable()
        if not self._rows and not old:
            raise EnzymeError(f"No note in {job.vault} can be indexed: all are excluded or skipped. Check {CONFIG}.")
        tables = self._assemble()

        exclusions = ExclusionLog(scan)
        self._announce_entering(exclusions)
        if old:
            history.note_absences(absent, old, tables, scan)
        if exclusions.update(sorted(self._excluded_by_tag)):
            absent.clear()
        absent.save()  # before the index forgets them

        tables.write(index_path(job.vault), self._header(tables))
        history.note_returns(absent, tables, scan)
        absent.save()
        self._saved.discard()
        workspace.Unfinished(job.vault, "vectors").discard()  # this run's own
        job.outcome.changed, job.outcome.notes_removed = True, len(set(self._old_paths) - self._rows.keys())

    def _assemble(self) -> Tables:
        job, scan, embedding, paths = self._job, self._scan, self._embedding, sorted(self._rows)
        days = np.array([self._file_days(path) for path in paths], np.int32).reshape(-1, 2)
        tables = merge(self._segments, [self._rows[path] for path in paths])
        self._segments.clear()
        days[:, 0] = history.earliest_days(tables, days[:, 0], self._old, self._absent)
        embedding.choose_for(self._texts)
        # Under --full, the old vectors are needed only for the notes that cannot be read now.
        old_vectors = None if job.full and not scan.unreadable else self._reusable
        steering = Steering(scan.policy.settings.pin, scan.policy.settings.skip, job.guide)
        derive(tables, days, lambda keys: embedding.vectors_for(keys, self._texts, old_vectors, self._saved), steering)
        sets = [*self._absent.sets, *self._sets, *self._saved.catalysts()]
        codebook = Codebook(self._reusable, embedding.codes)
        attach_gists(tables, [*self._absent.gists, *self._gists, *self._saved.gists()], codebook)
        attach_catalysts(tables, sets, codebook)
        tables.report = self._finish_report()
        return tables

    def _header(self, tables: Tables) -> Header:
        header = Header(
            embedder=self._embedding.identity,
            probe=self._embedding.probe,
            recipe=self._recipe,
            inputs=self._scan.fingerprint(),
            policy=self._scan.policy.fingerprint,
            guide=guide_fingerprint(self._job.guide),
            catalysts_due=0,
            counts={},
        )
        return with_work_due(header, tables)

    def _file_days(self, path: str) -> tuple[int, int]:
        """When its file was made, and when it last changed."""
        if file := self._scan.files.get(path):
            return file.first_day, file.day
        day = self._segments[_OLD].note_days.item(self._rows[path].note, MODIFIED)  # it is unreadable
        return day, day

    def _keep_unchanged(self) -> list[str]:
        """Returns the paths that have to be read."""
        if not self._old or not self._trusts_old:
            return sorted(self._scan.files)
        old, policy, report = self._old, self._scan.policy, self._old.report
        has_new_rules = old.container.header.policy != policy.fingerprint
        known = {it: note for note, it in enumerate(zip(self._old_paths, old.note_hash.tolist(), strict=True))}
        changed = []
        for path, file in sorted(self._scan.files.items()):
            note = known.get((path, file.content_hash))
            # An entry that was kept while its file was unreadable may come from an older recipe.
            if note is not None and not _is_under(path, report.unreadable):
                if not has_new_rules or old.has_allowed_tags(note, policy):
                    self._rows[path] = Row(_OLD, note)
                else:
                    self._excluded_by_tag.append(path)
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
                continue
            if not scan.policy.allows_tags(note):
                self._excluded_by_tag.append(path)
                continue
            self._rows[path] = Row(len(self._segments), len(notes))
            self._job.outcome.notes_read += 1
            self._report.problems.extend((path, *problem) for problem in note.problems)
            notes.append(note)
            passages += len(note.passages)
            if passages >= _PASSAGES_PER_SEGMENT:
                self._segments.append(segment_of(notes, self._texts))
                notes, passages = [], 0
        self._segments.append(segment_of(notes, self._texts))

    def _keep_unreadable(self) -> None:
        """Unreadable is not deleted: the old entry stays until the file can be read again."""
        old, unreadable, policy = self._old, self._scan.unreadable, self._scan.policy
        fresh = [path for path in unreadable if not old or path not in old.report.unreadable]
        warnings = [f"Cannot read {path} ({unreadable[path]}); it stays as it was for now." for path in fresh]
        if len(warnings) > _NOTES_NAMED:
            warnings[_NOTES_NAMED:] = [f"Cannot read {len(warnings) - _NOTES_NAMED:,} more; see `enzyme status`."]
        self._job.outcome.warnings += warnings
        if not old or not unreadable:
            return
        for note, path in enumerate(self._old_paths):
            if _is_under(path, unreadable) and policy.allows(path):
                if self._embedding.is_new:
                    raise EnzymeError(f"Cannot read {path}, so cannot embed it anew. Retry when it can be read.")
                if old.has_allowed_tags(note, policy):
                    self._rows[path] = Row(_OLD, note)

    def _announce_entering(self, exclusions: ExclusionLog) -> None:
        new = sorted(self._rows.keys() - set(self._old_paths))
        skipped = self._old.report.skipped if self._old else {}
        closed = tuple(folder for folder, reason in skipped.items() if reason == CLOSED_VAULT)
        entering = sorted({*exclusions.were_excluded(new), *(path for path in new if path.startswith(closed))})
        if entering:
            named = ", ".join(entering[:_NOTES_NAMED])
            more = f" and {len(entering) - _NOTES_NAMED:,} more" if len(entering) > _NOTES_NAMED else ""
            self._job.outcome.warnings.append(f"Notes that were excluded are now indexed: {named}{more}.")

    def _skip(self, path: str, reason: str, content_hash: int) -> None:
        self._report.skipped[path], self._report.skipped_hashes[path] = reason, content_hash

    def _finish_report(self) -> Report:
        report, before = self._report, self._old.report if self._old else Report({}, {}, {}, [], [])
        report.warnings.extend(f"{file}: {message}" for file, message in self._scan.mistakes())
        self._job.outcome.warnings += [warning for warning in report.warnings if warning not in before.warnings]
        kept = {path for path, row in self._rows.items() if row.segment == _OLD}
        report.problems.extend(problem for problem in before.problems if problem[0] in kept)
        report.problems.sort()
        return report._replace(
            skipped=dict(sorted(report.skipped.items())), skipped_hashes=dict(sorted(report.skipped_hashes.items()))
        )


def _is_under(path: str, places: dict[str, str]) -> bool:
    """Whether it is one of these files, or in one of these folders, which end with a slash."""
    return bool(places) and (path in places or any(f"{folder}/" in places for folder in lineage(path)))
