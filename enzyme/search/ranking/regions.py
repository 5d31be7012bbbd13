"""Scored passages go in; they come out with those of long notes rescored by how thickly matches lie around them.

In a transcript or a book, a subject runs for pages, and most of what is said about it never names it. The signals of
the whole note, which find the subject in a short note, say nothing there. A kernel density of the matches does.
"""

import numpy as np

from enzyme.arrays import Array, distinct, highest, locate
from enzyme.artifact.tables import Tables

SHORT_NOTE_PASSAGES, LONG_NOTE_PASSAGES = 40, 120  # from one to the other, density takes over by degrees
DENSITY_SHARE = 0.85  # of a passage's score in a long note
FADES_IN_PASSAGES = 6
LAG_PASSAGES = 2  # a subject is named first and discussed after
MATCH_POWER = 3  # a few good matches say more than many poor ones
SEEDS, REACH_PASSAGES = 6, 16  # passages this near to one of the best few are scored too, even if they match nothing

_AROUND = np.arange(-REACH_PASSAGES, REACH_PASSAGES + 1)
_APART = 1 << 20  # a gap between notes, in passages
_KERNEL = np.exp(-np.arange(10 * FADES_IN_PASSAGES, dtype=np.float32) / FADES_IN_PASSAGES)  # by distance


def with_regions(tables: Tables, passages: Array, scores: Array, matches: Array) -> tuple[Array, Array]:
    """`passages` are best first, and `matches` is each one's own match. What comes out is in no order."""
    notes = tables.passage_note.take(passages)
    is_long = tables.note_size.take(notes) > SHORT_NOTE_PASSAGES
    if not is_long[:SEEDS].any():
        return passages, scores
    matched, matched_scores = passages[is_long], scores[is_long]
    nearby = _with_surroundings(tables, matched)
    density = _density(tables, nearby, matched, np.maximum(matches[is_long], 0) ** MATCH_POWER)

    # Density only shares out the range of scores that long notes had already, so short notes lose nothing by it.
    best, worst = highest(matched_scores), -highest(-scores)
    own = np.full(len(nearby), worst)
    own[locate(nearby, matched)[0]] = matched_scores
    by_density = worst + (best - worst) * density
    sizes = tables.note_size.take(tables.passage_note.take(nearby))
    share = np.interp(sizes, (SHORT_NOTE_PASSAGES, LONG_NOTE_PASSAGES), (0, DENSITY_SHARE))
    rescored = own + share * (by_density - own)
    rescored[nearby.searchsorted(matched[0])] = best  # a fact that is stated once must not be drowned
    return np.concatenate([passages[~is_long], nearby]), np.concatenate([scores[~is_long], rescored])


def _with_surroundings(tables: Tables, matched: Array) -> Array:
    seeds = matched[:SEEDS, None]
    notes = tables.passage_note.take(seeds)
    around = (seeds + _AROUND).clip(tables.note_start.take(notes), tables.note_start.take(notes + 1) - 1)
    return distinct(np.concatenate([around.ravel(), matched]))


def _density(tables: Tables, places: Array, matched: Array, weights: Array) -> Array:
    """At each place, from 0 to 1."""
    here, there = (it + _APART * tables.passage_note.take(it).astype(np.int64) for it in (places, matched))
    distances = np.abs(here[:, None] - (there + LAG_PASSAGES))
    density = _KERNEL.take(distances, mode="clip").dot(weights)
    return np.asarray(density / max(highest(density), 1e-6))
