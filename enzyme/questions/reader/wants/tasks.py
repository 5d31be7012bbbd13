"""Reading a question as one about tasks: whose they are, and what they are about."""

from enzyme.questions.reader.language.lexicon import is_plural
from enzyme.questions.reader.language.sentence import Sentence
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope import kinds, logic, notes, things
from enzyme.questions.reader.scope.conditions import MOST_UNKNOWN_WORDS, unknown_words
from enzyme.questions.reader.scope.notes import Named
from enzyme.questions.reader.scope.order import read_order
from enzyme.questions.reader.wants.task_filter import read_task_filter
from enzyme.questions.reading import Reading
from enzyme.search.listing import naming
from enzyme.search.listing.scope import Condition
from enzyme.search.listing.tasks import ANY_STATE, TaskFilter, with_priority

_ROLES = ("task", "to_do", "owed", "waiting", "overdue", "due")
_FRAME = ("list", "note", "mentions", "links_to", "sort", "sum", "narrowing", "pointer", "written", "scheduled")


def read_tasks(parse: Parse, previous: Reading | None = None) -> Reading | None:
    sentence = parse.sentence
    is_count, needs_subject = bool(sentence.cue("count")), bool(sentence.cue("owed"))
    is_certain = bool(previous or sentence.cue("task"))  # "what is left" may ask for anything
    sentence.take_cues("count")
    kinds.read_marked(parse)
    things.read_long_names(parse, lambda condition: not condition.column or condition.slot == "kind")
    _read_markers(parse)
    cues = list(sentence.cues(*_ROLES))
    wanted = read_task_filter(parse, previous.tasks if previous and previous.tasks else TaskFilter())
    sentence.take(*cues)
    if not wanted or (not is_certain and _lists_notes(parse, cues)):
        return None

    _read_subjects(parse)
    if sentence.cue("latest"):  # "from my last meeting"
        kinds.read_head(parse)
    order = read_order(parse) if parse.head else None
    things.read_things(parse)
    if not _account_for_the_rest(parse):
        return None
    conditions = logic.combined(parse)
    if not logic.is_settled(parse) or (needs_subject and not conditions):
        return None

    # Where nothing was ever a checkbox, "the action items from the meeting" are to be found in its prose.
    ever = TaskFilter(wanted.states if parse.is_guess and not is_certain else ANY_STATE)
    has_any = len(parse.vocabulary.tasks.select(ever, conditions, parse.vocabulary.everything)) > 0
    if not has_any and (conditions or not is_certain):
        return None
    return Reading("count" if is_count else "tasks", conditions=conditions, order=order, tasks=wanted)


def may_ask_for_tasks(sentence: Sentence) -> bool:
    if sentence.is_a(0, "opens_detail") or (sentence.word(0) == "how" and not sentence.has_role("count")):
        return False
    if sentence.has_a("anything") and sentence.has_role("open", "done"):  # "unfinished things"
        return True
    state = sentence.first_cue("open", "done", "high_priority")
    if state and sentence.word(0) == "what" and all(sentence.is_a(at, "passive") for at in range(1, state.start)):
        return True  # "what has been completed?"
    return sentence.has_role("task", "to_do", "owed", "waiting", "overdue") or sentence.has_a("due_key")


def _lists_notes(parse: Parse, cues: list[range]) -> bool:
    """ "Which invoices are due" and "overdue invoices" ask for invoices. "What is due in my projects" does not."""
    sentence = parse.sentence
    first_cue = min((cue.start for cue in cues), default=0)
    for at in sentence.topic():
        if parse.vocabulary.names_collection(word := sentence.word(at)):
            is_its_adjective = at == first_cue + 1 and is_plural(word)
            if is_its_adjective or (at < first_cue and not sentence.is_a(sentence.before_articles(at), "topic_lead")):
                return True
    return False


def _read_markers(parse: Parse) -> None:
    """What a task's own text says of it: that it waits on someone, or its priority."""
    sentence = parse.sentence
    if cue := sentence.cue("waiting"):
        parse.add(cue, naming.saying(parse.snapshot, "waiting"))
    cue = sentence.first_cue("low_priority", "high_priority")
    if not cue or sentence.is_cue(cue.start, "soonest") or parse.vocabulary.tags(sentence.phrase(cue)):
        return
    if sentence.word(cue.start - 1) != "by":
        parse.add(cue, with_priority(parse.tables, is_high=not sentence.is_cue(cue.start, "low_priority")))


def _read_subjects(parse: Parse) -> None:
    """A person or project is matched task by task. A property, such as a project's status, is the note's."""
    sentence = parse.sentence
    for named in notes.take_linked(parse):
        parse.add(named.span, _for_note(parse, named))
    things.read_links(parse)
    for find in (notes.note_called, notes.note_partly_called):
        for span in sentence.spans():
            phrase = sentence.phrase(span)
            if find is notes.note_partly_called and parse.vocabulary.collections(phrase):
                continue
            if (note := find(parse, span)) is not None:
                parse.add(span, _for_note(parse, Named(span, note)))
                notes.take_kind_after(parse, Named(span, note))


def _for_note(parse: Parse, named: Named) -> Condition:
    sentence = parse.sentence
    if sentence.word(named.span.start - 1) in ("in", "inside") or sentence.word(named.span.stop) == "note":
        return naming.called(parse.tables, [named.note])
    return notes.about(parse, named)


def _is_said_of_tasks(parse: Parse, position: int) -> bool:
    """The "work" of "what should I work on?", but not that of "work tasks" or "tasks for work"."""
    sentence = parse.sentence
    is_a_topic = sentence.is_cue(position + 1, "task") or sentence.word(position - 1) in ("for", "at", "about")
    return sentence.is_a(position, "of_tasks") and not is_a_topic


def _account_for_the_rest(parse: Parse) -> bool:
    """A few words that the vault has no name for are looked for in the tasks' text."""
    sentence = parse.sentence
    sentence.take_frame(*_FRAME, "tagged")
    unknown = [at for at in unknown_words(parse) if not _is_said_of_tasks(parse, at)]
    if len(unknown) > MOST_UNKNOWN_WORDS or any(sentence.is_a(at, "vague") for at in unknown):
        return False
    if unknown:
        parse.add(range(unknown[0], unknown[-1] + 1), naming.saying(parse.snapshot, sentence.text_of(unknown)))
        parse.is_guess = True
    return True
