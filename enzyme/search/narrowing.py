"""A query and the notes that filters allow go in; out come the notes to rank, and the range of days to show."""

from datetime import date

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.search.filters import Filters, between
from enzyme.search.query import Query
from enzyme.search.results import DateRange
from enzyme.text.bm25 import KeywordIndex

_BROAD_TOPIC_TERMS = 2


def narrowed_to_period(
    tables: Tables, keywords: KeywordIndex, query: Query, filters: Filters, allowed: Array | None
) -> tuple[Array | None, DateRange | None]:
    first, last = filters.since or date.min, filters.until or date.max
    period = query.period
    if not period:
        has_range = filters.since or filters.until
        return allowed, _date_range(first, last, of_changes=False, is_strict=True) if has_range else None
    within = between(tables, period.first, period.last, query.date_column)
    if allowed is not None:
        within &= allowed
    is_strict = _period_is_strict(tables, keywords, query, within)
    shown = _date_range(max(first, period.first), min(last, period.last), period.asks_changes, is_strict)
    return within if is_strict else allowed, shown


def both(first: Array | None, second: Array | None) -> Array | None:
    """The intersection of two masks, where None stands for everything."""
    if first is None or second is None:
        return second if first is None else first
    intersection: Array = first & second
    return intersection


def _period_is_strict(tables: Tables, keywords: KeywordIndex, query: Query, within: Array) -> bool:
    """Whether the period filters the notes. If the date may be a mere mention, it only favours them."""

    def is_in_period(terms: list[int]) -> Array:
        """For each passage that holds all of the terms."""
        return within.take(tables.passage_note[keywords.holding_all(terms)])

    topic = query.topic
    if not topic:
        is_bare_date = not (query.period and query.period.rest.strip())
        return bool(within.any()) or not (is_bare_date and len(query.date_mentions))
    is_mentioned_outside = not is_in_period(topic + query.period_terms).all()
    if is_mentioned_outside:
        return False
    if len(topic) <= _BROAD_TOPIC_TERMS:
        return bool(within.any())
    # A detailed question is about an event, which may have been written up later.
    return bool(is_in_period(topic).any())


def _date_range(first: date, last: date, of_changes: bool, is_strict: bool) -> DateRange:
    since, until = (None if day in (date.min, date.max) else day.isoformat() for day in (first, last))
    return DateRange(since, until, "modified" if of_changes else "created", is_strict)
