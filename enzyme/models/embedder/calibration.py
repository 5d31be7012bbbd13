"""An embedder goes in, and a scale comes out on which its cosines mean what the default embedder's do.

One model gives unrelated texts a cosine of 0 and another 0.7, so no threshold would suit both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Each question is answered by its own passage, and has nothing to do with the others.
PAIRS = {
    "When is the dentist appointment?": "The surgery rang to move my check-up to Thursday at nine.",
    "Why did the bread not rise?": "Another flat loaf. The yeast was a year out of date, which explains it.",
    "Who is leading the database migration?": "Agreed that Farah takes charge of moving our tables to the new server.",
    "What did I think of the novel?": "Finished the book last night: a slow start, but the ending moved me.",
    "How much was the car repair?": "The garage charged 340 for a new clutch, labour included.",
    "Where did we stay in Portugal?": "Our guesthouse in Porto was a narrow place above the river.",
}
_LEAST_GAP = 0.02


class CosineScale(NamedTuple):
    """The mean cosines of a question with an unrelated passage, and with its answer."""

    unrelated: float
    related: float

    @classmethod
    def measured(cls, questions: NDArray[np.float32], passages: NDArray[np.float32]) -> "CosineScale":
        """From the vectors of PAIRS."""
        cosines = questions @ passages.T
        is_own = np.eye(len(cosines), dtype=bool)
        return cls(float(cosines[~is_own].mean()), float(cosines[is_own].mean()))

    def standardised(self, cosine: float) -> float:
        position = (cosine - self.unrelated) / max(_LEAST_GAP, self.related - self.unrelated)
        return STANDARD.unrelated + position * (STANDARD.related - STANDARD.unrelated)


STANDARD = CosineScale(unrelated=0.076, related=0.452)  # all-MiniLM-L6-v2's
