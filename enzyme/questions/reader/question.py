"""A question, and those before it, become a Reading. Each kind is tried in turn; when none fits, it is a fact."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from enzyme.questions.reader import lists, prose, tasks
from enzyme.questions.reader.lexicon import is_plural, lexicon, singular
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.sentence import Sentence
from enzyme.questions.reader.vocabulary import Vocabulary
from enzyme.questions.reading import Reading
from enzyme.search.listing.scope import Condition, meeting_all
from enzyme.search.when import may_name_period
from enzyme.text.terms import term_ids

LONGEST_THREAD = 6
LONGEST_READ_WORDS = 60  # anything longer is pasted text, and is searched for as it is
MOST_WORDS_IN_FOLLOW_UP = 3
MOST_WORDS_BESIDE_PERIOD = 4
WORDS_BEFORE_HEAD = 4
_LISTING_CUES = frozenset(
    (
        "count",
        "sum",
        "amount",
        "average",
        "last_time",
        "first_time",
        "links_to",
        "links_from",
        "orphan",
        "note",
        "occasion",
    )
)
_SCOPING_CUES = frozenset(("tagged", "folder", "not", "latest"))
_POINTS_AT_A_LIST = frozenset(("ones", "those", "these", "them", "they"))


class Reader:
    def __init__(self, vocabulary: Vocabulary, today: date, given: Sequence[Condition]) -> None:
        """`given` is the caller's scope, such as a folder, which holds whatever the question says."""
        self._vocabulary, self._today, self._given = vocabulary, today, given

    def read(self, question: str, earlier: Sequence[str] = ()) -> Reading:
        reading = None
        for text in (*earlier[-LONGEST_THREAD:], question):
            reading = self._next(Sentence(text), reading)
        assert reading
        return reading

    def _next(self, sentence: Sentence, previous: Reading | None) -> Reading:
        if len(sentence.tokens) > LONGEST_READ_WORDS:
            return Reading("fact", sentence.question, thread=[sentence.question])
        if previous and _points_at_last_answer(sentence):
            return self._followed_up(sentence, previous) or self._alone(sentence)
        reading = self._alone(sentence)
        is_plain_fact = reading.want == "fact" and not reading.conditions
        if previous and is_plain_fact and (_leans_on_last_topic(sentence) or self._stays_in(sentence, previous)):
            return self._followed_up(sentence, previous) or reading
        return reading

    def _followed_up(self, sentence: Sentence, previous: Reading) -> Reading | None:
        reading = self._follow_up(sentence, previous)
        if reading:
            first, *later = previous.thread  # the first sets the topic, so it is never dropped
            reading.thread = [first, *later[2 - LONGEST_THREAD :], sentence.question]
        return reading

    def _alone(self, sentence: Sentence) -> Reading:
        def parse() -> Parse:
            return Parse(sentence, self._vocabulary, self._today, self._given)

        sentence.taken.clear()
        roles, is_marked = sentence.roles, not all(sentence.plain)
        reading = None
        if (
            not roles.isdisjoint(prose.CUES)
            or "vault" in roles
            or sentence.word(len(sentence.plain) - 1) in ("on", "to")
        ):
            readers = (prose.read_briefing, prose.read_comparison, prose.read_timeline, prose.read_themes)
            reading = next(filter(None, (read(parse()) for read in readers)), None)
        if not reading and not roles.isdisjoint(tasks.CUES):
            reading = tasks.read_tasks(parse(), None)
        if not reading and "summary" in roles:
            reading = prose.read_summary(parse())
        if not reading and (is_marked or self._may_list(sentence)):
            reading = lists.read_list(parse(), None) or lists.read_occasions(parse(), None)
        if not reading and "summary" not in roles and (is_marked or _may_sum_up(sentence)):
            reading = prose.read_summary(parse())
        has_number = any(token.kind == "number" for token in sentence.tokens)
        if not reading and (is_marked or has_number or "note" in roles or not roles.isdisjoint(_SCOPING_CUES)):
            reading = prose.read_fact(parse())
        reading = reading or Reading("fact", sentence.question)
        reading.thread = [sentence.question]
        return reading

    def _may_list(self, sentence: Sentence) -> bool:
        """Most questions of fact fail this at once, and so cost no more than a search."""
        sentence.taken.clear()
        if not sentence.roles.isdisjoint(_LISTING_CUES):
            return True
        nouns = [word for word in sentence.plain if self._vocabulary.names_collection(word)]
        is_ranked = not sentence.roles.isdisjoint(("latest", "earliest", "highest", "lowest"))
        if any(map(is_plural, nouns)) or (nouns and (is_ranked or sentence.word(0) in ("which", "what", "who"))):
            return True
        is_brief = len(sentence.rest(lexicon().doing)) <= MOST_WORDS_IN_FOLLOW_UP
        plurals = [
            word for word in sentence.plain[:WORDS_BEFORE_HEAD] if is_plural(word) and word not in lexicon().filler
        ]
        if any(self._vocabulary.properties.has_value(singular(word)) for word in plurals):
            return True
        if not is_brief or sentence.word(0) not in ("what", "which", "who", "anything", "show", "list"):
            return False
        names_key = any(map(self._vocabulary.properties.column, sentence.plain))
        return names_key or (("i" in sentence.plain or sentence.word(0) == "who") and bool(self._vocabulary.columns))

    def _follow_up(self, sentence: Sentence, previous: Reading) -> Reading | None:
        def parse() -> Parse:
            return Parse(sentence, self._vocabulary, self._today, [*self._given, *previous.conditions])

        reading = None
        if previous.tasks:
            reading = tasks.read_tasks(parse(), previous)
        elif previous.occasions:
            reading = lists.read_occasions(parse(), previous)
        elif previous.want in ("list", "count") and "summary" not in sentence.roles:
            reading = lists.read_list(parse(), previous)
        elif previous.conditions and not previous.query and "task" in sentence.roles:
            reading = tasks.read_tasks(parse(), None)
        if not reading and previous.conditions and (previous.want != "fact" or "summary" in sentence.roles):
            reading = prose.read_summary(parse())
        sentence.taken.clear()
        if reading:
            kept = self._kept(
                previous.conditions,
                reading.conditions,
                is_widened=bool(sentence.cue("widening")) or sentence.word(0) == "and",
            )
            return replace(reading, conditions=kept + reading.conditions, order=reading.order or previous.order)

        telling = sentence.rest(lexicon().going_on, _pointers())
        if len(telling) > MOST_WORDS_IN_FOLLOW_UP and _POINTS_AT_A_LIST.isdisjoint(sentence.plain):
            return None
        if not telling and previous.want != "fact" and not (previous.tasks or previous.occasions or previous.measure):
            return replace(previous, want="summary" if previous.want in ("list", "count") else previous.want)
        topic = previous.thread[0] if previous.query or not previous.conditions else ""
        query = f"{sentence.question} {topic}".strip() if telling or not topic else topic
        return Reading("fact", query, [] if previous.tasks else previous.conditions, previous.order)

    def _stays_in(self, sentence: Sentence, previous: Reading) -> bool:
        """After a summary, a short question whose words are all in the same notes is about them."""
        sentence.taken.clear()
        terms = term_ids(sentence.text_of(sentence.rest()))
        is_summed_up = previous.want == "summary" or any(it.slot == "named" for it in previous.conditions)
        if not (is_summed_up and previous.conditions and 0 < len(terms) <= MOST_WORDS_IN_FOLLOW_UP):
            return False
        scope = meeting_all(previous.conditions, self._vocabulary.everything)
        return all(scope[notes].any() for notes in self._vocabulary.snapshot.ranker.note_keywords.documents(terms))

    def _kept(self, old: list[Condition], new: list[Condition], *, is_widened: bool) -> list[Condition]:
        """ "What about June?" takes the place of May, where "only the long ones" narrows what there was."""

        def is_replaced(condition: Condition) -> bool:
            rivals = [other for other in new if other.slot == condition.slot]
            is_contradicted = not meeting_all([condition, *rivals], self._vocabulary.everything).any()
            return bool(rivals) and (is_widened or is_contradicted)

        return [condition for condition in old if not is_replaced(condition)]


def _pointers() -> frozenset[str]:
    return frozenset(phrase[0] for cues in lexicon().cues.values() for phrase, role in cues if role == "pointer")


def _may_sum_up(sentence: Sentence) -> bool:
    sentence.taken.clear()
    rest = sentence.rest(lexicon().asking)
    if sentence.word(len(sentence.plain) - 1) == "about":
        return True
    return len(rest) <= MOST_WORDS_BESIDE_PERIOD and may_name_period(sentence.question)


def _points_at_last_answer(sentence: Sentence) -> bool:
    narrowing = sentence.cue("narrowing")
    is_pointing = not _POINTS_AT_A_LIST.isdisjoint(sentence.plain) and "days" not in sentence.plain
    return bool(narrowing and narrowing.start == 0) or is_pointing


def _leans_on_last_topic(sentence: Sentence) -> bool:
    """ "Why?", "tell me more" and "when was that?" have no subject of their own. "Who is Will?" has."""
    sentence.taken.clear()
    if not all(sentence.plain) or any(token.text[0].isupper() and token.plain != "i" for token in sentence.tokens[1:]):
        return False
    if any(word in ("my", "our") for word in sentence.plain) or not sentence.tokens:
        return False
    telling = sentence.rest(lexicon().going_on, _pointers())
    pointer = sentence.cue("pointer")
    is_pointing = pointer and sentence.word(pointer.stop) not in ("week", "month", "year", "morning")
    is_all_frame = all(sentence.is_cue(at) for at in telling)
    return is_all_frame or bool(is_pointing and len(telling) <= MOST_WORDS_IN_FOLLOW_UP)
