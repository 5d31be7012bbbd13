"""An entity goes in, and a prompt for each of its pairs comes out; the replies go in, and a vetted set comes out."""

from pathlib import Path

from enzyme.artifact.records import CatalystSet
from enzyme.artifact.tables import Tables
from enzyme.compiler.catalysts.dossier import Dossiers, Entry
from enzyme.compiler.catalysts.plan import minhash
from enzyme.compiler.catalysts.summary import typical_statements
from enzyme.compiler.catalysts.vet import Premises, Vetter
from enzyme.compiler.prompting import Form, line_pattern, macros_in, string, strings_under
from enzyme.models.chat.protocol import object_of
from enzyme.search.petri import entity_passages
from enzyme.search.visibility import Visibility

MAX_REPLY_TOKENS = 120

# The story is not kept, but telling it first is what makes a small model ask about both entries.
_SCHEMA = object_of(story=string(), question=string(line_pattern(ending="?？؟")))
_PROMPTS = macros_in(Path(__file__).with_name("prompt.j2"))


def form(guide: str) -> Form:
    return Form(_PROMPTS.system(guide), _SCHEMA, MAX_REPLY_TOKENS)


class CatalystRequest:
    def __init__(
        self, tables: Tables, entity: int, sample: list[int], guide: str, dossiers: Dossiers, vetter: Vetter
    ) -> None:
        self._tables, self._entity, self._guide, self._vetter = tables, entity, guide, vetter
        self._sample = sample
        self._name = tables.entity_name.text(entity)
        self._about = entity_passages(tables, vetter.keywords, entity, tables.entity_notes[entity])
        self._pairs = dossiers.pairs(self._name, self._about, sample)
        self._summary = typical_statements(tables, self._about, sample, vetter.vector_of(self._name))
        self.prompts: list[str] = [_PROMPTS.request(self._name, pair) for pair in self._pairs]

    def is_allowed(self, visibility: Visibility) -> bool:
        notes = (entry.note for entry in self._entries())
        return visibility.shows_entity(self._entity) and all(map(visibility.shows, notes))

    def is_answered_by(self, reply: str) -> bool:
        return bool(strings_under("story", reply) or strings_under("question", reply))

    def result(self, replies: list[str], model: str) -> CatalystSet:
        tables = self._tables
        passages = sorted({passage for entry in self._entries() for passage in entry.passages} or self._sample[:1])
        questions, evidence = [], []
        for pair, reply in zip(self._pairs, replies, strict=True):
            for question in strings_under("question", reply)[:1]:
                if self._vetter.accepts(question, Premises(tables, self._name, pair), self._about):
                    questions.append(question)
                    evidence.append([passages.index(passage) for entry in pair for passage in entry.passages])

        note_hashes = tables.note_hash[tables.passage_note[passages]]
        return CatalystSet(
            entity=self._name,
            entity_type=tables.kind_of(self._entity),
            questions=questions,
            model=model,
            guide=self._guide,
            sources=list(zip(tables.passage_key[passages].tolist(), note_hashes.tolist(), strict=True)),
            sketch=minhash(tables, self._about),
            summary=" ".join(entry.text for entry in self._summary),
            evidence=evidence,
        )

    def _entries(self) -> list[Entry]:
        return [entry for entries in (*self._pairs, self._summary) for entry in entries]
