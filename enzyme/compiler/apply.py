"""`enzyme apply`: another folder, compiled to be searched through this vault's questions."""

from pathlib import Path

from enzyme.artifact.container import Container
from enzyme.compiler.build import compile_vault, count_into
from enzyme.compiler.embedding import Embedding
from enzyme.compiler.job import Job, Outcome, Progress
from enzyme.compiler.publish import publish_model_work
from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.vault.location import index_path


def apply_catalysts(index: Index, folder: Path, progress: Progress) -> Outcome:
    """The folder gets its own index. Borrowed catalysts have no sources there, and stay until the next `apply`."""
    folder = folder.resolve()
    if index.vault and folder == index.vault.resolve():
        raise EnzymeError(f"{folder} is this vault itself. Name another folder.")
    tables, visibility, request = index.snapshot.tables, index.snapshot.visibility, index.snapshot.request
    borrowed = [
        it._replace(sources=[], sketch=[], summary="", evidence=[])
        for row, it in enumerate(tables.catalyst_sets)
        if it.questions and visibility.shows_set(row)
    ]
    if not borrowed:
        raise EnzymeError("This index has no catalysts to apply. Run `enzyme refresh` with a model first.")
    outcome = compile_vault(folder, llm=False, embedder=request.name, embedder_url=request.url, progress=progress)
    job = Job(folder, request, False, "", progress, outcome)
    embedding = Embedding(job, Container(index_path(folder)).header)
    publish_model_work(job, embedding, lambda sets: [it for it in sets if it.sources] + borrowed)
    count_into(outcome, Container(index_path(folder)))
    return outcome
