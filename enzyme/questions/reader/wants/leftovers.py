"""The words of a list or a sum that no step has explained: each is harmless, or a topic, or the end of the reading."""

from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope.conditions import MOST_UNKNOWN_WORDS, is_mere_verb, unknown_words
from enzyme.search.listing import naming


def account_for_the_rest(parse: Parse, *, is_count: bool, is_measure: bool) -> bool:
    """False if some word that may matter would be ignored."""
    sentence = parse.sentence
    mention, is_requested = sentence.cue("mentions"), bool(is_count or parse.is_plural or sentence.cue("list"))
    if is_measure:
        _read_activity(parse)
    _take_frame(parse, is_count=is_count, is_measure=is_measure)
    unknown = [at for at in unknown_words(parse) if not _is_harmless(parse, at)]
    if not unknown or (len(unknown) == 1 and is_mere_verb(parse, unknown[0])):
        return True
    if not _is_one_phrase(parse, unknown):
        return False
    span = range(unknown[0], unknown[-1] + 1)
    is_topic = _is_mentioned(parse, span, mention) if mention else is_requested and _is_a_topic(parse, span)
    if is_topic:
        parse.add(span, naming.saying(parse.snapshot, sentence.text_of(unknown)))
        parse.is_guess = True
    return is_topic


def _read_activity(parse: Parse) -> None:
    """The "ran" of "my average mood on days when I ran"."""
    sentence = parse.sentence
    for at in range(1, len(sentence.words)):
        opens_clause = sentence.word(at - 1) in ("when", "where") or sentence.is_cue(at - 1, "occasion")
        if not (opens_clause and sentence.is_a(at, "speaker")):
            continue
        words = [it for it in unknown_words(parse, "meeting") if it > at]
        is_tested = any(span.start > at and condition.slot != "period" for span, condition in parse.found)
        if words and not is_tested and _is_one_phrase(parse, words):
            parse.add(range(words[0], words[-1] + 1), naming.recording(parse.snapshot, sentence.text_of(words)))
            parse.is_guess = True


def _take_frame(parse: Parse, *, is_count: bool, is_measure: bool) -> None:
    sentence = parse.sentence
    # "Find" asks for the list in "find my books", but not in "what did Ada find?".
    requests = [it for it in sentence.cues("list") if not _has_subject(parse, it.start)]
    sentence.take(*[it for it in requests if not sentence.is_cue(it.start, "not")])  # the "all" of "all but"
    sentence.take_frame("note", "mentions", "written", "narrowing", "pointer")
    if any(condition.slot == "about" for _, condition in parse.found):
        sentence.take_frame("links_to", "links_from")
    if is_count:
        sentence.take_frame("sum")
    if is_measure and not sentence.cue("per_day"):
        sentence.take_frame("occasion")


def _has_subject(parse: Parse, position: int) -> bool:
    sentence = parse.sentence
    return sentence.is_a(position, "asking_verb") and any(word in ("did", "does") for word in sentence.words[:position])


def _is_harmless(parse: Parse, position: int) -> bool:
    """ "Films I watched" and "plants that like shade". But not "plants I can eat" or "plants that I like"."""
    sentence = parse.sentence
    leads_to_test = any(condition.column and span.start > position for span, condition in parse.found)
    if _leads_to_a_place(parse, position):
        return True
    if sentence.is_a(position, "needing"):
        return leads_to_test and not sentence.has_a("speaker")
    return sentence.is_a(position, "doing") and (leads_to_test or not sentence.has_a("ability"))


def _leads_to_a_place(parse: Parse, position: int) -> bool:
    """The verb of "papers published in Memory" or "plants that grow in shade", where the place is a value."""
    sentence, head = parse.sentence, parse.head
    if not head or position < head.stop or sentence.word(position + 1) not in ("in", "at") or sentence.is_cue(position):
        return False
    is_verb = sentence.word(position).endswith("ed") or sentence.word(position - 1) in ("that", "which")
    is_of_head = all(sentence.word(at) in ("that", "which", "are", "were") for at in range(head.stop, position))
    places = (sentence.before_articles(span.start) for span, condition in parse.found if condition.values)
    return is_verb and is_of_head and position + 1 in places


def _is_one_phrase(parse: Parse, positions: list[int]) -> bool:
    """A few words together, with one small word between them at most."""
    sentence = parse.sentence
    if any(sentence.is_a(at, "vague") or sentence.number(at) for at in positions):
        return False
    return len(positions) <= MOST_UNKNOWN_WORDS and positions[-1] - positions[0] <= len(positions)


def _is_mentioned(parse: Parse, span: range, mention: range) -> bool:
    """As in "notes that mention mortar", or "where pricing came up"."""
    return mention.start < span.start or parse.sentence.is_a(mention.start, "intransitive")


def _is_a_topic(parse: Parse, span: range) -> bool:
    """As in "mushroom recipes", or "spent on coffee"."""
    sentence = parse.sentence
    if any(sentence.is_cue(at) or sentence.is_a(at, "doing") for at in span):
        return False
    if parse.head and span.stop == parse.head.start:
        is_adjective = sentence.word(span[-1]).endswith(("est", "ed", "ly"))
        return parse.has_kind and not is_adjective
    is_introduced = sentence.is_a(sentence.before_articles(span.start), "topic_lead")
    return is_introduced and bool(parse.has_kind or parse.used_columns)
