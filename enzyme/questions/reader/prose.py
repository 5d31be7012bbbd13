"""Reading a question whose answer a model puts in words: a summary, comparison, timeline, briefing, themes or fact."""

from enzyme.questions.reader import quantities, subjects
from enzyme.questions.reader.lexicon import is_plural, lexicon
from enzyme.questions.reader.lists import read_conditions
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.periods import find_days, read_period
from enzyme.questions.reading import Reading
from enzyme.search.listing import naming
from enzyme.search.listing.scope import Condition, in_period

CUES = ("summary", "comparison", "timeline", "change", "briefing", "themes")
REQUEST_WORDS = 5  # a request names what it wants within its first words
MOST_WORDS_TO_CLASSIFY = 3
_INSIDE = ("in", "from", "inside", "within")
_TELLS = ("say", "says", "note", "mention", "mentions", "list", "lists", "cover", "covers")
_OF_A_VIEW = frozenset("thinking view views opinion feelings feeling attitude approach history story mind".split())  # noqa: SIM905
_OF_A_MEETING = frozenset("meeting call chat 1 catch lunch coffee seeing next tomorrow today before later".split())  # noqa: SIM905


def read_briefing(parse: Parse) -> Reading | None:
    sentence = parse.sentence
    if not sentence.take_cues("briefing"):
        return None
    notes = _named_notes(parse, is_bare_allowed=True, ignored=_OF_A_MEETING)
    if days := find_days(parse, looks_ahead=True):
        sentence.take(days.span)
    sentence.take_cues("briefing")
    if len(notes) != 1 or sentence.rest(lexicon().asking, lexicon().meeting, _OF_A_MEETING):
        return None
    span, note = notes[0]
    typed = sentence.typed(span) if sentence.word(span.start) else ""
    return Reading("summary", person=naming.about_note(parse.snapshot, note, typed))


def read_comparison(parse: Parse) -> Reading | None:
    sentence = parse.sentence
    if not sentence.take_cues("comparison"):
        return None
    sides = [naming.called(parse.tables, [note]) for _, note in _named_notes(parse, is_bare_allowed=True)]
    if len(sides) < 2:
        sides += _periods_compared(parse)
    subjects.read_marked(parse)
    if len(sides) < 2:
        sides, parse.found = sides + [found.condition for found in parse.found], []
    if len(sides) < 2:
        return None
    return Reading("comparison", sentence.text_of(sentence.rest(lexicon().asking)), parse.conditions(), sides=sides)


def read_timeline(parse: Parse) -> Reading | None:
    sentence = parse.sentence
    opening = sentence.phrase(range(3))
    is_change = sentence.cue("change") and opening.startswith(
        ("how has", "how have", "how did my", "has my", "have my")
    )
    is_history = "history of my" in " ".join(sentence.plain)
    if not (sentence.cue("timeline") or is_change or is_history):
        return None
    sentence.take_cues("timeline", "change", "summary")
    subjects.read_marked(parse)
    if days := find_days(parse):
        parse.add(days.span, in_period(parse.tables, days.first, days.last))
    rest = sentence.rest(_OF_A_VIEW, frozenset(("show", "give", "make", "build", "happened")))
    return (
        Reading("timeline", sentence.text_of(rest), parse.conditions()) if rest or parse.found or parse.given else None
    )


def read_themes(parse: Parse) -> Reading | None:
    sentence = parse.sentence
    is_of_vault = (
        sentence.cue("vault") and (sentence.cue("summary") or sentence.word(0) == "what") and not sentence.cue("count")
    )
    is_bare = sentence.phrase(range(len(sentence.plain))).endswith(
        ("an overview", "been up to", "working on")
    ) or sentence.plain == ("overview",)
    has_cue = sentence.take_cues("themes")
    if not (has_cue or is_of_vault or is_bare):
        return None
    sentence.take_cues("summary", "vault", "list")
    subjects.read_marked(parse)
    read_period(parse)
    if not has_cue and (parse.found or ("have" in sentence.plain[1:3] and not is_bare)):
        return None
    if sentence.rest(
        lexicon().asking, frozenset(("most", "keep", "keeps", "days", "often", "biggest", "common", "big"))
    ):
        return None
    return Reading("themes", conditions=parse.conditions())


def read_summary(parse: Parse) -> Reading | None:
    """A named note or a period, with nothing else asked of it, is a request to sum it up."""
    sentence = parse.sentence
    cue = sentence.cue("summary")
    is_requested = bool(cue and cue.start < REQUEST_WORDS)
    sentence.take(*list(sentence.cues("summary")))
    subjects.read_marked(parse)
    is_about_notes = bool(cue) or sentence.word(len(sentence.plain) - 1) == "about"
    notes = _named_notes(parse, is_bare_allowed=is_about_notes, shortest=2)
    read_period(parse)
    order = None
    if is_about_notes:
        notes += _numbered_notes(parse)
        if not notes and (sentence.cue("latest", "earliest") or subjects.names_several(parse)):
            subjects.read_head(parse)
            order = read_conditions(parse)
        notes += _named_notes(parse, is_bare_allowed=True)
        if not notes and not parse.head:
            subjects.read_head(parse)  # "my reading", "the garden"
    if notes and parse.vocabulary.names_collection(sentence.word(notes[-1][0].stop)):  # "the roof project"
        sentence.take(range(notes[-1][0].stop, notes[-1][0].stop + 1))
    conditions = parse.conditions()
    conditions += [naming.called(parse.tables, [note for _, note in notes])] if notes else []
    conditions += [_unknown_link(parse, span) for span in sentence.free("link")]
    sentence.take_cues("list", "changed", "pointer")
    rest = sentence.rest(lexicon().asking)
    has_scope = bool(conditions or order or (cue and parse.given))
    asks_a_fact = sentence.word(0) in ("who", "when", "where", "why") and not cue
    asks_a_fact |= len(notes) > 1 and "about" in sentence.plain[notes[0][0].stop : notes[1][0].start]
    if has_scope and not asks_a_fact and (not rest or (not cue and _sounds_like_summary(parse, rest))):
        return Reading("summary", conditions=conditions, order=order)
    if not is_requested or not (rest or asks_a_fact):
        return None
    scope = read_fact(Parse(sentence, parse.vocabulary, parse.today, parse.given))
    query = sentence.question[sentence.tokens[cue[-1]].end :] if cue and cue.start == 0 else sentence.question
    return Reading("summary", query.strip(), scope.conditions, scope.order)


def read_fact(parse: Parse) -> Reading:
    """Only what is plainly meant as a scope narrows a search: "in Paris" is not the note called Paris."""
    sentence, order = parse.sentence, None
    subjects.read_marked(parse)
    parse.found = [found for found in parse.found if found.condition.notes.any()]
    _read_left_out(parse)
    inside, around = _numbered_notes(parse), list[Condition]()
    for span, note in _named_notes(parse, is_bare_allowed=False):
        is_inside = sentence.word(span.start - 1) in _INSIDE or sentence.word(span.stop) in _TELLS
        if is_inside or sentence.word(span.start - 2) == "according":
            inside.append((span, note))
        else:
            around += [naming.called(parse.tables, [note]), naming.about_note(parse.snapshot, note)]
    for span in sentence.spans() if "note" in sentence.plain else ():
        if sentence.word(span.stop) == "note" and (titled := subjects.named_note(parse, span)) is not None:
            inside.append((span, titled))
            sentence.take(span)
    latest = sentence.cue("latest")
    if latest and not inside and parse.vocabulary.names_collection(sentence.word(latest.stop)):
        subjects.read_head(parse)
        order = quantities.read_order(parse) if parse.head == range(latest.stop, latest.stop + 1) else None
        if order:
            subjects.read_things(parse)
        else:
            parse.found = [found for found in parse.found if found.span != parse.head]

    conditions = parse.conditions()
    if inside:
        conditions.append(naming.called(parse.tables, [note for _, note in inside]))
    elif around:
        for other in around[1:]:
            around[0] = around[0].either(other)
        conditions.append(around[0])
    is_narrowed = inside or any(it.is_negated for it in conditions)
    return Reading("fact", sentence.untaken_text().strip() if is_narrowed else sentence.question, conditions, order)


def _named_notes(
    parse: Parse, *, is_bare_allowed: bool, shortest: int = 1, ignored: frozenset[str] = frozenset()
) -> list[tuple[range, int]]:
    sentence, notes = parse.sentence, []
    for span in [*sentence.free("link"), *(sentence.free("quote") if is_bare_allowed else ())]:
        if (note := parse.snapshot.find(sentence.tokens[span.start].text)) is not None:
            notes.append((span, note))
            sentence.take(span)
    for partly in (False, True) if is_bare_allowed else ():
        for span in sentence.spans():
            phrase = sentence.phrase(span)
            is_other = ignored.union(lexicon().asking).issuperset(phrase.split()) or (
                is_plural(phrase) and parse.vocabulary.collections(phrase)
            )
            is_date = all(sentence.tokens[at].kind == "number" for at in span) and len(phrase) > 3
            if len(span) < shortest or is_other or is_date or (partly and shortest > 1):
                continue
            if (note := subjects.named_note(parse, span, partly=partly)) is not None:
                notes.append((span, note))
                sentence.take(span)
    return sorted(notes, key=lambda found: found[0].start)


def _numbered_notes(parse: Parse) -> list[tuple[range, int]]:
    """ "Meeting 8" is the note of that name, or the note 8 in Meetings/."""
    sentence, vocabulary, notes = parse.sentence, parse.vocabulary, []
    for number in sentence.free("number"):
        span, kind = range(number.start - 1, number.stop), sentence.word(number.start - 1)
        if not kind.isalpha() or kind in lexicon().filler or not sentence.is_free(span):
            continue
        found = [subjects.named_note(parse, span)]
        if found == [None] and vocabulary.names_collection(kind) and (kinds := vocabulary.collections(kind)):
            found = [note for note in vocabulary.notes_partly_called(sentence.phrase(number)) if kinds[0].notes[note]]
        is_inside = (
            sentence.word(span.start - 1) in (*_INSIDE, "at", "of", "during") or sentence.word(span.stop) in _TELLS
        )
        if len(found) == 1 and found[0] is not None and (is_inside or not sentence.is_free(range(span.start))):
            notes.append((span, found[0]))
            sentence.take(span)
    return notes


def _read_left_out(parse: Parse) -> None:
    """ "…, not clippings". A "not" in mid-sentence is part of the question."""
    sentence = parse.sentence
    for cue in [*sentence.cues("leave_out"), *sentence.cues("not")]:
        start = cue.stop + next(
            at for at in range(4) if sentence.word(cue.stop + at) not in ("the", "my", "in", "from") or at == 3
        )
        before = sentence.question[: sentence.tokens[cue.start].start].rstrip()
        for span in (range(start, start + size) for size in (3, 2, 1) if start + size <= len(sentence.plain)):
            phrase = sentence.phrase(span)
            is_last = span.stop == len(sentence.plain) and phrase.endswith("s")
            is_apart = sentence.cue_after(cue.start, "leave_out") or not before or before[-1] in ",;(?.-–—" or is_last
            if is_apart and sentence.is_free(span) and (kinds := parse.vocabulary.collections(phrase)):
                parse.add(span, kinds[0].negated(), range(cue.start, start))


def _periods_compared(parse: Parse) -> list[Condition]:
    """Read one at a time, since "March and May" would otherwise be a single span of days."""
    sentence, sides = parse.sentence, []
    joint = next(
        (at for at, word in enumerate(sentence.plain) if at > 1 and word in ("and", "with", "to", "vs", "versus")), 0
    )
    for other_half in (range(joint, len(sentence.plain)), range(joint + 1)):
        taken = set(sentence.taken)
        sentence.take(other_half)
        days = find_days(parse)
        sentence.taken = taken
        if days:
            sentence.take(days.span)
            sides.append(in_period(parse.tables, days.first, days.last))
    return sides


def _unknown_link(parse: Parse, span: range) -> Condition:
    parse.sentence.take(span)
    return naming.linking_to(parse.snapshot, parse.sentence.tokens[span.start].text.partition("|")[0])


def _sounds_like_summary(parse: Parse, rest: list[int]) -> bool:
    """For wordings that no cue covers: whether the nearest example, under the embedder, is a summary."""
    sentence = parse.sentence
    if len(rest) > MOST_WORDS_TO_CLASSIFY or any(sentence.tokens[at].text[0].isupper() for at in rest if at):
        return False
    return parse.vocabulary.meanings.want_of(" ".join(sentence.untaken_text().split())) == "summary"
