"""A question, and those before it, become a Reading. Each kind is tried in turn; when none fits, it is a fact."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date

from enzyme.questions.reader import follow_ups
from enzyme.questions.reader.language.lexicon import is_plural
from enzyme.questions.reader.language.sentence import Sentence
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope.order import ORDERS
from enzyme.questions.reader.vocabulary import Vocabulary
from enzyme.questions.reader.wants import subjects, tasks
from enzyme.questions.reader.wants.facts import read_fact
from enzyme.questions.reader.wants.lists import read_list
from enzyme.questions.reader.wants.occasions import read_occasions
from enzyme.questions.reader.wants.summaries import read_summary
from enzyme.questions.reading import Reading
from enzyme.search.listing.scope import Condition
from enzyme.search.when import may_name_period

LONGEST_THREAD = 6
LONGEST_READ_WORDS = 60  # anything longer is pasted text, and is searched for as it is
MOST_WORDS_IN_BARE_LIST = 4  # that is, in one that names no kind of note
LONGEST_VALUE_WORDS = 3
MOST_WORDS_BESIDE_PERIOD = 4
_MEASURING = ("count", "sum", "amount", "average")
_LISTING = ("links_to", "links_from", "orphan", "note", "tagged", "folder")
_SCOPING = ("note", "tagged", "folder", "not", "latest")


class Reader:
    def __init__(self, vocabulary: Vocabulary, today: date, given: Sequence[Condition]) -> None:
        """`given` is the caller's scope, such as a folder, which holds whatever the question says."""
        self._vocabulary, self._today, self._given = vocabulary, today, given

    def read(self, question: str, earlier: Sequence[str] = ()) -> Reading:
        previous = None
        for text in earlier[-LONGEST_THREAD:]:
            previous = self._read_after(previous, Sentence(text))
        return self._read_after(previous, Sentence(question))

    def _read_after(self, previous: Reading | None, sentence: Sentence) -> Reading:
        if len(sentence.tokens) > LONGEST_READ_WORDS:
            return Reading("fact", sentence.question, thread=[sentence.question])
        alone = self._read_alone(sentence)
        alone.thread = [sentence.question]
        if not previous or not follow_ups.follows(self._parse(sentence), alone, previous):
            return alone
        reading = follow_ups.read_follow_up(self._parse(sentence, previous.conditions), previous)
        if not reading:
            return alone
        first, *later = previous.thread  # the first sets the topic, so it is never dropped
        reading.thread = [first, *later[2 - LONGEST_THREAD :], sentence.question]
        return reading

    def _read_alone(self, sentence: Sentence) -> Reading:
        for read in list(self._readers_for(sentence)):
            if reading := read(self._parse(sentence)):
                return reading
        return Reading("fact", sentence.question)

    def _parse(self, sentence: Sentence, inherited: Sequence[Condition] = ()) -> Parse:
        return Parse(sentence, self._vocabulary, self._today, [*self._given, *inherited])

    def _readers_for(self, sentence: Sentence) -> Iterator[Callable[[Parse], Reading | None]]:
        """Those worth trying, in order. Most questions of fact need none, and so cost no more than a search."""
        if sentence.has_role("briefing"):
            yield subjects.read_briefing
        if sentence.has_role("comparison"):
            yield subjects.read_comparison
        if sentence.has_role("timeline", "change", "history"):
            yield subjects.read_timeline
        if sentence.has_role("themes", "vault", "catching_up", "summary"):
            yield subjects.read_themes
        if tasks.may_ask_for_tasks(sentence):
            yield tasks.read_tasks
        if sentence.has_role("summary"):
            yield read_summary
        if self._may_list(sentence):
            yield read_list
        asks_when = sentence.word(0) == "when" and sentence.has_a("speaker")
        if asks_when or sentence.has_role("last_time", "first_time", "occasion", "count"):
            yield read_occasions
        if not sentence.has_role("summary") and _may_sum_up(sentence):
            yield read_summary
        if sentence.has_marks or sentence.has_role(*_SCOPING) or sentence.free("number"):
            yield read_fact

    def _may_list(self, sentence: Sentence) -> bool:
        vocabulary = self._vocabulary
        if sentence.has_marks or sentence.has_role(*_MEASURING, *_LISTING):
            return True
        if sentence.is_a(0, "opens_fact") and not sentence.cue_after(0, "list"):
            return sentence.word(0) == "where" and sentence.has_role("mentions")
        nouns = [word for word in sentence.words if vocabulary.names_collection(word)]
        may_pick_some = sentence.has_role(*ORDERS) or sentence.is_a(0, "opens_list") or sentence.cue_after(0, "list")
        if any(map(is_plural, nouns)) or (nouns and may_pick_some):
            return True
        is_brief = sum(not sentence.is_cue(at) for at in sentence.topic("doing")) <= MOST_WORDS_IN_BARE_LIST
        return is_brief and not sentence.is_a(0, "auxiliary") and self._may_name_property(sentence)

    def _may_name_property(self, sentence: Sentence) -> bool:
        vocabulary = self._vocabulary
        if not vocabulary.columns:
            return False
        if any(vocabulary.may_name_key(sentence.word(at)) for at in sentence.topic()):
            return True
        return vocabulary.may_name_value([sentence.phrase(span) for span in sentence.spans(LONGEST_VALUE_WORDS)])


def _may_sum_up(sentence: Sentence) -> bool:
    if sentence.has_marks or sentence.last_word == "about":
        return True
    return len(sentence.topic("asking")) <= MOST_WORDS_BESIDE_PERIOD and may_name_period(sentence.question)
