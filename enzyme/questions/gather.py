"""A question's whole journey: it is read, and the kind of answer that it wants is gathered."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import get_args

from enzyme.errors import EnzymeError
from enzyme.questions.answers import passages, tabular
from enzyme.questions.answers.occasions import list_occasions
from enzyme.questions.answers.request import FACT_TOKENS, Request
from enzyme.questions.answers.themes import find_themes
from enzyme.questions.answers.totals import add_up
from enzyme.questions.evidence import Evidence, Want
from enzyme.questions.reader.question import Reader
from enzyme.questions.reader.vocabulary import Vocabulary
from enzyme.questions.reading import Reading
from enzyme.search.catalysts import evidence_for
from enzyme.search.filters import listed
from enzyme.search.listing.properties import require_structure
from enzyme.search.listing.scope import Condition
from enzyme.search.listing.tasks import TaskFilter


def gather(
    vocabulary: Vocabulary,
    question: str,
    earlier: Sequence[str],
    want: Want | None,
    given: list[Condition],
    budget: int | None,
    window: int | None,
    today: date,
    fact_budget: int | None,
) -> Evidence:
    question = question.encode(errors="replace").decode()
    if not want and len(found := evidence_for(vocabulary.tables, vocabulary.visibility, question)):
        request = Request(vocabulary, Reading("fact", question), given, budget, window, today)
        return replace(passages.follow_catalyst(request, found), thread=[question])
    reading = Reader(vocabulary, today, given).read(question, listed(earlier))
    if want and want != reading.want:
        reading = _overruled(reading, want, question, has_scope=bool(given))
    evidence = _answered(Request(vocabulary, reading, given, budget, window, today, fact_budget or FACT_TOKENS))
    return replace(evidence, thread=reading.thread)


def _overruled(reading: Reading, want: Want, question: str, *, has_scope: bool) -> Reading:
    """The caller knows what it wants. The question's scope holds as far as it was understood."""
    if want not in get_args(Want):
        raise EnzymeError(f"{want!r} is not a want. Use one of {', '.join(get_args(Want))}.")
    has_scope = has_scope or bool(reading.conditions)
    plain = Reading(want, "", reading.conditions, reading.order, thread=reading.thread)
    if want == "tasks" or (want == "count" and reading.tasks):
        return replace(plain, tasks=reading.tasks or TaskFilter())
    if want in ("list", "count") and reading.want in ("list", "count"):
        return replace(reading, want=want)
    if want == "themes" or (want in ("list", "count", "summary") and has_scope):
        return plain
    # With no scope to list, all notes would be a wrong answer, so the words are searched for.
    return replace(plain, want=want if want in ("summary", "timeline") else "fact", query=question)


def _answered(request: Request) -> Evidence:
    reading = request.reading
    if reading.tasks:
        require_structure(request.tables)
        return tabular.list_tasks(request, reading.tasks)
    if reading.measure:
        return add_up(request, reading.measure)
    if reading.occasions:
        return list_occasions(request, reading.occasions) or _searched_instead(request)
    if reading.want in ("list", "count"):
        return tabular.list_notes(request)
    if reading.person:
        return passages.brief(request, reading.person)
    if reading.sides:
        return passages.compare(request)
    if reading.want == "themes":
        return find_themes(request)
    if reading.want == "timeline":
        return passages.trace(request)
    if reading.want == "summary" and not reading.query:
        return passages.sum_up(request)
    return passages.find_fact(request)


def _searched_instead(request: Request) -> Evidence:
    reading = request.reading
    return passages.find_fact(replace(request, reading=Reading("fact", " ".join(reading.thread))))
