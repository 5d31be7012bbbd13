"""The days that a question names. search/when.py knows most phrases; these are those that lists and tasks add."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from enzyme.artifact.tables import CREATED
from enzyme.questions.reader.language.sentence import Sentence
from enzyme.questions.reader.parse import Parse
from enzyme.search.when import days_of, find_period
from enzyme.vault.dates import MONTHS, WEEKDAYS

DAY, WEEK, HALF_A_YEAR = timedelta(1), timedelta(7), timedelta(183)
MOST_DAYS_AHEAD = 36_500
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14, "month": 30}
_COMPARING = ("above", "below", "at_least", "at_most")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_MOST_RECENT = re.compile(r"most recent(?:ly)?")  # an order, and no period
_STATES_ITS_YEAR = re.compile(r"\d{4}|last|past|ago|this")
_LAST_SO_MANY = re.compile(r"(?:past|last) (?:\w+ (?:days|weeks)|week)\b")
_SINCE_THE_START = re.compile(r"\b(?:since|from) the (?:start|beginning) of$")
_UP_TO = re.compile(r"\b(?:by|on or before|no later than|up to)(?: the)?(?: end of)?(?: the)?$")


class Days(NamedTuple):
    span: range
    first: date
    last: date
    gap: tuple[date, date] | None = None  # the April of "March or May"


def find_days(parse: Parse) -> Days | None:
    """Looking back: a month with no year is the latest that the vault reaches."""
    created = parse.tables.note_days[:, CREATED]
    newest = date.fromordinal(created.max()) if len(created) and not parse.columns("date") else date.max
    days = _named(parse, newest)
    return days and _with_deadline(parse.sentence, days)


def find_days_ahead(parse: Parse) -> Days | None:
    """For a deadline: "Friday" is the next one, and a month with no year is the nearest."""
    sentence = parse.sentence
    if coming := _to_come(sentence, parse.today):
        return _with_deadline(sentence, coming)
    days = _named(parse, date.max)
    if not days:
        return None
    end = days.first if days.last == date.max else days.last
    if end < parse.today - HALF_A_YEAR and not _STATES_ITS_YEAR.search(sentence.phrase(days.span)):
        days = days._replace(first=_a_year_on(days.first), last=_a_year_on(days.last))
    return _with_deadline(sentence, days)


def _named(parse: Parse, newest: date) -> Days | None:
    sentence, today = parse.sentence, parse.today
    text = _MOST_RECENT.sub(lambda match: " " * len(match[0]), sentence.untaken_text().lower())
    period = find_period(text, today, newest)
    if not period:
        return _bare(sentence, min(today, newest))
    span = _span_replaced(sentence, text, period.rest)
    if not span:
        return None
    phrase = sentence.phrase(span)
    if sentence.word(span.start - 1) == "between":
        return Days(range(span.start - 1, span.stop), period.first, period.last)
    if period.last == today and _LAST_SO_MANY.search(phrase) and (today - period.first).days > 1:
        return Days(span, period.first + DAY, today)  # seven days, and not eight
    return Days(span, period.first, period.last, _gap_in(phrase, min(today, newest)))


def _span_replaced(sentence: Sentence, text: str, rest: str) -> range | None:
    """`rest` is the text with one space in the place of a phrase."""
    start = next((at for at, (ours, theirs) in enumerate(zip(text, rest, strict=False)) if ours != theirs), 0)
    stop = start + len(text) - len(rest) + 1
    inside = [at for at, token in enumerate(sentence.tokens) if token.start < stop and token.end > start]
    return range(inside[0], inside[-1] + 1) if inside else None


def _gap_in(phrase: str, today: date) -> tuple[date, date] | None:
    """A search reads "March or May" as one stretch of days, which a count must not."""
    halves = re.split(" or | and ", phrase)
    if len(halves) != 2:
        return None
    if (year := _YEAR.search(halves[1])) and halves[0] in MONTHS:
        halves[0] += f" {year[0]}"
    with suppress(ValueError):
        (_, end), (start, _) = sorted(days_of(half, today) for half in halves)
        if start - end > DAY:
            return end + DAY, start - DAY
    return None


def _bare(sentence: Sentence, today: date) -> Days | None:
    """In "review my 2023", "May's meetings" and "Q2", nothing says that a date is coming."""
    for span in sentence.spans(1):
        word = sentence.phrase(span)
        is_verb = word == "may" and not sentence.is_capitalized(span.start)
        is_year = _YEAR.fullmatch(word) and not sentence.cue_before(span.start, *_COMPARING, gap=1)
        if re.fullmatch("q[1-4]", word):
            has_begun = days_of(f"{word} {today.year}", today)[0] <= today
            return Days(span, *days_of(f"{word} {today.year if has_begun else today.year - 1}", today))
        if is_year or (word in MONTHS and not is_verb):
            with suppress(ValueError):
                return Days(span, *days_of(word, today))
    return None


def _to_come(sentence: Sentence, today: date) -> Days | None:
    for span in sentence.spans(1):
        at, word = span.start, sentence.phrase(span)
        if sentence.word(at - 1) == "last":
            continue
        if word in WEEKDAYS and sentence.number(at + 1) is None:
            return _coming_weekday(sentence, at, today)
        if word == "weekend":
            sunday = today + timedelta(6 - today.weekday())
            return Days(span, sunday - DAY, sunday)
        for lead in ("end of the", "end of this", "end of"):
            start = at - len(lead.split())
            if word in ("week", "month", "year") and sentence.phrase(range(start, at)) == lead:
                return Days(range(start, at + 1), date.min, days_of(f"this {word}", today)[1])
        if word.removesuffix("s") in _DAYS_IN and (days := _coming_stretch(sentence, at, today)):
            return days
    return None


def _coming_weekday(sentence: Sentence, at: int, today: date) -> Days:
    """ "Next Friday" is in next week."""
    before = sentence.word(at - 1)
    day = today + timedelta((WEEKDAYS.index(sentence.word(at)) - today.weekday()) % 7)
    if before == "next" and day.weekday() >= today.weekday():
        day += WEEK
    return Days(range(at - 1 if before in ("next", "this") else at, at + 1), day, day)


def _coming_stretch(sentence: Sentence, at: int, today: date) -> Days | None:
    """Such as "the next two weeks", "within 3 days" or "the coming month". "Next week" is the calendar's."""
    count = sentence.number(at - 1) or (3 if sentence.word(at - 1) == "few" else None)
    lead = at - 2 if count else at - 1
    if count:
        is_ahead = sentence.word(lead) in ("next", "coming", "within", "in")
    else:
        is_ahead = sentence.word(lead) == "coming" or sentence.phrase(range(lead - 1, at)) in ("the next", "within a")
    if not is_ahead:
        return None
    length = _DAYS_IN[sentence.word(at).removesuffix("s")] * int(count or 1)
    start = lead - 1 if sentence.word(lead) == "a" else lead
    return Days(range(start, at + 1), today, today + timedelta(min(length, MOST_DAYS_AHEAD)))


def _with_deadline(sentence: Sentence, days: Days) -> Days:
    """ "By Friday" includes every day before it."""
    start, stop = days.span.start, days.span.stop
    if lead := _UP_TO.search(sentence.phrase(range(start))):
        return Days(range(start - len(lead[0].split()), stop), date.min, days.last)
    if lead := _SINCE_THE_START.search(sentence.phrase(range(start))):
        return Days(range(start - len(lead[0].split()), stop), days.first, date.max)
    if sentence.word(lead_in := sentence.before_articles(start)) in ("over", "within"):
        return days._replace(span=range(lead_in, stop))
    if sentence.word(start - 1) == "before" and days.first > date.min:
        return Days(range(start - 1, stop), date.min, days.first - DAY)
    if sentence.word(start - 1) == "after" and days.last < date.max:
        return Days(range(start - 1, stop), days.last + DAY, date.max)
    return days


def _a_year_on(day: date) -> date:
    if day in (date.min, date.max):
        return day
    if (day + DAY).month == 3 and day.month == 2:  # the end of February
        return date(day.year + 1, 3, 1) - DAY
    return day.replace(year=day.year + 1)
