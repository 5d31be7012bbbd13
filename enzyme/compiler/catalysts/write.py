"""Asking the model for catalysts, while the index that is already published serves searches."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from enzyme.artifact.container import Container
from enzyme.artifact.freshness import guide_fingerprint
from enzyme.artifact.records import CatalystSet
from enzyme.artifact.tables import Tables
from enzyme.compiler import workspace
from enzyme.compiler.catalysts.plan import due_entities, minhash, varied_sample
from enzyme.compiler.catalysts.publish import publish_catalysts
from enzyme.compiler.catalysts.vet import Vetter, questions_in
from enzyme.compiler.embedding import Embedding
from enzyme.compiler.job import Job
from enzyme.errors import EnzymeError
from enzyme.models.chat import ChatModel, ModelChoice, open_model
from enzyme.search.petri import entity_passages
from enzyme.search.visibility import Visibility
from enzyme.text.bm25 import KeywordIndex
from enzyme.vault.live import Vault
from enzyme.vault.location import index_path

QUESTIONS = 3
EXCERPT_BYTES = 160
MAX_REPLY_TOKENS = 160
PUBLISH_SECONDS = 15  # between publications, at least
WRITING_PER_PUBLISHING = 10  # and at least this many times as long as the last one took
SCHEMA = {
    "type": "object",
    "properties": {
        "questions": {
            "type": "array",
            # From a letter to the first question mark. A comma would let a small model run two questions together.
            "items": {"type": "string", "pattern": r'^[^\x00-@\[\\\]{}][^"\\\n,?？؟]+[?？؟]$'},
            "minItems": QUESTIONS,
            "maxItems": QUESTIONS,
        }
    },
    "required": ["questions"],
    "additionalProperties": False,
}


class Assignment(NamedTuple):
    blank: CatalystSet
    sources: list[int]
    prompt: str


def add_catalysts(job: Job, choice: ModelChoice, may_ask: bool) -> None:
    """A failure goes into the outcome, not up: the index is published, and what was finished is kept."""
    with workspace.writing_catalysts(job.vault) as is_ours:
        if not is_ours:
            job.outcome.remarks.append("Another enzyme is writing this vault's catalysts.")
            return
        writer = CatalystWriter(job, choice.name)
        try:
            if writer.due:
                with open_model(choice, may_ask=may_ask) as model:
                    writer.write(model)
        except EnzymeError as error:
            job.outcome.catalyst_error = str(error)
        finally:
            writer.publish()


def prompts() -> Any:
    template = Path(__file__).with_name("prompt.j2").read_text(encoding="utf-8")
    return jinja2.Template(template, undefined=jinja2.StrictUndefined).module


class CatalystWriter:
    def __init__(self, job: Job, model_name: str) -> None:
        self._job, self._model_name = job, model_name
        self._guide = guide_fingerprint(job.guide)
        self._tables = tables = Tables(Container(index_path(job.vault)))
        self._keywords = KeywordIndex(tables.passage_keywords)
        self._embedding = Embedding(job, tables.container.header)
        self._unpublished: list[CatalystSet] = []
        self.due = due_entities(tables, self._guide, model_name if job.full else None)

    def write(self, model: ChatModel) -> None:
        job, vetter = self._job, Vetter(self._tables, self._keywords, self.due)
        self._embedding.codes(["ready"])  # if the embedder is missing, fail before the model is paid
        assigned: list[Assignment] = []
        garbled: list[CatalystSet] = []
        next_publication = time.monotonic() + PUBLISH_SECONDS
        job.progress("Writing catalysts", 0, len(self.due))

        def requests() -> Iterator[str]:
            for assignment in self.assignments():
                assigned.append(assignment)
                yield assignment.prompt

        system = prompts().system(job.guide, QUESTIONS)
        for position, reply in model.write_json(system, requests(), SCHEMA, MAX_REPLY_TOKENS):
            blank, sources, _ = assigned[position]
            job.outcome.model_calls += 1
            if questions := questions_in(reply)[: 2 * QUESTIONS]:
                coded = zip(questions, self._embedding.codes(questions), strict=True)
                kept = [question for question, code in coded if vetter.accepts(question, code, blank.entity, sources)]
                self._finish(blank._replace(questions=kept))
            else:
                garbled.append(blank)
            job.progress("Writing catalysts", job.outcome.model_calls, len(self.due))
            if (started := time.monotonic()) > next_publication:
                self.publish()
                took = time.monotonic() - started
                next_publication = time.monotonic() + max(PUBLISH_SECONDS, WRITING_PER_PUBLISHING * took)
        has_worked = any(it.model == self._model_name and it.questions for it in self._tables.catalyst_sets)
        if garbled and len(garbled) == len(assigned) and not has_worked:
            raise EnzymeError(f"{self._model_name} replied, but with no questions. Try another model.")
        for blank in garbled:  # the model works, so these entities are the trouble: asking again would pay again
            self._finish(blank)

    def assignments(self) -> Iterator[Assignment]:
        tables, template = self._tables, prompts()
        files = Vault(self._job.vault)
        visibility = Visibility(tables, files)
        for entity in self.due:
            passages = entity_passages(tables, self._keywords, entity, tables.entity_notes[entity])
            sources = varied_sample(tables, passages)
            notes = tables.passage_note[sources].tolist()
            # Writing can take an hour, and a rule added meanwhile holds at once.
            visibility = Visibility(tables, files) if visibility.is_outdated() else visibility
            if visibility.shows_entity(entity) and all(map(visibility.shows, notes)):
                name = tables.entity_name.text(entity)
                origins = list(zip(tables.passage_key[sources].tolist(), tables.note_hash[notes].tolist(), strict=True))
                blank = CatalystSet(
                    name, tables.kind_of(entity), [], self._model_name, self._guide, origins, minhash(tables, passages)
                )
                excerpts = [_shortened(tables.passage_text.text(passage)) for passage in sources]
                yield Assignment(blank, sources, template.request(name, excerpts, QUESTIONS))

    def publish(self) -> None:
        if self._unpublished:
            publish_catalysts(self._job, lambda sets: sets + self._unpublished, self._embedding)
            self._unpublished.clear()

    def _finish(self, written: CatalystSet) -> None:
        self._unpublished.append(written)
        workspace.save_unfinished(self._job.vault, "catalysts", written)


def _shortened(text: str) -> str:
    whole = " ".join(text.split())
    cut = whole.encode()[:EXCERPT_BYTES].decode(errors="ignore")
    return whole if cut == whole else (cut.rpartition(" ")[0] or cut) + " …"
