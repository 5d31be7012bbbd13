"""Greedy weighted maximum coverage: the sentences that add most new terms for their size, within a budget."""

import heapq
import math
from bisect import bisect_left
from collections import Counter
from itertools import groupby

import numpy as np

from enzyme.artifact.tables import Tables
from enzyme.search.covering.sentences import Sentence

GAP = " … "
EXCERPT_BYTES = 1200  # an excerpt grows to this, so that a citation still points at one part of a long note
SHORTEST_SENTENCE_TERMS = 3
BYTES_PER_STRETCH = 110  # of the budget: about one sentence with its path
STRETCHES_IN_ONE_NOTE = 4
WEIGHT_LEFT_ONCE_COVERED = 0.1


class Selection:
    """Each stretch of time, or of one long note, first gets a sentence, so that no part is passed over."""

    def __init__(self, tables: Tables, sentences: list[Sentence], weights: dict[int, float], room: int) -> None:
        self._tables, self._sentences, self._weights, self._room = tables, sentences, weights, room
        self._longest_lead = max((len(it.lead.encode()) for it in sentences), default=0)
        self._chosen: list[int] = []  # positions, sorted
        self._bytes_in_voice: Counter[tuple[int, bool]] = Counter()

    def choose(self) -> list[Sentence]:
        stretches, whole_room = self._stretches(), self._room
        for at, stretch in enumerate(stretches):
            # The stretches to come keep their shares; what the earlier ones left unspent may be used.
            fair_share = self._room - whole_room * (len(stretches) - at - 1) / len(stretches)
            if fitting := [sentence for sentence in stretch if self._cost(sentence) <= fair_share]:
                self._take(max(fitting, key=self._value))
        self._fill([it for stretch in stretches for it in stretch])
        return [self._sentences[position] for position in self._chosen]

    def _fill(self, candidates: list[Sentence]) -> None:
        """Lazily: a value mostly falls as terms are covered, so only the one at the top is worked out again."""
        taken = set(self._chosen)
        heap = [(-self._value(it), it.position) for it in candidates if it.position not in taken]
        heapq.heapify(heap)
        while heap:
            sentence = self._sentences[heapq.heappop(heap)[1]]
            if len(sentence.text) > self._room or self._cost(sentence) > self._room:
                continue
            value = self._value(sentence)
            if heap and value < -heap[0][0]:
                heapq.heappush(heap, (-value, sentence.position))
            elif value > 0:
                self._take(sentence)

    def _stretches(self) -> list[list[Sentence]]:
        """One for each note, or for each few if there are too many. A lone long note is cut up further."""
        by_note = groupby(self._sentences, lambda sentence: sentence.note)
        notes = [sorted(run, key=lambda sentence: sentence.passage) for _, run in by_note]
        notes = [[it for it in note if len(it.terms) >= SHORTEST_SENTENCE_TERMS] or note for note in notes]
        most = max(1, self._room // BYTES_PER_STRETCH)
        if len(notes) > most:
            groups = np.array_split(np.arange(len(notes)), most)
            return [[sentence for at in group.tolist() for sentence in notes[at]] for group in groups]
        stretches = []
        for note in notes:
            size = math.ceil(len(note) / max(1, min(most, STRETCHES_IN_ONE_NOTE) // len(notes)))
            stretches += [note[start : start + size] for start in range(0, len(note), size)]
        return stretches

    def _cost(self, sentence: Sentence) -> int:
        """In bytes: its text, the leads that it adds, and a path if it may start another excerpt."""
        size, held = self._text_cost(sentence), self._bytes_in_voice[sentence.voice]
        path = len(self._tables.note_path[sentence.note])
        cuts = (held + size) // EXCERPT_BYTES - held // EXCERPT_BYTES
        return size + (0 if held else path) + cuts * (path + self._longest_lead)

    def _text_cost(self, sentence: Sentence) -> int:
        at = bisect_left(self._chosen, sentence.position)
        before, after = (self._chosen_in_voice(place, sentence.voice) for place in (at - 1, at))
        cost = len(sentence.text.encode()) + len(joint(before, sentence).encode())
        if after:
            cost += len(joint(sentence, after).encode()) - len(joint(before, after).encode())
        return cost

    def _chosen_in_voice(self, place: int, voice: tuple[int, bool]) -> Sentence | None:
        sentence = self._sentences[self._chosen[place]] if 0 <= place < len(self._chosen) else None
        return sentence if sentence and sentence.voice == voice else None

    def _value(self, sentence: Sentence) -> float:
        weight = sum(map(self._weights.__getitem__, sentence.terms))
        return weight / (len(sentence.lead) + len(sentence.text) + len(GAP))

    def _take(self, sentence: Sentence) -> None:
        self._room -= self._cost(sentence)
        self._bytes_in_voice[sentence.voice] += self._text_cost(sentence)
        self._chosen.insert(bisect_left(self._chosen, sentence.position), sentence.position)
        for term in sentence.terms:
            self._weights[term] *= WEIGHT_LEFT_ONCE_COVERED


def joint(before: Sentence | None, sentence: Sentence) -> str:
    """What stands between two chosen sentences: a new lead, or a mark where some are left out."""
    if before is None:
        return sentence.lead
    if before.lead != sentence.lead:
        return f"\n{sentence.lead}"
    if "\n" in sentence.lead or sentence.text.startswith("- "):
        return "\n"
    return " " if sentence.is_gist or before.position + 1 == sentence.position else GAP
