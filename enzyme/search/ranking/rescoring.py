"""A ranking goes in, and its best passages come out in the order in which a model should be given them.

A search wants the right note on top. Evidence wants all that answers the question within a few passages, so it is
worth a closer look at the leaders. Which look depends on the note that a passage is in:

- a note about many things, like a day's journal, is judged passage by passage, on what each one states;
- a long note is judged by where its matches cluster (regions.py);
- and a cross-encoder, if there is one, reads the best of either beside the question.
"""

from dataclasses import dataclass

import numpy as np

from enzyme.arrays import Array, highest
from enzyme.models.reranker import Reranker
from enzyme.search.ranking.ranker import ROW, WEIGHTS, Ranker, Ranking
from enzyme.search.ranking.regions import SHORT_NOTE_PASSAGES, with_regions
from enzyme.search.ranking.signals import SCATTER
from enzyme.search.ranking.statements import MARK_NAMES, Statements
from enzyme.search.visibility import Visibility

LEAST_RESCORED_PASSAGES, MOST_RESCORED_PASSAGES = 64, 512

# For the passages of scattered notes, added to the score: more or less of each signal, as a share of its weight,
SIGNAL_CHANGES = {"keywords": 0.5, "nearby_keywords": 1.2, "neighbours": 1.3, "note_keywords": 0.1, "entities": 1.2}
# the marks of a statement,
MARK_WEIGHTS = {"name_or_number": 1.0, "time": 0.9, "first_person": 0.7, "ends_in_question": -0.7}
# and these.
TOPIC_WEIGHT, FEEDBACK_WEIGHT, WEIGHT_PER_BYTE = 1.7, 1.1, -0.003
FEEDBACK_PASSAGES, FEEDBACK_TEMPERATURE = 8, 2.0

MEANING_SHARE_OF_MATCH = 0.15  # in a long note, whose many short remarks have noisy vectors

RERANKED_PASSAGES = 24
LOGIT_WEIGHT = 0.5
LEAD_UP_CHARACTERS = 200

_SIGNAL_CHANGES = np.array([SIGNAL_CHANGES.get(name, 0) for name in WEIGHTS], np.float32)
_MARK_WEIGHTS = np.array([MARK_WEIGHTS[name] for name in MARK_NAMES], np.float32)


@dataclass(frozen=True, slots=True)
class Rescored:
    """Best first."""

    passages: Array
    scores: Array
    logits: Array | None = None  # the reranker's, for those that it read


class Rescorer:
    def __init__(self, ranker: Ranker, visibility: Visibility) -> None:
        self._tables, self._theme, self._visibility = ranker.tables, ranker.theme, visibility
        self._statements = Statements(ranker.tables)

    def rescored(self, ranking: Ranking, count: int) -> Rescored:
        """The first `count` passages in a new order, and then the rest. Exact matches stay in front."""
        count = min(max(count, LEAST_RESCORED_PASSAGES), MOST_RESCORED_PASSAGES)
        leaders, rest = ranking.passages[:count], ranking.passages[count:]
        signals = ranking.signals[:, :count]
        passages, scores = self._scored(ranking, leaders, signals)
        order = (-scores).argsort(kind="stable")
        passages, scores = passages.take(order), scores.take(order)

        exact = leaders[signals[ROW["exact"]] > 0]
        if len(exact):
            is_other = ~np.isin(passages, exact)
            passages = np.append(exact, passages[is_other])
            scores = np.append(np.full(len(exact), scores.item(0)), scores[is_other])
        return Rescored(np.append(passages, rest), np.append(scores, np.full(len(rest), scores.item(-1))))

    def reranked(self, rescored: Rescored, question: str, reranker: Reranker) -> Rescored:
        """The reranker adds to our score. Alone, it ranks worse: it knows nothing of dates, links or names."""
        places = self._places_to_read(rescored.passages)
        if not places:
            return rescored
        texts = [self._in_context(passage) for passage in rescored.passages[places].tolist()]
        logits = np.array(reranker.logits(question, texts))
        scores = rescored.scores.copy()
        scores[places] += LOGIT_WEIGHT * (logits - logits.min())
        order = (-scores).argsort(kind="stable")
        logits = logits.take((-scores[places]).argsort(kind="stable"))
        return Rescored(rescored.passages.take(order), scores.take(order), logits)

    def _scored(self, ranking: Ranking, passages: Array, signals: Array) -> tuple[Array, Array]:
        """Passages and their new scores, in no order. Those of long notes may have brought their surroundings."""
        tables = self._tables
        scores = np.add.reduce(signals) - signals[ROW["exact"]]  # whose lead would swamp all else
        notes = tables.passage_note.take(passages)
        is_short = tables.note_size.take(notes) <= SHORT_NOTE_PASSAGES
        scatter = np.where(is_short, SCATTER.take(tables.note_focus.take(notes)), 0)
        if highest(scatter) > 0:
            merits = self._merits(ranking, passages, signals, scores)
            # Only the differences count, so that a scattered note gains nothing on a focused one.
            scores = scores + scatter * (merits - merits[:FEEDBACK_PASSAGES].mean())
        if is_short.all():
            return passages, scores
        matches = signals[ROW["keywords"]] + MEANING_SHARE_OF_MATCH * signals[ROW["meaning"]]
        return with_regions(tables, passages, scores, matches)

    def _places_to_read(self, passages: Array) -> list[int]:
        """The first of each text, in notes that may be shown."""
        tables = self._tables
        place_of: dict[int, int] = {}
        for place, passage in enumerate(passages.tolist()):
            if len(place_of) == RERANKED_PASSAGES:
                break
            if self._visibility.shows(tables.passage_note.item(passage)):
                place_of.setdefault(tables.passage_vector.item(passage), place)
        return list(place_of.values())

    def _merits(self, ranking: Ranking, passages: Array, signals: Array, scores: Array) -> Array:
        tables, meaning = self._tables, ranking.meaning
        assert meaning
        # What each passage is about, apart from what the whole vault is about.
        topics = tables.vectors.at(tables.passage_vector.take(passages))
        topics -= np.outer(topics.dot(self._theme), self._theme)
        lengths = np.sqrt(np.maximum(np.einsum("pd,pd->p", topics, topics), 1e-6))
        on_topic = topics.dot(meaning.direction) / lengths
        on_topic /= max(highest(on_topic), 1e-2)

        # Rocchio feedback finds more of what the leaders say, in other words than the question's.
        votes = np.exp((scores[:FEEDBACK_PASSAGES] - highest(scores)) / FEEDBACK_TEMPERATURE)
        centroid = (votes / (votes.sum() * lengths[:FEEDBACK_PASSAGES])).dot(topics[:FEEDBACK_PASSAGES])
        like_leaders = topics.dot(centroid) / lengths

        marks, sizes = self._statements.marks(passages), tables.passage_text.sizes_of(passages)
        merits = _SIGNAL_CHANGES.dot(signals) + marks.dot(_MARK_WEIGHTS) + WEIGHT_PER_BYTE * sizes
        return np.asarray(merits + meaning.fluency * (TOPIC_WEIGHT * on_topic + FEEDBACK_WEIGHT * like_leaders))

    def _in_context(self, passage: int) -> str:
        """With its heading and the end of the passage before, which often holds the question that it answers."""
        tables = self._tables
        heading, lead_up = tables.passage_heading.text(passage), ""
        is_first = passage == tables.note_start.item(tables.passage_note.item(passage))
        if not is_first and tables.passage_heading.text(passage - 1) == heading:
            lead_up = tables.passage_text.text(passage - 1)[-LEAD_UP_CHARACTERS:]
        return "\n".join(filter(None, (heading, lead_up, tables.passage_text.text(passage))))
