"""Evidence for a model to put in words: for a fact, a summary, a comparison, a timeline or a briefing."""

from dataclasses import replace
from datetime import date

import numpy as np

from enzyme.arrays import Array, ranges
from enzyme.questions.answers.request import FACT_TOKENS, Request, as_many_as_fit, counted
from enzyme.questions.answers.tabular import list_tasks
from enzyme.questions.evidence import Evidence, Want
from enzyme.search.covering.cover import Covering, cover
from enzyme.search.excerpts import BYTES_PER_TOKEN
from enzyme.search.filters import Filters
from enzyme.search.listing.order import Order, in_order
from enzyme.search.listing.scope import Condition
from enzyme.search.listing.tasks import TaskFilter
from enzyme.search.quoting import gist_instead_of, quoted, result_bytes
from enzyme.search.results import Findings, Result

TIMELINE_NOTES = 60
TIMELINE_SIMILARITY_SHARE = 0.3  # of the best match's
TIMELINE_TOKENS, BRIEFING_TOKENS = 1200, 1200  # unless the caller sets a budget; more adds wait, and little else
TASKS_SHARE, OWN_NOTE_SHARE = 0.25, 0.5  # of a briefing


def find_fact(request: Request) -> Evidence:
    """A scope that fits is read whole. A summary of a topic is a search too, with more room."""
    reading = request.reading
    is_fact = reading.want != "summary"
    budget = request.budget or (
        min(request.fact_budget, request.wide_budget) if is_fact else min(2 * FACT_TOKENS, request.wide_budget)
    )
    notes = request.limited_scope() if request.conditions else None
    words = "Search of " + request.scope_words("notes") if request.conditions else "Search of all notes"
    is_named = reading.order or any(condition.slot == "named" for condition in request.conditions)
    if notes is not None and is_named and notes.any() and _text_bytes(request, notes) <= budget * BYTES_PER_TOKEN:
        whole = _cover(request, notes, budget)
        if whole.share == 1:
            return Evidence(reading.want, f"{request.scope_words()}, read whole", None, None, whole.results)
    found = _search(request, reading.query, notes, budget, may_trim=is_fact and request.budget is None)
    for typed, others in found.matched.items():
        words += f"; “{typed}” taken as {', '.join(others)}"
    if days := found.date_range:
        ends = " ".join(f"{word} {day}" for word, day in (("from", days.since), ("to", days.until)) if day)
        words += f"; {'only' if days.strict else 'favouring'} those {days.field} {ends}"
    want: Want = "fact" if is_fact else "summary"
    return Evidence(want, words, None, None, found.results, familiarity=found.familiarity, date_range=found.date_range)


def sum_up(request: Request) -> Evidence:
    notes = request.limited_scope()
    covering = _cover(request, notes, request.wide_budget)
    words = f"Summary of {request.scope_words('notes')}: {counted(int(notes.sum()), 'note')}"
    return _covered(request, words, covering.results, covering.share)


def compare(request: Request) -> Evidence:
    """The shorter sides go first, and leave what they do not need to the longer."""
    sides, query = request.reading.sides, request.reading.query
    scopes = [request.scope(side) for side in sides]
    sizes = [_text_bytes(request, notes) for notes in scopes]
    room, covered, by_side = request.wide_budget, 0.0, {}
    for done, side in enumerate(np.argsort(sizes, kind="stable").tolist()):
        budget = max(1, room // (len(sides) - done))
        covering = _cover(request, scopes[side], budget)
        results = covering.results
        if query and covering.share < 1:
            results = _search(request, query, scopes[side], budget).results
        by_side[side], covered = results, covered + covering.share * sizes[side]
        room -= sum(map(result_bytes, results)) // BYTES_PER_TOKEN + 1
    words = "Comparison of " + " and ".join(f"notes {side.words}" for side in sides)
    results = [result for side in range(len(sides)) for result in by_side[side]]
    return _covered(request, words, results, covered / max(1, sum(sizes)))


def trace(request: Request) -> Evidence:
    """The best passage on the subject from each note, spread over the whole time that the notes span."""
    query, snapshot = request.reading.query, request.vocabulary.snapshot
    if not query:
        summary = sum_up(request)
        return replace(summary, reading=summary.reading.replace("Summary", "Timeline", 1))
    filters = Filters(within=request.scope())
    found = snapshot.searcher.catalyze(snapshot.ask(query), TIMELINE_NOTES, None, filters, False, request.today)
    least = TIMELINE_SIMILARITY_SHARE * max((it.similarity for it in found.results), default=0)
    matches = [result for result in found.results if result.similarity >= least]
    spread, budget = _spread_over_time(matches), request.budget or min(TIMELINE_TOKENS, request.wide_budget)
    if len(kept := as_many_as_fit(spread, budget)) < len(spread):
        kept = as_many_as_fit((gist_instead_of(request.tables, result, query) for result in spread), budget)
    kept.sort(key=lambda result: (result.date, result.file_path))
    span = f", {kept[0].date} to {kept[-1].date}" if kept else ""
    words = (
        f"Timeline of “{query}” in {request.scope_words('notes')}: {len(kept)} of {counted(len(matches), 'note')}{span}"
    )
    return Evidence("timeline", words, None, None, kept, familiarity=found.familiarity)


def follow_catalyst(request: Request, passages: Array) -> Evidence:
    """The passages that it was written about, in date order. If they do not all fit, each note's first comes first."""
    tables, notes = request.tables, request.tables.passage_note[passages]
    passages = passages[request.scope()[notes]]
    notes = tables.passage_note[passages]
    place_in_note = np.arange(len(notes)) - notes.searchsorted(notes)
    results = (quoted(tables, passage, passage) for passage in passages[place_in_note.argsort(kind="stable")].tolist())
    kept = as_many_as_fit(results, request.budget or min(TIMELINE_TOKENS, request.wide_budget))
    kept.sort(key=lambda result: (result.date, result.file_path, result.line_start))
    words = f"A catalyst, with what it was written about in {counted(len({it.file_path for it in kept}), 'note')}"
    return Evidence("fact", words, None, None, kept, familiarity="well" if kept else "none")


def brief(request: Request, person: Condition) -> Evidence:
    """Their own note, the latest mentions of them, and the open tasks that name them."""
    tables, subject = request.tables, person.subject
    assert subject
    assert subject.homes is not None
    room = request.budget or min(BRIEFING_TOKENS, request.wide_budget)
    of_tasks = replace(request, given=[*request.given, person], budget=int(room * TASKS_SHARE))
    tasks = list_tasks(of_tasks, TaskFilter()).results
    room -= sum(map(result_bytes, tasks)) // BYTES_PER_TOKEN + 1
    home = request.scope(Condition("", subject.homes, "named"))
    own = _cover(request, home, int(room * OWN_NOTE_SHARE)).results
    room -= sum(map(result_bytes, own)) // BYTES_PER_TOKEN + 1

    latest = in_order(tables, request.scope(person), Order("date", is_descending=True)).tolist()
    mentions = (
        quoted(tables, passage, passage)
        for note in latest
        for passage in tables.passages_of(note)
        if subject.is_in(tables.shown_text(passage))
    )
    kept = as_many_as_fit(mentions, room)
    parts = f"their note, {counted(len(kept), 'recent mention')} and {counted(len(tasks), 'open task')}"
    words = f"Briefing {subject.words}: {parts}"
    return Evidence("summary", words, None, None, own + kept + tasks)


def _covered(request: Request, words: str, results: list[Result], share: float) -> Evidence:
    if not results:
        return Evidence(request.reading.want, words, None, None, [], familiarity="none")
    extent = "read whole" if share >= 1 else f"{max(share, 0.01):.0%} of the text, from end to end"
    extent += ", partly in a model's gists" if any(result.gist for result in results) else ""
    return Evidence(request.reading.want, f"{words}; {extent}", None, None, results, coverage=round(share, 3))


def _cover(request: Request, notes: Array, budget: int) -> Covering:
    return cover(request.vocabulary.snapshot, in_order(request.tables, notes, Order("date")), budget)


def _search(request: Request, query: str, notes: Array | None, budget: int, may_trim: bool = False) -> Findings:
    snapshot = request.vocabulary.snapshot
    return snapshot.searcher.evidence(snapshot.ask(query), budget, Filters(within=notes), request.today, may_trim)


def _text_bytes(request: Request, notes: Array) -> int:
    tables, rows = request.tables, np.flatnonzero(notes)
    return int(tables.passage_text.sizes_of(ranges(tables.note_start[rows], tables.note_size[rows])).sum())


def _spread_over_time(matches: list[Result]) -> list[Result]:
    """Best first, but each next one is also as far in time as it can be from those before it."""
    days = np.array([date.fromisoformat(result.date).toordinal() for result in matches])
    similarities = np.array([result.similarity for result in matches]) + 1e-6
    distances, order = np.full(len(matches), np.ptp(days) if matches else 0), list[int]()
    while len(order) < len(matches):
        merits = similarities * np.log2(2 + distances)
        merits[order] = -1
        order.append(int(merits.argmax()))
        distances = np.minimum(distances, np.abs(days - days[order[-1]]))
    return [matches[at] for at in order]
