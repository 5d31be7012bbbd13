"""Reading a question as one about tasks."""

from datetime import date, timedelta
from typing import Literal

from enzyme.questions.reader import quantities, subjects
from enzyme.questions.reader.lexicon import lexicon
from enzyme.questions.reader.lists import MOST_UNKNOWN_WORDS
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.periods import find_days
from enzyme.questions.reading import Reading
from enzyme.search.listing import naming
from enzyme.search.listing.scope import Condition
from enzyme.search.listing.tasks import TaskDate, TaskFilter

CUES = ("task", "to_do", "overdue", "due")
_STATES = ("any_status", "open", "done", "cancelled", "started")
_FRAME = (
    *CUES,
    *_STATES,
    "list",
    "note",
    "mentions",
    "links_to",
    "sort",
    "sum",
    "narrowing",
    "pointer",
    "written",
    "scheduled",
    "tagged",
)
_ABOUT_A_TASK = frozenset("assigned assign owner owns needs supposed meant plate list project anywhere".split())  # noqa: SIM905
_NEVER_TASKS = ("why", "where", "who")


def read_tasks(parse: Parse, previous: Reading | None) -> Reading | None:
    sentence = parse.sentence
    is_named = bool(sentence.cue("task"))
    is_count = bool(sentence.cue("count"))
    asks_when = sentence.word(0) in ("when", "how") and not is_count and not previous
    if not (previous or sentence.cue(*CUES)) or asks_when or sentence.word(0) in _NEVER_TASKS:
        return None
    sentence.take_cues("count")
    subjects.read_marked(parse)
    subjects.read_things(parse, shortest=2, by_values=False)
    wanted = _state_and_dates(parse, previous.tasks if previous and previous.tasks else TaskFilter())
    sentence.take(*(span for role in CUES for span in list(sentence.cues(role))))
    if not (is_named or previous) and _lists_notes(parse):
        return None
    _read_subjects(parse)
    if sentence.cue("latest"):
        subjects.read_head(parse)
    order = quantities.read_order(parse) if parse.head else None
    sentence.take_frame(*_FRAME)
    rest = [at for at in sentence.rest(lexicon().doing, _ABOUT_A_TASK) if not sentence.cue_after(at, "not", "or")]
    if len(rest) > MOST_UNKNOWN_WORDS:
        return None
    if rest:
        parse.add(range(rest[0], rest[-1] + 1), naming.saying(parse.snapshot, sentence.text_of(rest)))
    conditions = parse.conditions()

    # Where nothing was ever a checkbox, "the action items from the meeting" are to be found in its prose.
    tasks, everything = parse.vocabulary.tasks, parse.vocabulary.everything
    if (conditions or not is_named) and not len(tasks.select(TaskFilter("any"), conditions, everything)):
        return None
    return Reading("count" if is_count else "tasks", conditions=conditions, order=order, tasks=wanted)


def _state_and_dates(parse: Parse, wanted: TaskFilter) -> TaskFilter:
    sentence, today = parse.sentence, parse.today
    undated = next((cue for cue in sentence.cues("due") if sentence.cue_before(cue.start, "not", gap=3)), None)
    is_undated = bool(undated and sentence.phrase(undated) != "due") or "undated" in sentence.plain
    if is_undated:
        sentence.take(sentence.cue_before(undated.start, "not", gap=3) if undated else None)
        sentence.take(*(span for span in sentence.spans(1) if sentence.phrase(span) == "undated"))
    is_overdue = sentence.take_cues("overdue")
    wanted = wanted._replace(status=_status(parse) or wanted.status)
    which = _which_date(parse, wanted)
    days = find_days(parse, looks_ahead=which not in ("done", "written"))
    if days:
        sentence.take(days.span)
        span = (date.min if is_overdue else days.first, days.last)  # "overdue or due today"
        sentence.take_cues("or")
        wanted = wanted._replace(which=which, days=span)
    elif is_overdue:
        wanted = wanted._replace(which="due", days=(date.min, today - timedelta(1)))
    elif sentence.take_cues("upcoming"):
        wanted = wanted._replace(which="due", days=(today, date.max))
    elif is_undated:
        wanted = wanted._replace(which="due", has_date=False)
    elif (sentence.cue("due", "scheduled") or "deadlines" in sentence.plain) and not sentence.cue("sort"):
        wanted = wanted._replace(which=which, has_date=True)
    return _with_limit(parse, wanted)


def _status(parse: Parse) -> Literal["open", "done", "cancelled", "started", "any"] | None:
    sentence = parse.sentence
    done = sentence.cue("done")
    negation = done and sentence.cue_before(done.start, "not", gap=3)
    must = any(word in sentence.plain for word in ("need", "needs", "should", "must", "left", "still"))
    if sentence.take_cues("any_status"):
        return "any"
    if negation or sentence.cue("open") or (done and must):
        sentence.take(negation)
        status = "open"
    else:
        status = next((role for role in ("cancelled", "started", "done") if sentence.cue(role)), "")
    sentence.take(*(span for role in _STATES for span in list(sentence.cues(role))))
    return status or None  # type: ignore[return-value]


def _which_date(parse: Parse, wanted: TaskFilter) -> TaskDate:
    sentence = parse.sentence
    if sentence.cue("due"):
        return "due"
    if sentence.cue("scheduled"):
        return "scheduled"
    if any(word in ("start", "starts", "starting") for word in sentence.plain):
        sentence.take(*(span for span in sentence.spans(1) if sentence.phrase(span).startswith("start")))
        return "start"
    if wanted.status == "done":
        return "done"
    is_from_notes = sentence.cue("written") or any(it in sentence.plain for it in ("note", "notes"))
    return "written" if is_from_notes else wanted.which


def _with_limit(parse: Parse, wanted: TaskFilter) -> TaskFilter:
    """ "My next task", "the last three that I finished"."""
    sentence = parse.sentence
    cue = sentence.cue("soonest") or (sentence.cue("latest") if wanted.status == "done" else None)
    if not cue or sentence.cue_after(cue.start, "task"):
        return wanted
    count = next((at for at in (cue.stop, cue.start - 1) if sentence.number(at)), None)
    is_single = any(word in sentence.plain for word in ("task", "todo", "deadline", "one"))
    limit = int(sentence.number(count) or 1) if count is not None else 1 if is_single else None
    sentence.take(cue, None if count is None else range(count, count + 1))
    if wanted.status == "done":
        return wanted._replace(
            which="done", latest_first=sentence.role_of(cue, "soonest", "latest") == "latest", limit=limit
        )
    is_next = sentence.phrase(cue) == "next" and not wanted.days
    return wanted._replace(limit=limit, days=(parse.today, date.max) if is_next else wanted.days)


def _lists_notes(parse: Parse) -> bool:
    """ "Which invoices are due" asks for invoices."""
    sentence = parse.sentence
    nouns = (
        at
        for at in sentence.rest()
        if at <= 2 and sentence.word(at - 1) in ("", "which", "what", "many", "any", "my", "all")
    )
    return any(parse.vocabulary.names_collection(sentence.word(at)) for at in nouns)


def _read_subjects(parse: Parse) -> None:
    """A person or project is matched task by task. A property, such as a project's status, is the note's."""
    sentence = parse.sentence
    for span in sentence.free("link"):
        name = sentence.tokens[span.start].text
        note = parse.snapshot.find(name)
        parse.add(span, naming.linking_to(parse.snapshot, name) if note is None else _for_note(parse, note, span))
    subjects.read_links(parse)
    for partly in (False, True):
        for span in sentence.spans():
            is_tag = parse.vocabulary.tags(sentence.phrase(span)) and partly
            if not is_tag and (note := subjects.named_note(parse, span, partly=partly)) is not None:
                parse.add(span, _for_note(parse, note, span))
                if parse.vocabulary.names_collection(sentence.word(span.stop)):  # "the kitchen project"
                    sentence.take(range(span.stop, span.stop + 1))
    if not sentence.cue("latest"):
        subjects.read_things(parse)


def _for_note(parse: Parse, note: int, span: range) -> Condition:
    sentence = parse.sentence
    if sentence.word(span.start - 1) in ("in", "inside") or sentence.word(span.stop) == "note":
        return naming.called(parse.tables, [note])
    return naming.about_note(parse.snapshot, note, sentence.typed(span) if sentence.word(span.start) else "")
