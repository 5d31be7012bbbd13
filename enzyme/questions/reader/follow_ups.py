"""Whether a question follows on from the last one, and what it then asks: "only the long ones", "and in June?"."""

from dataclasses import replace

from enzyme.questions.reader.language.sentence import Sentence
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.wants.lists import read_list
from enzyme.questions.reader.wants.occasions import read_occasions
from enzyme.questions.reader.wants.summaries import read_summary
from enzyme.questions.reader.wants.tasks import read_tasks
from enzyme.questions.reading import Reading
from enzyme.search.listing.scope import Condition, meeting_all
from enzyme.text.terms import term_ids

MOST_WORDS_IN_FOLLOW_UP = 3


def follows(parse: Parse, alone: Reading, previous: Reading) -> bool:
    """`alone` is how the question reads with nothing before it."""
    sentence = parse.sentence
    if sentence.cue_after(0, "narrowing") or _points_at_rows(sentence):
        return True
    if alone.conditions:
        return False
    if alone.want == "fact":
        return _leans_on_last_topic(sentence) or _stays_in_scope(parse, previous)
    # "Which is the longest?" and "what is the average rating?" do not say of what.
    is_of_nothing = (
        (alone.order or alone.measure) and not sentence.has_a("possessive") and "notes" not in sentence.words
    )
    return bool(is_of_nothing and previous.want in ("list", "count"))


def read_follow_up(parse: Parse, previous: Reading) -> Reading | None:
    """The parse's `given` must include the previous conditions."""
    if reading := _same_kind(parse, previous) or _summary_of_same(parse.anew(), previous):
        kept = _kept(parse.anew(), previous.conditions, reading.conditions)
        return replace(reading, conditions=kept + reading.conditions, order=reading.order or previous.order)
    return _more_on_same_topic(parse.anew().sentence, previous)


def _same_kind(parse: Parse, previous: Reading) -> Reading | None:
    sentence = parse.sentence
    if previous.tasks:
        return read_tasks(parse, previous)
    if previous.conditions and not previous.query and sentence.has_role("task"):
        return read_tasks(parse)
    if previous.occasions:
        return read_occasions(parse, previous)
    if previous.want in ("list", "count") and not sentence.has_role("summary"):
        return read_list(parse, previous)
    return None


def _summary_of_same(parse: Parse, previous: Reading) -> Reading | None:
    is_asked = parse.sentence.has_role("summary") or previous.want == "summary"
    return read_summary(parse) if previous.conditions and is_asked else None


def _more_on_same_topic(sentence: Sentence, previous: Reading) -> Reading | None:
    topic = sentence.topic("going_on", "pointer")
    if len(topic) > MOST_WORDS_IN_FOLLOW_UP and not _points_at_rows(sentence):
        return None
    is_of_lines = previous.tasks or previous.occasions or previous.measure
    if not topic and previous.want != "fact" and not is_of_lines:  # "tell me more"
        return replace(previous, want="summary" if previous.want in ("list", "count") else previous.want)
    first_question = previous.thread[0] if previous.query or not previous.conditions else ""
    query = first_question if first_question and not topic else f"{sentence.question} {first_question}".strip()
    return Reading("fact", query, [] if previous.tasks else previous.conditions, previous.order)


def _kept(parse: Parse, old: list[Condition], new: list[Condition]) -> list[Condition]:
    """ "What about June?" takes the place of May, where "only the long ones" narrows what there was."""
    is_widened = parse.sentence.has_role("widening") or parse.sentence.word(0) == "and"

    def is_replaced(condition: Condition) -> bool:
        rivals = [other for other in new if other.slot == condition.slot]
        is_contradicted = not meeting_all([condition, *rivals], parse.vocabulary.everything).any()
        return bool(rivals) and (is_widened or is_contradicted)

    return [condition for condition in old if not is_replaced(condition)]


def _points_at_rows(sentence: Sentence) -> bool:
    """ "Which of those…", and "which have I finished?" with no noun at all."""
    if sentence.word(0) == "which" and sentence.is_a(1, "auxiliary") and sentence.word(1) not in ("is", "was"):
        return True
    return sentence.has_a("plural_pointer") and "these days" not in sentence.phrase(range(len(sentence.words)))


def _leans_on_last_topic(sentence: Sentence) -> bool:
    """ "Why?", "tell me more" and "when was that?" have no subject of their own. "Who is Will?" has."""
    has_name = sentence.has_marks or any(map(sentence.is_capitalized, range(len(sentence.words))))
    if has_name or sentence.has_a("possessive") or not sentence.words:
        return False
    topic = sentence.topic("going_on", "pointer")
    if all(sentence.is_cue(at) for at in topic):
        return True
    pointer = sentence.cue("pointer")
    is_pointing = pointer and not sentence.is_a(pointer.stop, "calendar")  # "this week" points at nothing
    return bool(is_pointing and len(topic) <= MOST_WORDS_IN_FOLLOW_UP)


def _stays_in_scope(parse: Parse, previous: Reading) -> bool:
    """After a summary, a short question whose words are all in the same notes is about them."""
    terms = term_ids(parse.sentence.text_of(parse.sentence.topic()))
    was_read = previous.want == "summary" or any(it.slot == "named" for it in previous.conditions)
    if not (was_read and previous.conditions and 0 < len(terms) <= MOST_WORDS_IN_FOLLOW_UP):
        return False
    scope = meeting_all(previous.conditions, parse.vocabulary.everything)
    return all(scope[notes].any() for notes in parse.snapshot.ranker.note_keywords.documents(terms))
