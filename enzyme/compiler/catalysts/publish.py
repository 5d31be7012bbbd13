"""Publishing an index again with other catalysts, and everything else as it is."""

from collections.abc import Callable

from enzyme.artifact.container import Container
from enzyme.artifact.records import CatalystSet
from enzyme.artifact.tables import Tables
from enzyme.compiler import workspace
from enzyme.compiler.catalysts.attach import attach_catalysts, known_codes
from enzyme.compiler.catalysts.plan import due_entities
from enzyme.compiler.embedding import Embedding
from enzyme.compiler.job import Job
from enzyme.errors import EnzymeError
from enzyme.vault.location import index_path


def publish_catalysts(job: Job, revise: Callable[[list[CatalystSet]], list[CatalystSet]], embedding: Embedding) -> None:
    """`revise` gets the sets of the latest index, which a refresh may have replaced since this run began."""
    with workspace.publishing(job.vault, lambda: job.progress("Waiting for another enzyme", 0, 0)):
        saved = workspace.Unfinished(job.vault, "*.catalysts")
        tables = Tables(Container(index_path(job.vault)))
        header = tables.container.header
        if (header.embedder, header.probe) != (embedding.identity, embedding.probe):
            raise EnzymeError(
                "Another enzyme changed the embedder meanwhile. Run `enzyme refresh` to add the catalysts."
            )
        sets = revise([*tables.catalyst_sets, *saved.catalysts()])
        attach_catalysts(tables, sets, known_codes(tables), embedding.codes)
        tables.write(index_path(job.vault), header._replace(catalysts_due=len(due_entities(tables, header.guide))))
        saved.discard()
        job.outcome.changed = True
