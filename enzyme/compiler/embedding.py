"""Vectors for passages, each distinct text embedded once ever; and the notes' vectors that follow from them."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from enzyme.arrays import Array, locate
from enzyme.artifact.records import Header
from enzyme.artifact.tables import Tables
from enzyme.artifact.vectors import SCALE, ZERO, Vectors, dequantise, quantise
from enzyme.compiler import workspace
from enzyme.compiler.job import Job
from enzyme.models.embedder.base import Embedder, unit
from enzyme.models.embedder.load import embedder_for, load_embedder
from enzyme.models.embedder.source import Source, find_source, first_source
from enzyme.text.relative_dates import without_additions

CHECKPOINT_SECONDS = 0.5
_ROWS_AT_ONCE = 2048
_MEAN_SAMPLE = 4096  # passages
_FULL_FOCUS = 255
_LEAST_SQUARED_LENGTH = 1e-6


class Embedding:
    """The embedder of one run. It loads only if there is something new to embed."""

    def __init__(self, job: Job, old: Header | None) -> None:
        self._job = job
        self.is_new = old is None  # whether the old vectors are of no use
        if old:
            self.identity, self.probe = old.embedder, old.probe
        if old and (job.embedder_request.name or job.full):
            source = find_source(job.embedder_request, old.embedder, afresh=job.full)
            self.embedder = load_embedder(source)
            is_same = source.identity.makes_same_vectors(old.embedder)
            if not is_same or (source.url and not self.embedder.gives(self.probe)):
                self._adopt(source)

    def choose_for(self, texts: dict[int, str]) -> None:
        """A vault's first embedder depends on its languages, so it is chosen once the notes have been read."""
        if "identity" not in vars(self):
            source = first_source(self._job.embedder_request, list(texts.values()), self._job.outcome.remarks)
            self.embedder = load_embedder(source)
            self._adopt(source)

    def _adopt(self, source: Source) -> None:
        self.is_new, self.identity = True, source.identity
        self.probe = self.embedder.probe() if source.url else []

    @cached_property
    def embedder(self) -> Embedder:
        return embedder_for(self.identity, self.probe, self._job.embedder_request, {})

    def codes(self, texts: Sequence[str]) -> Array:
        return quantise(np.concatenate(list(self.embedder.passages(texts))))

    def vectors_for(
        self, keys: Array, texts: dict[int, str], old: Tables | None, saved: workspace.Unfinished
    ) -> Vectors:
        """For sorted keys: from the old index, else from an interrupted run, else from the embedder."""
        width = old.vectors.codes.shape[1] if old else self.codes(["width"]).shape[1]
        codes, missing = np.empty((len(keys), width), np.uint8), np.ones(len(keys), bool)
        if old and len(old.vector_key):
            rows, found = locate(old.vector_key, keys)
            np.take(old.vectors.codes, rows, axis=0, out=codes, mode="clip")
            missing = ~found
        for maker, saved_keys, saved_codes in saved.load("vectors"):
            if maker == self._maker:
                rows, found = locate(keys, np.frombuffer(saved_keys, np.uint64))
                codes[rows[found]] = np.frombuffer(saved_codes, np.uint8).reshape(-1, width)[found]
                missing[rows[found]] = False
        if missing.any():
            codes[missing] = self._embed(keys[missing], texts, width)
        return Vectors.of_codes(codes)

    @property
    def _maker(self) -> list[object]:
        """Tells this embedder's saved vectors from another's."""
        return [*self.identity.workings, self.probe]

    def _embed(self, keys: Array, texts: dict[int, str], width: int) -> Array:
        """The codes of these texts. They are saved as they come, so that an interrupted run loses few."""
        codes = np.empty((len(keys), width), np.uint8)
        done = saved = 0
        due = time.monotonic() + CHECKPOINT_SECONDS
        try:
            for batch in self.embedder.passages([texts[key] for key in keys.tolist()]):
                codes[done : done + len(batch)] = quantise(batch)
                done += len(batch)
                self._job.progress("Embedding passages", done, len(keys))
                if time.monotonic() > due:
                    self._checkpoint(keys[saved:done], codes[saved:done])
                    saved, due = done, time.monotonic() + CHECKPOINT_SECONDS
        finally:
            self._checkpoint(keys[saved:done], codes[saved:done])
        self._job.outcome.embedded += done
        return codes

    def _checkpoint(self, keys: Array, codes: Array) -> None:
        if len(keys):
            workspace.save_unfinished(self._job.vault, "vectors", [self._maker, keys.tobytes(), codes.tobytes()])


class Codebook:
    """Vectors for a model's words. Those that the `old` index has are not embedded again."""

    def __init__(self, old: Tables | None, embed: Callable[[Sequence[str]], Array]) -> None:
        self._embed, self._known = embed, dict[str, Array]()
        if old:
            self._known.update(zip((text for _, text in old.catalysts), old.catalyst_vectors.codes, strict=True))
        if old and old.has_gists:
            keys = (without_additions(key.text) for gist in old.gists for key in gist.search_keys)
            self._known.update(zip(keys, old.key_vectors.codes, strict=True))

    def codes(self, texts: Sequence[str], width: int) -> Array:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._embed(new), strict=True))
        return np.array([self._known[text] for text in texts], np.uint8).reshape(-1, width)


def add_note_vectors(tables: Tables) -> None:
    """A note's vector is the mean of its passages', in which long ones count more and repeated ones less."""
    sample = dequantise(tables.vectors.codes[:_MEAN_SAMPLE])  # in hash order, so at random
    tables.mean_vector = sample.sum(axis=0) / max(1, len(sample))
    weights = np.sqrt(tables.passage_text.sizes + 1) / tables.vector_copies[tables.passage_vector]
    note_totals = np.bincount(tables.passage_note, weights)
    means = _weighted_means(tables, (weights / note_totals[tables.passage_note]).astype(np.float32))
    tables.note_focus = _focus(means, tables.mean_vector)
    tables.note_vectors = Vectors.of_codes(quantise(unit(means)))


def _weighted_means(tables: Tables, weights: Array) -> Array:
    """Notes with the same number of passages make a block that can be multiplied at once."""
    codes = tables.vectors.codes
    means = np.zeros((len(tables.note_size), codes.shape[1]), np.float32)
    for size in np.unique(tables.note_size).tolist():
        alike = np.flatnonzero(tables.note_size == size)
        blocks = min(len(alike), 1 + len(alike) * size // _ROWS_AT_ONCE)
        for notes in np.array_split(alike, blocks):
            passages = tables.note_start[notes, None] + np.arange(size)
            block = codes[tables.passage_vector[passages]].astype(np.float32)
            means[notes] = (np.einsum("np,npd->nd", weights[passages], block) - ZERO) / SCALE
    return means


def _focus(means: Array, centre: Array) -> Array:
    """How far each note's mean is from the vault's centre, as a share of how far its passages are."""
    # The squared distance of x from the centre is |x|² plus this, and each passage has |x| = 1.
    shift = centre @ centre - 2 * (means @ centre)
    of_mean = np.einsum("nd,nd->n", means, means) + shift
    of_passages = np.maximum(1 + shift, _LEAST_SQUARED_LENGTH)
    return np.asarray(np.rint(_FULL_FOCUS * np.sqrt((of_mean / of_passages).clip(0, 1))), np.uint8)
