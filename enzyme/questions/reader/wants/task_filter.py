"""The state, dates and number of the tasks that a question asks for."""

from datetime import date, timedelta
from typing import cast

from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope.days import find_days, find_days_ahead
from enzyme.questions.reader.scope.order import take_limit
from enzyme.search.listing.tasks import ANY_STATE, TaskDate, TaskFilter, TaskState

STATES = ("open", "cancelled", "started", "done")  # where cues overlap, as in "to be done", the first wins
NEGATION_REACH_WORDS = 3
_NEGATED: dict[str, tuple[TaskState, ...]] = {
    "done": ("open",),
    "open": ("done", "cancelled"),
    "started": ("unstarted",),
    "cancelled": ("open", "done"),
}


def read_task_filter(parse: Parse, inherited: TaskFilter) -> TaskFilter | None:
    """None if the question asks for days that a filter cannot hold."""
    sentence = parse.sentence
    is_undated = _take_undated(parse)
    overdue = sentence.first_cue("overdue")
    ranking = sentence.first_cue("soonest")
    ranking = ranking if ranking and overdue and overdue.start in ranking else None  # "most overdue"
    sentence.take_cues("overdue")
    wanted = inherited._replace(states=_take_states(parse) or inherited.states)
    dated = _with_days(parse, wanted, overdue)
    if dated and is_undated:
        dated = dated._replace(which="due", has_date=False)
    return dated and _with_limit(parse, dated, ranking)


def _take_negation(parse: Parse, position: int) -> bool:
    """A "not" shortly before this position, with nothing of its own to deny."""
    sentence = parse.sentence
    negation = sentence.cue_before(position, "not", gap=NEGATION_REACH_WORDS)
    if not negation:
        return False
    between = range(negation.stop, position)
    if not all(sentence.is_a(at, "grammar") or sentence.is_cue(at, "due", "scheduled") for at in between):
        return False
    sentence.take(negation)
    return True


def _take_undated(parse: Parse) -> bool:
    """ "With no due date". But "not due" is the start of a period."""
    sentence = parse.sentence
    for cue in sentence.cues("due"):
        if sentence.word(cue[-1]) != "due" and _take_negation(parse, cue.start):
            sentence.take(cue)
            return True
    return sentence.take_cues("undated")


def _take_states(parse: Parse) -> tuple[TaskState, ...]:
    sentence = parse.sentence
    cues = {role: cue for role in STATES if (cue := sentence.cue(role))}
    states: tuple[TaskState, ...] = ()
    if sentence.take_cues("any_status"):
        states = ANY_STATE
    elif negated := next((role for role, cue in reversed(cues.items()) if _take_negation(parse, cue.start)), None):
        states = _NEGATED[negated]
    elif joint := _joint_between(parse, list(cues.values())):
        sentence.take(joint)
        states = cast(tuple[TaskState, ...], tuple(cues))
    elif "done" in cues and sentence.has_a("obliging"):  # "what must I finish?"
        states = ("open",)
    elif cues:
        states = (cast(TaskState, next(iter(cues))),)
    sentence.take(*list(sentence.cues(*STATES)))
    return states


def _joint_between(parse: Parse, cues: list[range]) -> list[int]:
    """The "or" of "done or cancelled"."""
    joints = (first.stop for first in cues for second in cues if second.start == first.stop + 1)
    return [at for at in joints if parse.sentence.word(at) in ("or", "and")]


def _with_days(parse: Parse, wanted: TaskFilter, overdue: range | None) -> TaskFilter | None:
    sentence, today = parse.sentence, parse.today
    which = _which_date(parse, wanted)
    days = find_days(parse) if which in ("done", "written") else find_days_ahead(parse)
    if days and days.gap:
        return None
    if days:
        sentence.take(days.span)
        says_due = overdue or wanted.days or sentence.has_a("due_key") or "deadlines" in sentence.words
        is_open_ended = days.first == date.min or days.last == date.max
        if which == "due" and not says_due and not is_open_ended:
            which = "planned"
        first = days.first
        if overdue and sentence.word(overdue.stop) in ("or", "and"):  # "overdue or due today"
            sentence.take([overdue.stop])
            first = date.min
        elif overdue:
            return wanted._replace(which="due", days=(first, min(days.last, today - timedelta(1))))
        return wanted._replace(which=which, days=(first, days.last), is_outside=_take_negation(parse, days.span.start))
    if overdue:
        past = (date.min, today - timedelta(1))
        return wanted._replace(which="due", days=past, is_outside=_take_negation(parse, overdue.start))
    if sentence.take_cues("upcoming"):
        return wanted._replace(which="due", days=(today, date.max), is_outside=False)
    if (sentence.cue("due", "scheduled") or "deadlines" in sentence.words) and not sentence.cue("sort"):
        return wanted._replace(which=which, has_date=True)
    return wanted


def _which_date(parse: Parse, wanted: TaskFilter) -> TaskDate:
    sentence = parse.sentence
    if sentence.cue("due"):
        return "due"
    if sentence.cue("scheduled"):
        return "scheduled"
    if sentence.take_cues("starting"):
        return "start"
    if wanted.states == ("done",):
        return "done"
    if sentence.cue("written") or sentence.has_a("any_note"):
        return "written"
    return "due" if wanted.which == "done" else wanted.which


def _with_limit(parse: Parse, wanted: TaskFilter, ranking: range | None) -> TaskFilter:
    """Such as "my next task", or "the last three that I finished"."""
    sentence, is_done = parse.sentence, wanted.states == ("done",)
    cue = ranking or sentence.cue("soonest") or (sentence.cue("latest") if is_done else None)
    if not cue or sentence.is_cue(cue.start, "task", "to_do"):  # "next actions"
        return wanted
    limit = take_limit(parse, cue) or (1 if sentence.has_a("one_task") else None)
    sentence.take(cue)
    if is_done:
        return wanted._replace(which="done", latest_first=sentence.is_cue(cue.start, "latest"), limit=limit)
    if sentence.phrase(cue) == "next" and not wanted.days:
        return wanted._replace(limit=limit, days=(parse.today, date.max))
    return wanted._replace(limit=limit)
