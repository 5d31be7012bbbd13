"""An answer and what the model was shown in; out, the excerpts behind each sentence, and flags on what has none.

Matching is by stemmed words, as in search. It shows where a sentence comes from, and catches what was made up.
It cannot tell whether words that are all in the sources were put together rightly.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from digest.core.checking import details
from digest.core.checking.citations import Citation, Resolver, blanked, citations
from digest.core.checking.details import Day, Span
from digest.core.checking.sentences import claims_nothing, declines, sentences
from digest.core.checking.verdict import Flag, FlagKind, Sentence
from digest.core.relative_dates import MONTHS, WEEKDAYS
from digest.core.sources import Source
from enzyme import words

SUPPORTED_SHARE = 0.5  # of the words that a sentence adds to the question
FURTHER_SOURCE_SHARE = 0.2  # of those words, which one more source must add to be cited too

# Words with which an answer speaks of its sources or to its reader, and not of its subject.
_FRAMING = """note excerpt source vault user according based mention say said state write wrote written record indicate
    suggest describe show answer question information provide specifically include also yes likely probably seem
    appear however additionally overall summary date approximately around currently mainly various several"""
# German capitalises every noun, so a capital there marks no name.
_GERMAN = re.compile(r"\b(?:der|das|und|ist|eine?|den|dem|nicht|mit|wurde|sind)\b")
_OPENS_CLAUSE = re.compile(r"""(?:^|[:"“(|–—-])[\s*_#]*$""")
_ASKS_WHO = re.compile(r"\bwho(?:m|se)?\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Verdict:
    sources: list[Source]  # those that support a sentence, or that the model cited
    sentences: list[Sentence]
    flags: list[Flag]
    declined: bool

    @property
    def unverified(self) -> list[str]:
        return list(dict.fromkeys(flag.text for flag in self.flags if flag.kind in ("citation", "quotation")))


class _Content:
    """What a text holds, for comparing. Its `terms` are its stems, with one for each number and date."""

    def __init__(self, text: str) -> None:
        self.dates = list(details.dates(text))
        text = blanked(text, [span for span, _ in self.dates])
        self.numbers = list(details.numbers(text))
        text = blanked(text, [span for span, _ in self.numbers])
        self.capitalised = list(details.capitalised_words(text))
        self.terms = _stems(text)
        self.terms |= {value for _, value in self.numbers}
        self.terms |= {f"{day.month}/{day.day or ''}" for _, day in self.dates}

    @property
    def implied_terms(self) -> set[str]:
        """Its terms, and those of vaguer ways to give its dates."""
        implied = set(self.terms)
        for _, day in self.dates:
            names = [MONTHS[(day.month - 1) % 12]]
            with suppress(ValueError):  # it has no year or no day, or is not in the calendar
                names.append(WEEKDAYS[date(day.year or 0, day.month, day.day or 0).weekday()])
            implied |= {f"{day.month}/", str(day.year), *_stems(" ".join(names))}
        return implied


class Grounds:
    """What an answer may rest on: `sources`, the likeliest first, and `other` text from the user, tools or code."""

    def __init__(self, question: str, sources: Sequence[Source], other: Sequence[str]) -> None:
        contents = {source: _Content(f"{source.label}\n{source.annotated}") for source in sources}
        rest = _Content("\n".join([question, *other]))
        self._asks_who = bool(_ASKS_WHO.search(question))
        self._asked = _Content(question).terms
        self._framing = _stems(_FRAMING)
        self._terms = {source: content.implied_terms for source, content in contents.items()}
        self._other_terms = rest.implied_terms
        self._known = self._other_terms.union(*self._terms.values())
        self._dates = {day for content in (rest, *contents.values()) for _, day in content.dates}
        self._holders = Counter(term for terms in self._terms.values() for term in terms)
        quotable = [question, *other, *(f"{it.file_path} {it.heading} {it.content}" for it in sources)]
        self._wording = "\n".join(map(details.wording, quotable))

    def holds(self, runs: Sequence[str]) -> bool:
        return all(run in self._wording for run in runs)

    def support(self, sentence: str, cited: Sequence[Source]) -> list[Source] | None:
        """The fewest sources that hold its words, by greedy set cover. None if too few of its words are anywhere."""
        said = _Content(sentence).terms - self._framing
        claim = (said - self._asked) or said
        if len(claim & self._known) < SUPPORTED_SHARE * len(claim):
            return None

        chosen: list[Source] = []
        left = set(claim)
        while left and self._terms:
            # Among equals: the one that the model cited, then the one that is most about the question.
            ranks = {
                source: (self._idf_sum(left & terms), source in cited, self._idf_sum((said | self._asked) & terms))
                for source, terms in self._terms.items()
            }
            best = max(ranks, key=ranks.__getitem__)
            added = left & self._terms[best]
            if not added or (chosen and len(added) < FURTHER_SOURCE_SHARE * len(claim)):
                break
            chosen.append(best)
            left -= added
        return chosen

    def unknown_details(self, sentence: str) -> Iterator[tuple[FlagKind, Span]]:
        content = _Content(sentence)
        for span, day in content.dates:
            if not self._knows_date(day):
                yield "date", span
        # A date in another language or in digits alone is read as numbers, beside its year.
        values = {value for _, value in content.numbers}
        date_parts = {str(part) for day in self._dates if str(day.year) in values for part in day}
        for (start, end), value in content.numbers:
            if details.states_an_amount(sentence[start:end]) and value not in self._known and value not in date_parts:
                yield "number", (start, end)
        if not _GERMAN.search(sentence):
            for span, word in content.capitalised:
                if not _stems(word) - self._framing <= self._known and self._is_name(span, sentence):
                    yield "date" if word in MONTHS + WEEKDAYS else "name", span

    def _is_name(self, span: Span, sentence: str) -> bool:
        """A capital that opens a clause marks a name only in the answer to a "who", or before another or an 's."""
        before, word, after = sentence[: span[0]], sentence[span[0] : span[1]], sentence[span[1] :]
        if sentence.startswith("#") or before.count("**") % 2:  # a heading or a bold label, in title case
            return False
        if not _OPENS_CLAUSE.search(before[-20:]):
            return True
        if word.endswith(("ly", "ing", "ed")):
            return False
        return self._asks_who or after.startswith(("'s", "’s")) or word in MONTHS + WEEKDAYS

    def _knows_date(self, day: Day) -> bool:
        year_is_known = day.year is None or str(day.year) in self._known
        if day.day is None and year_is_known and _stems(MONTHS[(day.month - 1) % 12]) & self._bare_terms():
            return True
        return year_is_known and any(day.follows_from(known) for known in self._dates)

    def _bare_terms(self) -> set[str]:
        """The known terms, without the months that only a full date implies."""
        return self._known - _stems(" ".join(MONTHS[(day.month - 1) % 12] for day in self._dates))

    def _idf_sum(self, terms: set[str]) -> float:
        return round(sum(1 / self._holders[term] for term in terms), 6)


def check(text: str, grounds: Grounds | None, resolver: Resolver) -> Verdict:
    """With no `grounds`, as for a greeting, only the citations are checked."""
    flags: list[Flag] = []
    cited: dict[Citation, list[Source]] = {}
    for citation in citations(text):
        cited[citation], missing = resolver.follow(citation, text)
        flags += [Flag("citation", written, citation.start, citation.end) for written in missing]
    prose = blanked(text, [(citation.start, citation.end) for citation in cited])
    spans = list(sentences(text))
    declined = bool(spans) and declines(prose[slice(*spans[0])])

    matched: list[Sentence] = []
    supporting: list[Source] = []
    if grounds:
        for (start, end), runs in details.quotations(text):
            if not grounds.holds(runs):
                flags.append(Flag("quotation", text[start:end], start, end))
        for start, end in spans:
            own = [source for it, sources in cited.items() if start <= it.start < end for source in sources]
            sources, of_sentence = _check_sentence(text, prose, (start, end), own, grounds, flags)
            flags += of_sentence
            supporting += sources
            unmarked = [source.number for source in sources if source not in own]
            matched.append(Sentence(start, end, [source.number for source in sources], unmarked))

    by_number = {source for citation, sources in cited.items() if citation.numbers for source in sources}
    exact = by_number | set(supporting)
    # A note's name stands for all of its excerpts only where nothing says which one is meant.
    paths = {source.file_path for source in exact}
    by_name = {source for sources in cited.values() for source in sources if source.file_path not in paths}
    in_order = sorted(exact | by_name, key=lambda source: source.number)
    return Verdict(in_order, matched, sorted(flags, key=lambda flag: flag.start), declined)


def _check_sentence(
    text: str, prose: str, span: Span, cited: Sequence[Source], grounds: Grounds, earlier: Sequence[Flag]
) -> tuple[list[Source], list[Flag]]:
    """Its sources and its flags. Words inside a quotation that is already flagged are not flagged again."""
    start, end = span
    sentence = prose[start:end]
    quoted = [flag for flag in earlier if flag.kind == "quotation" and flag.start < end and start < flag.end]
    flags = [
        Flag(kind, sentence[first:last], start + first, start + last)
        for kind, (first, last) in grounds.unknown_details(sentence)
        if not any(flag.start <= start + first < flag.end for flag in quoted)
    ]
    if claims_nothing(sentence) or declines(sentence):
        return [], flags
    sources = grounds.support(sentence, cited)
    if sources is None and not (flags or quoted):
        flags.append(Flag("sentence", text[start:end], start, end))
    return sources or [], flags


def _stems(text: str) -> set[str]:
    return {term for _, terms in words(text) for term in terms}
