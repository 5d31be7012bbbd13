"""Having a model write gists and catalysts, while the index that is already published serves searches.

The work goes in rounds. Each writes the catalysts whose notes have been read, reads on, and publishes. Every reply is
saved as it comes, so a kill loses only the requests in flight.
"""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Protocol

from enzyme.artifact.container import Container
from enzyme.artifact.freshness import guide_fingerprint
from enzyme.artifact.records import CatalystSet, Gist
from enzyme.artifact.tables import Tables
from enzyme.compiler import workspace
from enzyme.compiler.agenda import Agenda
from enzyme.compiler.catalysts import write as catalysts
from enzyme.compiler.catalysts.dossier import Dossiers
from enzyme.compiler.catalysts.vet import Vetter
from enzyme.compiler.embedding import Embedding
from enzyme.compiler.gists import write as gists
from enzyme.compiler.job import Job, Limits, duration
from enzyme.compiler.prompting import Form
from enzyme.compiler.publish import publish_model_work
from enzyme.errors import EnzymeError
from enzyme.models.chat import ChatModel, ModelChoice, open_model
from enzyme.models.endpoint import Endpoint
from enzyme.search.visibility import Visibility
from enzyme.vault.live import Vault
from enzyme.vault.location import index_path

ROUND_SECONDS = 240
ENDPOINT_CAP_TOKENS = 100_000  # of notes; see Agenda
ANNOUNCED_FROM_TOKENS = 20_000
# Instructions and the reply, and for an entity what it is shown.
TOKENS_PER_SECTION, TOKENS_PER_ENTITY = 450, 1500
GARBLED_BEFORE_GIVING_UP = 8

READING, WRITING = "Writing gists", "Writing catalysts"


class Request(Protocol):
    """For one section or one entity."""

    prompts: list[str]

    def is_allowed(self, visibility: Visibility) -> bool: ...

    def is_answered_by(self, reply: str) -> bool: ...

    def result(self, replies: list[str], model: str) -> Gist | CatalystSet: ...


def do_model_work(job: Job, choice: ModelChoice, limits: Limits, may_ask: bool) -> None:
    """A failure goes into the outcome, not up: the index is published, and what was finished is kept."""
    with workspace.doing_model_work(job.vault) as is_ours:
        if not is_ours:
            job.outcome.remarks.append("Another enzyme is writing this vault's gists and catalysts.")
            return
        run = _Run(job, choice, limits)
        try:
            if limits.minutes and (run.agenda.sections or run.agenda.entities):
                run.announce_cost()
                with open_model(choice, may_ask=may_ask) as model:
                    run.work(model)
        except EnzymeError as error:
            job.outcome.catalyst_error = str(error)
        finally:
            run.publish()
        job.outcome.remarks += run.what_is_left()


class _Run:
    def __init__(self, job: Job, choice: ModelChoice, limits: Limits) -> None:
        self._job, self._choice, self._limits = job, choice, limits
        is_capped = isinstance(choice.source, Endpoint) and not limits.read_all
        self._cap = ENDPOINT_CAP_TOKENS if is_capped else None
        self._guide = guide_fingerprint(job.guide)
        self._unpublished: list[Gist | CatalystSet] = []
        self._garbled: list[Gist | CatalystSet] = []  # held back until the model has shown that it works
        self._sent: set[tuple[str, ...]] = set()
        self._done = {READING: 0, WRITING: 0}
        self._seconds = {READING: 0.0, WRITING: 0.0}
        self._plan()
        self._embedding = Embedding(job, self._tables.container.header)
        answered = [it for it in self._tables.catalyst_sets if it.questions]
        models = {it.model for it in answered} | {it.model for it in self._tables.gists}
        self._has_worked = choice.name in models

    def announce_cost(self) -> None:
        agenda = self.agenda
        tokens = agenda.tokens + TOKENS_PER_SECTION * len(agenda.sections) + TOKENS_PER_ENTITY * len(agenda.entities)
        if isinstance(self._choice.source, Endpoint) and tokens >= ANNOUNCED_FROM_TOKENS:
            self._job.announce(
                f"Gists and catalysts will take about {tokens:,} tokens of "
                f"{self._choice.name}. {self._beyond_cap() or 'Press Ctrl-C to stop, or pass --no-llm.'}"
            )

    def work(self, model: ChatModel) -> None:
        self._embedding.codes(["ready"])  # if the embedder is missing, fail before the model is paid
        deadline = time.monotonic() + 60 * self._limits.minutes
        while time.monotonic() < deadline:
            self._round(model, min(deadline, time.monotonic() + ROUND_SECONDS))
            if self._garbled:
                raise EnzymeError(f"{self._choice.name} replied, but not in the form asked for. Try another model.")
            if not self._unpublished:
                return
            self.publish()

    def publish(self) -> None:
        if written := self._unpublished:
            self._unpublished = []
            new_sets = [it for it in written if isinstance(it, CatalystSet)]
            new_gists = [it for it in written if isinstance(it, Gist)]
            publish_model_work(self._job, self._embedding, lambda sets: sets + new_sets, new_gists)
            self._plan()

    def what_is_left(self) -> list[str]:
        agenda, remarks = self.agenda, []
        if (agenda.sections or agenda.entities) and not self._job.outcome.catalyst_error:
            left = {READING: len(agenda.sections), WRITING: len(agenda.entities)}
            seconds = sum(count * self._pace(stage) for stage, count in left.items())
            estimate = f", about {duration(seconds)}" if seconds else ""
            remarks.append(
                f"{left[READING]:,} sections and {left[WRITING]:,} entities wait for the model{estimate}. "
                "The next refresh carries on; --time-limit gives it longer."
            )
        return [*remarks, *filter(None, [self._beyond_cap()])]

    def _plan(self) -> None:
        self._tables = Tables(Container(index_path(self._job.vault)))
        self.agenda = Agenda(self._tables, self._guide, self._choice.name if self._job.full else None, self._cap)

    def _round(self, model: ChatModel, ends: float) -> None:
        tables, agenda = self._tables, self.agenda
        if ready := agenda.ready_entities():
            vetter = Vetter(tables, self._embedding, replaced=ready)
            dossiers = Dossiers(tables, vetter.keywords, self._embedding)
            entities = (
                catalysts.CatalystRequest(tables, it, agenda.samples[it], self._guide, dossiers, vetter) for it in ready
            )
            self._ask(model, WRITING, catalysts.form(self._job.guide), entities, len(agenda.entities), ends)
        if agenda.sections and time.monotonic() < ends:
            sections = (gists.GistRequest(tables, section) for section in agenda.sections)
            self._ask(model, READING, gists.FORM, sections, len(agenda.sections), ends)

    def _ask(
        self, model: ChatModel, stage: str, form: Form, requests: Iterable[Request], left: int, ends: float
    ) -> None:
        job, total, started = self._job, self._done[stage] + left, time.monotonic()
        sent: list[tuple[Request, int]] = []  # for each prompt: its request, and the position of that one's first
        replies: dict[int, str] = {}

        def prompts() -> Iterator[str]:
            for request in self._allowed(requests):
                if time.monotonic() >= ends or len(self._garbled) >= GARBLED_BEFORE_GIVING_UP:
                    return
                if not request.prompts:  # nothing to ask about, as for an entity of one note
                    self._save(request.result([], self._choice.name))
                    self._done[stage] += 1
                elif tuple(request.prompts) not in self._sent:  # a copy gets the first one's gist
                    self._sent.add(tuple(request.prompts))
                    sent.extend([(request, len(sent))] * len(request.prompts))
                    yield from request.prompts

        job.progress(stage, self._done[stage], total)
        for position, reply in model.write_json(form.system, prompts(), form.schema, form.max_tokens):
            job.outcome.model_calls += 1
            (request, first), replies[position] = sent[position], reply
            own = range(first, first + len(request.prompts))
            if all(at in replies for at in own):
                self._keep(request, [replies.pop(at) for at in own])
                self._done[stage] += 1
                job.progress(stage, self._done[stage], total)
        self._seconds[stage] += time.monotonic() - started

    def _allowed(self, requests: Iterable[Request]) -> Iterator[Request]:
        """The work can take hours, and a rule added meanwhile holds at once."""
        files = Vault(self._job.vault)
        visibility = Visibility(self._tables, files)
        for request in requests:
            visibility = Visibility(self._tables, files) if visibility.is_outdated() else visibility
            if request.is_allowed(visibility):
                yield request

    def _keep(self, request: Request, replies: list[str]) -> None:
        """Once the model works, a garbled reply is kept too, as empty: asking again would only pay again."""
        self._garbled.append(request.result(replies, self._choice.name))
        self._has_worked = self._has_worked or any(map(request.is_answered_by, replies))
        if self._has_worked:
            for result in self._garbled:
                self._save(result)
            self._garbled = []

    def _save(self, result: Gist | CatalystSet) -> None:
        workspace.save_unfinished(self._job.vault, "gists" if isinstance(result, Gist) else "catalysts", result)
        self._unpublished.append(result)

    def _pace(self, stage: str) -> float:
        """Seconds a request. Until one of this kind has been timed, the other kind stands in."""
        timed = [stage] if self._done[stage] else list(self._done)
        return sum(self._seconds[it] for it in timed) / (sum(self._done[it] for it in timed) or math.inf)

    def _beyond_cap(self) -> str:
        if not (self._cap and self.agenda.tokens_beyond_cap):
            return ""
        return (
            f"An endpoint reads only the newest and most central {self._cap:,} tokens of notes. "
            f"Pass --read-all to send it the other {self.agenda.tokens_beyond_cap:,}."
        )
