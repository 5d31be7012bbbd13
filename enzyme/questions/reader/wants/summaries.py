"""Reading a question as a request to sum up some notes, a period or a topic."""

from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope import kinds, logic, notes
from enzyme.questions.reader.scope.conditions import read_conditions
from enzyme.questions.reader.scope.notes import Named
from enzyme.questions.reader.scope.periods import read_periods
from enzyme.questions.reader.wants.facts import read_fact
from enzyme.questions.reading import Reading
from enzyme.search.listing import naming
from enzyme.search.listing.order import Order

REQUEST_WORDS = 5  # a request names what it wants within its first words
MOST_WORDS_TO_CLASSIFY = 3


def read_summary(parse: Parse) -> Reading | None:
    """A named note or a period, with nothing else asked of it, is such a request too."""
    sentence = parse.sentence
    cue = sentence.cue("summary")
    if sentence.cue("last_time", "first_time", "count"):  # "when was the last review?"
        return None
    sentence.take(cue)
    is_about_notes = bool(cue) or sentence.last_word == "about"
    named, order = _read_scope(parse, is_about_notes)
    conditions = logic.combined(parse)
    if named:
        conditions.append(naming.called(parse.tables, [it.note for it in named]))
    for span in sentence.free("link"):
        conditions.append(notes.linking_to_unwritten(parse, span))
        sentence.take(span)
    sentence.take_cues("summary", "list", "changed", "pointer")

    topic = sentence.topic("asking")
    asks_a_fact = (sentence.is_a(0, "opens_detail") and not cue) or _asks_one_about_another(parse, named)
    has_scope = bool(conditions or order or (cue and parse.given))
    if has_scope and not asks_a_fact and (not topic or (not cue and _sounds_like_summary(parse, topic))):
        return Reading("summary", conditions=conditions, order=order)
    if cue and cue.start < REQUEST_WORDS and (topic or asks_a_fact):
        return _summary_of_topic(parse, cue)
    return None


def _read_scope(parse: Parse, is_about_notes: bool) -> tuple[list[Named], Order | None]:
    """Plain words name notes only where the question is plainly about notes."""
    kinds.read_marked(parse)
    if not is_about_notes:
        named = notes.take_linked(parse)
        read_periods(parse)
        return named, None
    named, order = notes.take_named(parse, long_names_only=True), None
    read_periods(parse)
    named += notes.take_numbered(parse)
    if not named and (parse.sentence.cue("latest", "earliest") or kinds.names_several(parse)):
        kinds.read_head(parse)
        order = read_conditions(parse)
    named += notes.take_named(parse)
    if named:
        notes.take_kind_after(parse, named[-1])
    elif not parse.head:
        kinds.read_head(parse)  # "my reading", "the garden"
    return named, order


def _asks_one_about_another(parse: Parse, named: list[Named]) -> bool:
    """As in "what does [[Roof]] say about [[Ada]]?"."""
    return len(named) > 1 and "about" in parse.sentence.words[named[0].span.stop : named[1].span.start]


def _sounds_like_summary(parse: Parse, topic: list[int]) -> bool:
    """For wordings that no cue covers: whether the nearest example, under the embedder, is a summary."""
    sentence = parse.sentence
    if len(topic) > MOST_WORDS_TO_CLASSIFY or any(map(sentence.is_capitalized, topic)):
        return False
    return parse.vocabulary.meanings.want_of(" ".join(sentence.untaken_text().split())) == "summary"


def _summary_of_topic(parse: Parse, cue: range) -> Reading:
    """A search, in whatever scope a fact would have had."""
    sentence = parse.sentence
    fact = read_fact(parse.anew())
    query = sentence.text_after(cue[-1]) if cue.start == 0 else sentence.question
    return Reading("summary", query.strip(), fact.conditions, fact.order)
