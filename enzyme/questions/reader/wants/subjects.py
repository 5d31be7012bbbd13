"""Reading a question that follows a subject across notes: a briefing, a comparison, a timeline, or the themes."""

from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope import kinds, logic, notes
from enzyme.questions.reader.scope.days import find_days, find_days_ahead
from enzyme.questions.reader.scope.periods import during, read_periods
from enzyme.questions.reading import Reading
from enzyme.search.listing import naming
from enzyme.search.listing.scope import Condition

_ASKS_FOR_CHANGE = ("how has", "how have", "how did my", "how did our", "has my", "have my")


def read_briefing(parse: Parse) -> Reading | None:
    sentence = parse.sentence
    if not sentence.take_cues("briefing"):
        return None
    named = notes.take_named(parse, "of_meetings")
    if days := find_days_ahead(parse):
        sentence.take(days.span)
    if len(named) != 1 or sentence.topic("asking", "meeting", "of_meetings"):
        return None
    return Reading("summary", person=notes.about(parse, named[0]))


def read_comparison(parse: Parse) -> Reading | None:
    """Its sides are notes, or else periods, or else tags and folders."""
    sentence = parse.sentence
    if not sentence.take_cues("comparison"):
        return None
    sides = [naming.called(parse.tables, [named.note]) for named in notes.take_named(parse)]
    if len(sides) < 2:
        sides += _periods_compared(parse)
    kinds.read_marked(parse)
    if len(sides) < 2:
        sides += [found.condition for found in parse.found]
        parse.found.clear()
    if len(sides) < 2:
        return None
    return Reading("comparison", sentence.text_of(sentence.topic("asking")), logic.combined(parse), sides=sides)


def read_timeline(parse: Parse) -> Reading | None:
    sentence = parse.sentence
    asks_for_change = sentence.cue("change") and sentence.phrase(range(3)).startswith(_ASKS_FOR_CHANGE)
    if not (sentence.cue("timeline") or asks_for_change or _asks_for_own_history(parse)):
        return None
    is_sorting = sentence.cue("timeline") and sentence.is_cue(len(sentence.words) - 1, "earliest", "sort")
    if is_sorting and kinds.names_several(parse):  # "my meetings, chronologically" is a list
        return None
    sentence.take_cues("timeline", "change", "history", "summary")
    kinds.read_marked(parse)
    if days := find_days(parse):
        parse.add(days.span, during(parse, days))
    topic = sentence.topic("of_views")
    if not (topic or parse.found or parse.given):
        return None
    return Reading("timeline", sentence.text_of(topic), logic.combined(parse))


def read_themes(parse: Parse) -> Reading | None:
    sentence = parse.sentence
    has_cue = sentence.take_cues("themes")
    is_of_vault = sentence.cue("vault") and not sentence.cue("count")
    is_of_vault = is_of_vault and (sentence.cue("summary") or (sentence.word(0) == "what" and not _is_query(parse)))
    is_catching_up = sentence.cue_before(len(sentence.words), "catching_up") or sentence.words == ("overview",)
    if not (has_cue or is_of_vault or is_catching_up):
        return None
    sentence.take_cues("summary", "vault", "list")
    kinds.read_marked(parse)
    read_periods(parse)
    if has_cue and kinds.names_several(parse):
        kinds.read_head(parse)
    if sentence.topic("asking", "of_themes") or (parse.found and not has_cue):  # with a scope, it is a summary
        return None
    return Reading("themes", conditions=logic.combined(parse))


def _is_query(parse: Parse) -> bool:
    """ "What notes have I written?" is a list, where "what is in my notes?" asks for their themes."""
    return "have" in parse.sentence.words[1:3] or parse.sentence.is_a(1, "any_note")


def _asks_for_own_history(parse: Parse) -> bool:
    """That of "my knee", or of something that has a note. The history of Rome is a fact."""
    sentence = parse.sentence
    cue = sentence.cue("history")
    if not cue or not all(sentence.is_a(at, "grammar", "of_views") for at in range(cue.start)):
        return False
    start = cue.stop + 1 if sentence.word(cue.stop) == "the" else cue.stop
    subject = range(start, len(sentence.words))
    if not subject:
        return False
    is_linked = sentence.tokens[start].kind == "link"
    return sentence.is_a(start, "possessive") or is_linked or notes.note_called(parse, subject) is not None


def _periods_compared(parse: Parse) -> list[Condition]:
    """Read one at a time, since "March to May" would otherwise be a single stretch of days."""
    sentence, sides = parse.sentence, []
    length = len(sentence.words)
    joint = next((at for at in range(1, length) if sentence.is_a(at, "joining")), 0)
    for other_half in (range(joint, length), range(joint + 1)):
        taken = set(sentence.taken)
        sentence.take(other_half)
        days = find_days(parse)
        sentence.taken = taken
        if days:
            sentence.take(days.span)
            sides.append(during(parse, days))
    return sides
