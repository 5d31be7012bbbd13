"""A section goes in, and a request for its gist comes out; the model's reply goes in, and a vetted gist comes out."""

import math
from itertools import groupby
from pathlib import Path

from enzyme.artifact.records import Gist
from enzyme.artifact.tables import Tables
from enzyme.compiler.gists.sections import checksum
from enzyme.compiler.gists.vet import Source
from enzyme.compiler.prompting import Form, line_pattern, list_of, macros_in, string, strings_under
from enzyme.models.chat.protocol import object_of
from enzyme.search.covering.sentences import Sentence
from enzyme.search.visibility import Visibility
from enzyme.text.english import FILLER
from enzyme.text.relative_dates import without_additions
from enzyme.text.terms import term_ids

MAX_REPLY_TOKENS = 300
THEMES, FEWEST_STATEMENTS, MOST_STATEMENTS = 3, 2, 10
BYTES_PER_STATEMENT = 220
LEAST_NEW_TERMS, LEAST_NEW_SPOKEN_TERMS = 1, 3  # for a sentence to be worth reading

# After "Name:", a model would only copy. Pronouns are not banned: denied one, it garbles the rest of its reply.
_STATEMENT = line_pattern(without=":")
# Allowed a capital, a theme tends to be a name or a bare topic.
_THEME = line_pattern(not_opening="A-Z")
_SCHEMA = object_of(
    summary=list_of(string(_STATEMENT), 1, MOST_STATEMENTS), underlying_issues=list_of(string(_THEME), THEMES, THEMES)
)
_PROMPTS = macros_in(Path(__file__).with_name("prompt.j2"))
FORM = Form(_PROMPTS.system(), _SCHEMA, MAX_REPLY_TOKENS)


class GistRequest:
    def __init__(self, tables: Tables, section: range) -> None:
        self._tables, self._section = tables, section
        self._source = Source(tables, section)
        text = _as_text(tables, _informative(self._source.sentences))
        count = min(MOST_STATEMENTS, max(FEWEST_STATEMENTS, math.ceil(len(text.encode()) / BYTES_PER_STATEMENT)))
        self.prompts: list[str] = [_PROMPTS.request(self._source.label, text, count, bool(self._source.speakers))]

    def is_allowed(self, visibility: Visibility) -> bool:
        return visibility.shows(self._tables.passage_note.item(self._section.start))

    def is_answered_by(self, reply: str) -> bool:
        return bool(strings_under("summary", reply))

    def result(self, replies: list[str], model: str) -> Gist:
        source, section, (reply,) = self._source, self._section, replies
        statements, hints = source.vetted(strings_under("summary", reply)[:MOST_STATEMENTS])
        themes = source.vetted_themes(strings_under("underlying_issues", reply)[:THEMES])
        # A model that said nothing true in its own words has not understood the section.
        if all(source.is_copy(without_additions(it.text)) for it in statements + hints):
            themes, hints = [], []
        label = source.label_behind([*(it.text for it in statements + hints), *themes])
        opening = self._tables.passage_key.item(section.start)
        return Gist(opening, len(section), checksum(self._tables, section), label, model, statements, themes, hints)


def _informative(sentences: list[Sentence]) -> list[Sentence]:
    """Reading is most of the cost, so greetings, thanks and repetition are left out."""
    seen, kept = set(term_ids(FILLER)), []
    for sentence in sentences:
        is_spoken = bool(sentence.lead) and not any(map(str.isdigit, sentence.text))
        if len(sentence.terms - seen) >= (LEAST_NEW_SPOKEN_TERMS if is_spoken else LEAST_NEW_TERMS):
            kept.append(sentence)
            seen |= sentence.terms
    return kept or sentences


def _as_text(tables: Tables, sentences: list[Sentence]) -> str:
    lines = []
    for heading, under in groupby(sentences, lambda it: tables.passage_heading.text(it.passage)):
        lines += [f"# {heading}"] if heading else []
        for lead, run in groupby(under, lambda it: it.lead):
            joint = " " if lead.endswith(" ") else "\n"  # a speech stays together; items and rows stay apart
            lines.append(lead + joint.join(it.text for it in run))
    return "\n".join(lines)
