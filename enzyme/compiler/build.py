"""`enzyme init` and `enzyme refresh`: a vault goes in, and its published index comes out.

When nothing has changed, none of the compiler's heavy modules loads.
"""

import os
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from enzyme.artifact.container import Container, Damaged, NotAnIndex
from enzyme.artifact.freshness import is_stale
from enzyme.artifact.records import Report
from enzyme.compiler import workspace
from enzyme.compiler.absent import Absentees
from enzyme.compiler.exclusions import ExclusionLog
from enzyme.compiler.job import DEFAULT_MINUTES, Job, Limits, Outcome, Progress
from enzyme.compiler.unknown_rules import refuse_unknown_loss
from enzyme.errors import EnzymeError
from enzyme.models.embedder.source import Request, find_source
from enzyme.system import write_atomically
from enzyme.vault.files import optional_type
from enzyme.vault.location import find_vault, index_path, link_consent
from enzyme.vault.policy import Policy
from enzyme.vault.scan import Scan
from enzyme.vault.settings import CONFIG, GUIDE, read_guide

if TYPE_CHECKING:
    from enzyme.models.chat import ModelChoice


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
    time_limit: float = DEFAULT_MINUTES,
    read_all: bool = False,
    follow_links: bool | None = None,
    accept_lost_rules: bool = False,
    may_ask: bool = False,
    may_download_embedder: bool = True,
    progress: Progress = lambda stage, done, total: None,
    announce: Callable[[str], None] = lambda message: None,
) -> Outcome:
    """Bring the vault's index up to date, doing only the new work.

    A file of rules that has vanished or emptied keeps its last rules, unless `accept_lost_rules` is set.
    A model writes gists and catalysts for up to `time_limit` minutes, and the next call carries on. An endpoint is sent
    only the newest and most central notes, unless `read_all` is set. `announce` is told the cost of a large run first.
    If the model fails, the index is still published, and the outcome's `catalyst_error` says why.
    """
    if not time_limit >= 0:
        raise EnzymeError(f"The time limit is {time_limit}. Give a number of minutes, or inf for no limit.")
    started = time.monotonic()
    root = find_vault(Path(vault))
    choice = _choose(model, base_url, api_key_env) if llm else None
    request = Request(embedder, embedder_url, may_download_embedder)
    outcome = Outcome(str(index_path(root)))
    job = Job(root, request, full, _guide(root, guide), progress, outcome, announce)
    if follow_links is not None:
        _remember_consent(link_consent(root), follow_links)

    index = _publish_notes(job, Scan(Policy.load(root, accept_loss=accept_lost_rules)), accept_lost_rules)
    if outcome.changed and may_download_embedder:
        from enzyme.models.reranker import fetch_default_reranker

        fetch_default_reranker()

    if choice and (full or index.header.catalysts_due or index.header.gists_due):
        if choice.named or choice.ready or may_ask:
            from enzyme.compiler.model_work import do_model_work

            do_model_work(job, choice, Limits(time_limit, read_all), may_ask)
            index = Container(index.path)
        else:
            outcome.remarks.append("No model is named or on disk, so no gists or catalysts were written. See --model.")
    count_into(outcome, index)
    outcome.seconds = round(time.monotonic() - started, 2)
    return outcome


def count_into(outcome: Outcome, index: Container) -> None:
    counts = index.header.counts
    outcome.notes, outcome.passages = counts["notes"], counts["passages"]
    outcome.entities, outcome.catalysts = counts["entities"], counts["catalysts"]
    outcome.catalysts_due = index.header.catalysts_due
    outcome.gists, outcome.gists_due = counts.get("gists", 0), index.header.gists_due
    outcome.skipped = len(index.unpack(index.section("report"), Report).skipped)


def _publish_notes(job: Job, scan: Scan, accepts_loss: bool) -> Container:
    """Everything but a model's new work. Returns the published index."""
    _refuse_empty(job, scan)
    index, policy = _open(job.vault), scan.policy
    if index and not accepts_loss:
        refuse_unknown_loss(scan, index)
    if index is None:
        workspace.prepare(job.vault)
    policy.files.remember(policy.file_types)
    job.outcome.warnings += [f"{file}: {message}" for file, message in scan.losses()]
    if index and not job.full and _is_current(job, scan, index):
        ExclusionLog(scan).update()
        Absentees(job.vault).save()  # drops those that have been away too long
    else:
        from enzyme.compiler.update import update_index

        index = None  # on Windows it is a copy in memory
        update_index(job, scan)
    scan.hashes.save()
    job.outcome.unread_types = dict(scan.unread_types.most_common())
    if job.outcome.changed and policy.file_types:
        job.outcome.optional_types = dict(Counter(f".{kind}" for kind in map(optional_type, scan.files) if kind))
    if turned_off := sorted({kind for kind in map(optional_type, scan.unread_types) if kind}):
        listed = ", ".join(f'"{kind}"' for kind in (*policy.file_types, *turned_off))
        job.outcome.remarks.append(f"To read more types of file, set file_types = [{listed}] in {CONFIG}.")
    return index or Container(index_path(job.vault))


def _open(vault: Path) -> Container | None:
    try:
        return Container(index_path(vault)) if index_path(vault).exists() else None
    except (Damaged, NotAnIndex):
        return None


def _is_current(job: Job, scan: Scan, index: Container) -> bool:
    if workspace.has_unfinished(job.vault) or is_stale(index, scan):
        return False
    try:
        index.check_sections()
    except Damaged:
        return False
    request, recorded = job.embedder_request, index.header.embedder
    return not request.name or find_source(request, recorded).identity.makes_same_vectors(recorded)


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


def _choose(model: str | None, base_url: str | None, api_key_env: str | None) -> "ModelChoice":
    from enzyme.models.chat import choose_model

    return choose_model(model, base_url, role="catalysts", api_key_env=api_key_env)


def _remember_consent(marker: Path, is_given: bool) -> None:
    if is_given:
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    else:
        marker.unlink(missing_ok=True)


def _guide(vault: Path, given: str | os.PathLike[str] | None) -> str:
    """A guide that is given is kept in the vault, so that later runs follow it too."""
    text = read_guide(vault, Path(given) if given else None)
    if given:
        workspace.prepare(vault)
        write_atomically(vault / GUIDE, [text.encode()], 0o666)
    return text
