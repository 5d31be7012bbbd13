"""Publishing an index again with more of a model's work, and everything else as it is."""

from collections.abc import Callable, Sequence

from enzyme.artifact.container import Container
from enzyme.artifact.records import CatalystSet, Gist, Header
from enzyme.artifact.tables import Tables
from enzyme.compiler import workspace
from enzyme.compiler.catalysts.attach import attach_catalysts
from enzyme.compiler.catalysts.plan import due_entities
from enzyme.compiler.embedding import Codebook, Embedding
from enzyme.compiler.gists.attach import attach_gists
from enzyme.compiler.gists.sections import Unread
from enzyme.compiler.job import Job
from enzyme.errors import EnzymeError
from enzyme.vault.location import index_path

Revision = Callable[[list[CatalystSet]], list[CatalystSet]]


def publish_model_work(job: Job, embedding: Embedding, revise: Revision, gists: Sequence[Gist] = ()) -> None:
    """`revise` gets the catalysts of the latest index, which a refresh may have replaced since this run began."""
    with workspace.publishing(job.vault, lambda: job.progress("Waiting for another enzyme", 0, 0)):
        saved = workspace.Unfinished(job.vault, "catalysts", "gists")
        tables = Tables(Container(index_path(job.vault)))
        header = tables.container.header
        if (header.embedder, header.probe) != (embedding.identity, embedding.probe):
            raise EnzymeError(
                "Another enzyme changed the embedder meanwhile. Run `enzyme refresh` to add the model's work."
            )
        codebook = Codebook(tables, embedding.codes)
        attach_gists(tables, [*tables.gists, *saved.gists(), *gists], codebook)
        attach_catalysts(tables, revise([*tables.catalyst_sets, *saved.catalysts()]), codebook)
        tables.write(index_path(job.vault), with_work_due(header, tables))
        saved.discard()
        job.outcome.changed = True


def with_work_due(header: Header, tables: Tables) -> Header:
    """The counts let a refresh that has nothing to do stop at the header."""
    return header._replace(catalysts_due=len(due_entities(tables, header.guide)), gists_due=len(Unread(tables).notes))
