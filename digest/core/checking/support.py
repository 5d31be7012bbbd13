"""An answer and what the model was shown in; out, the excerpts behind each sentence, and flags on what has none.

Matching is by stemmed words, as in search. It shows where a sentence comes from, and catches what was made up.
It cannot tell whether words that are all in the sources were put together rightly.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from digest.core.checking.citations import Citation, Resolver, citations
from digest.core.checking.quotations import quotations, wording
from digest.core.checking.sentences import claims_nothing, declines, sentences
from digest.core.checking.verdict import Flag, FlagKind, Sentence
from digest.core.sources import Source
from enzyme import Claim, Known, Span, blanked

SUPPORTED_SHARE = 0.5  # of the words that a sentence adds to the question
FURTHER_SOURCE_SHARE = 0.2  # of those words, which one more source must add to be cited too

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


class Grounds:
    """What an answer may rest on: `sources`, the likeliest first, and `other` text from the user, tools or code."""

    def __init__(self, question: str, sources: Sequence[Source], other: Sequence[str]) -> None:
        claims = {source: Claim(f"{source.label}\n{source.annotated}") for source in sources}
        self._known = Known([Claim("\n".join([question, *other])), *claims.values()])
        self._asks_who = bool(_ASKS_WHO.search(question))
        self._asked = Claim(question).terms
        self._terms = {source: claim.implied_terms for source, claim in claims.items()}
        self._holders = Counter(term for terms in self._terms.values() for term in terms)
        quotable = [question, *other, *(f"{it.file_path} {it.heading} {it.content}" for it in sources if not it.gist)]
        self._wording = "\n".join(map(wording, quotable))

    def holds(self, runs: Sequence[str]) -> bool:
        return all(run in self._wording for run in runs)

    def support(self, sentence: str, cited: Sequence[Source]) -> list[Source] | None:
        """The fewest sources that hold its words, by greedy set cover. None if too few of its words are anywhere."""
        said = Claim(sentence).subject_terms
        claim = (said - self._asked) or said
        if len(claim & self._known.terms) < SUPPORTED_SHARE * len(claim):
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
        return self._known.unknown_details(sentence, may_open_with_name=self._asks_who)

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
        for (start, end), runs in quotations(text):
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
