"""Reading a question about days: "How many times did I run?", "Which days did I swim?", "When did I last see Ada?"."""

from enzyme.artifact.tables import CREATED
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope import kinds, logic
from enzyme.questions.reader.scope.conditions import MOST_UNKNOWN_WORDS, is_mere_verb, read_conditions
from enzyme.questions.reader.scope.periods import date_column
from enzyme.questions.reader.wants.lists import keeps_counting
from enzyme.questions.reading import Occasions, Reading
from enzyme.search.listing.order import Order
from enzyme.search.listing.scope import Condition
from enzyme.text.terms import term_ids

_BY_DAY = ("day", "days", "dates")


def read_occasions(parse: Parse, previous: Reading | None = None) -> Reading | None:
    sentence = parse.sentence
    end = _last_or_first(parse)
    counting, noun = sentence.cue("count"), _noun_of_occasion(parse)
    is_how_often = bool(counting and sentence.word(counting[-1]) in ("often", "frequently"))
    is_plainly_asked = bool(end or noun or is_how_often or previous)
    if not is_plainly_asked and not (counting and {"did", "done"}.intersection(sentence.words)):
        return None
    if not (end or previous or sentence.has_a("first_person") or (noun and parse.vocabulary.columns)):
        return None
    is_latest = bool(end and sentence.is_cue(end.start, "last_time", "latest"))
    sentence.take(end, noun, None if end else counting or sentence.cue("list"))

    kinds.read_marked(parse)
    kinds.read_head(parse)
    parse.is_plural |= bool(noun and sentence.phrase(noun).endswith("s"))
    order = read_conditions(parse, lambda condition: _holds_for_dated_notes(parse, condition))
    sentence.take_frame("narrowing", "pointer", "sum", "note", "list")
    conditions = logic.combined(parse)
    activity = _activity(parse, conditions, order)
    if activity is None or not logic.is_settled(parse):
        return None
    if not (activity or previous or order or _names_something(conditions)):
        return None
    if activity and not (end or previous or sentence.has_a("first_person")):
        return None
    if not is_plainly_asked and not _counts_doings(parse, activity, conditions):
        return None

    words = sentence.text_of(activity)
    occasions = Occasions(words, term_ids(words), is_by_day=bool(noun and sentence.phrase(noun) in _BY_DAY))
    if previous and previous.occasions and not activity:
        occasions = previous.occasions
    if end and not order:
        parse.narrow_kinds(*(it for it in conditions if it.values and not activity))  # "Japanese" restaurants
        order = Order(date_column(parse, end.stop) or "date", is_latest, limit=1)
    is_count = not end and bool(counting or keeps_counting(parse, previous))
    return Reading("count" if is_count else "list", conditions=conditions, order=order, occasions=occasions)


def _last_or_first(parse: Parse) -> range | None:
    """ "When did I last…", or the "last" of "when did Ada and I last meet?". Not that of "last year"."""
    sentence = parse.sentence
    if cue := sentence.first_cue("last_time", "first_time"):
        return cue
    if sentence.word(0) != "when" or not sentence.has_a("speaker"):
        return None
    ends = (cue for cue in sentence.cues("latest", "earliest") if sentence.phrase(cue) in ("last", "first"))
    return next((cue for cue in ends if sentence.is_a(cue.start - 1, "speaker") or not sentence.word(cue.stop)), None)


def _noun_of_occasion(parse: Parse) -> range | None:
    """The "days" of "which days", "how many days" or "the last three days I ran". Not that of "days ago"."""
    sentence = parse.sentence
    for noun in sentence.cues("occasion"):
        is_asked_for = noun.start == 0 or sentence.cue_before(noun.start, "count", "list", gap=2)
        is_ranked = sentence.cue_before(noun.start, "highest", "lowest", gap=1) or (
            sentence.is_a(noun.stop, "speaker") and sentence.cue_before(noun.start, "latest", "earliest", gap=1)
        )
        is_the_clock = sentence.phrase(range(noun.start - 1, noun.stop)) == "what time"
        if (is_asked_for or is_ranked) and not is_the_clock:
            return noun
    return None


def _holds_for_dated_notes(parse: Parse, condition: Condition) -> bool:
    """In "when did I last bake bread", the tag on the recipes is not what is meant."""
    if (condition.notes & (parse.tables.note_stated_days[:, CREATED] > 0)).any():
        return True
    return bool(condition.column) and any((condition.notes & it.holders).any() for it in parse.columns("date"))


def _names_something(conditions: list[Condition]) -> bool:
    return any(condition.slot != "period" for condition in conditions)


def _activity(parse: Parse, conditions: list[Condition], order: Order | None) -> list[int] | None:
    """The words that a day's note must hold, or None if the question asks for more than that."""
    sentence = parse.sentence
    words = sentence.unexplained()
    if _names_something(conditions) or len(words) > 1:  # "see Ada" and "go swimming" need no "see" or "go"
        words = [at for at in words if not sentence.is_a(at, "meeting")]
    if parse.used_columns:
        words = [at for at in words if not sentence.is_a(at, "doing")]
        if len(words) == 1 and is_mere_verb(parse, words[0]):
            return []
    is_about_time = any(sentence.is_a(at, "calendar") or sentence.is_cue(at, "occasion") for at in words)
    if len(words) > MOST_UNKNOWN_WORDS or is_about_time or any(sentence.is_a(at, "vague") for at in words):
        return None
    return words


def _counts_doings(parse: Parse, activity: list[int], conditions: list[Condition]) -> bool:
    """ "How many runs did I do" counts occasions, as does "how many migraines did I have in May"."""
    sentence = parse.sentence
    is_one_noun = not activity or (sentence.word(activity[-1]).endswith("s") and activity[-1] - activity[0] <= 1)
    if not is_one_noun or bool(activity) == _names_something(conditions):
        return False
    has_period = any(condition.slot == "period" for condition in conditions)
    verbs = {"do", "done", "go", "log", "logged"} | ({"have"} if has_period else set())
    return not verbs.isdisjoint(sentence.words)
