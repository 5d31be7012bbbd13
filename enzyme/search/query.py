"""What a query asks for: its terms, the names in it, and the days that it is about."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, MODIFIED
from enzyme.search.when import Period, find_period
from enzyme.text.bm25 import KeywordIndex, Matches
from enzyme.text.english import STOPWORDS
from enzyme.text.terms import mention_term, name_key, name_term, term_id, term_ids, words

MAX_TERMS = 64  # a longer query keeps its rarest
MAX_NAME_WORDS = 5
# A word in this many passages, and a large share of them, says little about which one is meant.
COMMON_FROM = 20
COMMON_BELOW_IDF = 3.0

_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')
# Words that ask for a period's notes without naming a topic.
_ABOUT_NOTES = """note entry journal daily log write wrote written create add make made happen say said work think
    thought go going went get got done change edit update modify modified new anything everything something show list
    tell give find summarise summarize summary review recap please vault up out between mind thing talk discuss mention
    highlight learn read feel busy day life"""


@dataclass(frozen=True, slots=True)
class Query:
    """Its arrays are sorted."""

    text: str
    terms: list[int]
    passages: Matches
    notes: Matches
    muted: dict[str, float]  # words that the query's vector should lean on less
    codes: list[int]  # the terms that are whole IDs, such as INV-0042
    phrases: list[str]  # what stood in quotes
    titled: Array  # notes whose name is the whole query
    named: Array  # notes whose name is in it
    mentions: list[Array]  # for each entity named in it, the passages that link to or tag it
    period: Period | None
    period_terms: list[int]
    date_mentions: Array  # passages that spell the period's date out

    @property
    def topic(self) -> list[int]:
        """The terms that remain once the period, and words such as "wrote" and "notes", are taken out."""
        return list(set(term_ids(self.period.rest if self.period else self.text)) - set(term_ids(_ABOUT_NOTES)))

    @property
    def date_column(self) -> int:
        return MODIFIED if self.period and self.period.asks_changes else CREATED


@dataclass(frozen=True, slots=True)
class Meaning:
    vector: Array
    direction: Array  # the same, with less of what every passage shares
    trust: float  # how well the embedder knows the query's language, from 0 to 1


def parse_query(text: str, passages: KeywordIndex, notes: KeywordIndex, today: date, newest: date) -> Query:
    written = words(text)
    word_of = {term: word for word, terms in written for term in terms}
    spelled = list(word_of)
    frequencies = passages.frequencies([term_id(term) for term in spelled])
    muted = {
        word_of[term]: idf / COMMON_BELOW_IDF
        for term, frequency, idf in zip(spelled, frequencies, passages.idf(frequencies).tolist(), strict=True)
        if frequency >= COMMON_FROM and idf < COMMON_BELOW_IDF and word_of[term].isalpha() and term.isascii()
    }
    if len(spelled) > MAX_TERMS:
        order = np.argsort(np.where(frequencies, frequencies, passages.size + 1), kind="stable")
        spelled = [spelled[at] for at in order[:MAX_TERMS]]
    terms = [term_id(term) for term in spelled]
    names = _possible_names(text)
    whole, *named = notes.documents([name_term(name) for name in (text, *names)])
    period = None if len(whole) else find_period(text, today, newest)
    period_terms = list(set(terms) - set(term_ids(period.rest))) if period else []
    return Query(
        text=text,
        terms=terms,
        passages=Matches(passages, terms),
        notes=Matches(notes, terms),
        muted=muted,
        codes=[term for word, term in zip(spelled, terms, strict=True) if _is_code(word) and term not in period_terms],
        phrases=[phrase for first, second in _QUOTED.findall(text) if (phrase := name_key(first or second).strip())],
        titled=whole,
        named=np.sort(np.concatenate([whole, *named])),
        mentions=[found for found in passages.documents([mention_term(name) for name in names]) if len(found)],
        period=period,
        period_terms=period_terms,
        # "Last week" in a note is some other week.
        date_mentions=passages.holding_all(period_terms) if period and period.is_spelled_out else whole[:0],
    )


def _possible_names(text: str) -> list[str]:
    parts = name_key(text).split()[:MAX_TERMS]
    runs = (parts[start : start + size] for start in range(len(parts)) for size in range(1, MAX_NAME_WORDS + 1))
    return list(dict.fromkeys(" ".join(run) for run in runs if not STOPWORDS.issuperset(run)))


def _is_code(term: str) -> bool:
    return len(term) > 3 and not term.isdigit() and any(map(str.isdigit, term))
