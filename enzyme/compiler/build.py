"""`enzyme init` and `enzyme refresh`. When nothing has changed, this module is all of the compiler that loads."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from enzyme.artifact.container import Container, Damaged
from enzyme.artifact.records import Report
from enzyme.compiler import workspace
from enzyme.compiler.fingerprints import guide_fingerprint, recipe_fingerprint
from enzyme.compiler.job import Job, Outcome, Progress
from enzyme.errors import EnzymeError
from enzyme.models.embedder.source import Request, find_source
from enzyme.system import write_atomically
from enzyme.vault.location import find_vault, index_path, link_consent
from enzyme.vault.policy import Policy
from enzyme.vault.scan import Scan

if TYPE_CHECKING:
    from enzyme.models.chat import ModelChoice

MAX_GUIDE_CHARACTERS = 2000


def compile_vault(
    vault: str | os.PathLike[str],
    *,
    model: str | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    llm: bool = True,
    embedder: str | None = None,
    embedder_url: str | None = None,
    guide: str | os.PathLike[str] | None = None,
    full: bool = False,
    follow_links: bool | None = None,
    may_ask: bool = False,
    may_download_embedder: bool = True,
    progress: Progress = lambda stage, done, total: None,
) -> Outcome:
    """Bring the vault's index up to date, doing only the new work.

    If the catalyst model fails, the index is still published, and the outcome's `catalyst_error` says why.
    """
    started = time.monotonic()
    root = find_vault(Path(vault))
    choice = _choose(model, base_url, api_key_env) if llm else None
    request = Request(embedder, embedder_url, may_download_embedder)
    outcome = Outcome(str(index_path(root)))
    job = Job(root, request, full, _guide(root, guide), progress, outcome)
    if follow_links is not None:
        _remember_consent(link_consent(root), follow_links)

    scan = Scan(Policy.load(root))
    if full or not _is_current(job, scan):
        from enzyme.compiler.update import update_index

        update_index(job, scan)
    scan.save_stats()

    if choice and (full or Container(index_path(root)).header.catalysts_due):
        if choice.named or choice.ready or may_ask:
            from enzyme.compiler.catalysts.write import add_catalysts

            add_catalysts(job, choice, may_ask)
        else:
            outcome.remarks.append("No model is named or on disk, so no catalysts were written. Pass --model for them.")
    count_into(outcome, Container(index_path(root)))
    outcome.seconds = round(time.monotonic() - started, 2)
    return outcome


def count_into(outcome: Outcome, index: Container) -> None:
    counts = index.header.counts
    outcome.notes, outcome.passages = counts["notes"], counts["passages"]
    outcome.entities, outcome.catalysts = counts["entities"], counts["catalysts"]
    outcome.catalysts_due = index.header.catalysts_due
    outcome.skipped = len(index.unpack(index.section("report"), Report).skipped)


def _choose(model: str | None, base_url: str | None, api_key_env: str | None) -> "ModelChoice":
    from enzyme.models.chat import choose_model

    return choose_model(model, base_url, role="catalysts", api_key_env=api_key_env)


def _remember_consent(marker: Path, is_given: bool) -> None:
    if is_given:
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    else:
        marker.unlink(missing_ok=True)


def _is_current(job: Job, scan: Scan) -> bool:
    if not index_path(job.vault).exists() or workspace.has_unfinished(job.vault):
        return False
    try:
        index = Container(index_path(job.vault))
        header = index.header
        now = (scan.fingerprint(), recipe_fingerprint(scan.policy.settings), guide_fingerprint(job.guide))
        if (header.inputs, header.recipe, header.guide) != now:
            return False
        index.check_sections()
    except Damaged:
        return False
    request = job.embedder_request
    return not request.name or find_source(request, header.embedder).identity.makes_same_vectors(header.embedder)


def _guide(vault: Path, given: str | os.PathLike[str] | None) -> str:
    """A guide that is given is kept in the vault, so that later runs follow it too."""
    kept = vault / workspace.GUIDE
    if given is None and (kept.is_symlink() or not kept.is_file()):  # a link could send any file to the model
        return ""
    file = Path(given or kept)
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        text = stream.read(MAX_GUIDE_CHARACTERS + 1)
    if len(text) > MAX_GUIDE_CHARACTERS:
        raise EnzymeError(f"{file} is longer than {MAX_GUIDE_CHARACTERS:,} characters. Shorten the guide.")
    if given:
        workspace.prepare(vault)
        write_atomically(kept, [text.encode()], 0o666)
    return text.strip()
