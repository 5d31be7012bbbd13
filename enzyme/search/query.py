"""A query's text goes in; out come its terms, the names in it, and the days that it is about."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, MODIFIED
from enzyme.models.embedder.calibration import CosineScale
from enzyme.search.when import Period, find_period
from enzyme.text.bm25 import KeywordIndex, Matches
from enzyme.text.english import DETERMINERS, STOPWORD_NOUNS, STOPWORDS
from enzyme.text.terms import Word, mention_term, name_key, name_term, term_id, term_ids, words

MAX_TERMS = 64  # a longer query keeps its rarest
MAX_NAME_WORDS = 5
# A word in this many passages, and a large share of them, says little about which one is meant.
COMMON_FROM_PASSAGES = 20
COMMON_BELOW_IDF = 3.0
LEAST_CODE_CHARACTERS = 4

_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')
_STOPWORD_AS_NOUN = re.compile(
    rf"(?:\b(?:{'|'.join(DETERMINERS)})|['’]s) ({'|'.join(STOPWORD_NOUNS)})\b", re.IGNORECASE
)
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
    muted: dict[str, float]  # words that the query's vector should lean on less, with their weights
    unknown_words: list[str]  # as written: those that no note has
    stopword_nouns: list[str]  # as in "my will"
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
    fluency: float  # how well the embedder knows the query's language, from 0 to 1
    cosine_scale: CosineScale


def parse_query(text: str, passages: KeywordIndex, notes: KeywordIndex, today: date, newest: date) -> Query:
    written = words(text)
    word_of = {term: word for word, terms in written for term in terms}
    spelled = list(word_of)
    frequencies = passages.frequencies([term_id(term) for term in spelled])
    muted = _muted_words(word_of, frequencies, passages)
    if len(spelled) > MAX_TERMS:
        rarest_first = np.argsort(np.where(frequencies > 0, frequencies, passages.size + 1), kind="stable")
        spelled = [spelled[at] for at in rarest_first[:MAX_TERMS]]
    terms = [term_id(term) for term in spelled]
    in_notes = Matches(notes, terms)

    stopword_nouns = sorted({noun.lower() for noun in _STOPWORD_AS_NOUN.findall(text)})
    names = _possible_names(text) + stopword_nouns
    titled, *named = notes.documents([name_term(name) for name in (text, *names)])
    period = None if len(titled) else find_period(text, today, newest)
    period_terms = list(set(terms) - set(term_ids(period.rest))) if period else []
    topical = [at for at, term in enumerate(terms) if term not in period_terms]
    return Query(
        text=text,
        terms=terms,
        passages=Matches(passages, terms),
        notes=in_notes,
        muted=muted,
        unknown_words=_made_of(written, {spelled[at] for at in topical if not in_notes.frequencies.item(at)}),
        stopword_nouns=stopword_nouns,
        codes=[terms[at] for at in topical if _is_code(spelled[at])],
        phrases=[phrase for first, second in _QUOTED.findall(text) if (phrase := name_key(first or second).strip())],
        titled=titled,
        named=np.sort(np.concatenate([titled, *named])),
        mentions=[found for found in passages.documents([mention_term(name) for name in names]) if len(found)],
        period=period,
        period_terms=period_terms,
        # "Last week" in a note is some other week.
        date_mentions=passages.holding_all(period_terms if period and period.is_spelled_out else []),
    )


def _muted_words(word_of: dict[str, str], frequencies: Array, passages: KeywordIndex) -> dict[str, float]:
    muted = {}
    idfs = passages.idf(frequencies).tolist()
    for (term, word), frequency, idf in zip(word_of.items(), frequencies.tolist(), idfs, strict=True):
        is_common = frequency >= COMMON_FROM_PASSAGES and idf < COMMON_BELOW_IDF
        if is_common and word.isalpha() and term.isascii():
            muted[word] = idf / COMMON_BELOW_IDF
    return muted


def _made_of(written: list[Word], terms: set[str]) -> list[str]:
    """The words that have these terms and no other."""
    return list(dict.fromkeys(word for word, own in written if own and terms.issuperset(own))) if terms else []


def _possible_names(text: str) -> list[str]:
    """Every short run of words."""
    parts = name_key(text).split()[:MAX_TERMS]
    runs = (parts[start : start + size] for start in range(len(parts)) for size in range(1, MAX_NAME_WORDS + 1))
    return list(dict.fromkeys(" ".join(run) for run in runs if not STOPWORDS.issuperset(run)))


def _is_code(term: str) -> bool:
    return len(term) >= LEAST_CODE_CHARACTERS and not term.isdigit() and any(map(str.isdigit, term))
