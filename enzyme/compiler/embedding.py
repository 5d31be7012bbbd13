"""Vectors for passages, each distinct text embedded once ever; and the notes' vectors that follow from them."""

import time
from collections.abc import Sequence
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
from enzyme.models.embedder.source import find_source

CHECKPOINT_SECONDS = 0.5
_ROWS_AT_ONCE = 2048


class Embedding:
    """The embedder of one run. It loads only if there is something new to embed."""

    def __init__(self, job: Job, old: Header | None) -> None:
        self._job = job
        self.is_new = False
        if old:
            self.identity, self.probe = old.embedder, old.probe
        if not old or job.embedder_request.name or job.full:
            source = find_source(job.embedder_request, old.embedder if old else None)
            self.embedder = load_embedder(source)
            is_same = old and source.identity.makes_same_vectors(old.embedder)
            self.is_new = not is_same or bool(source.url and not self.embedder.gives(self.probe))
            if self.is_new:
                self.identity, self.probe = source.identity, self.embedder.probe() if source.url else []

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
        maker = [*self.identity.workings, self.probe]
        for saved_maker, saved_keys, saved_codes in saved.load("vectors"):
            if saved_maker == maker:
                rows, found = locate(keys, np.frombuffer(saved_keys, np.uint64))
                codes[rows[found]] = np.frombuffer(saved_codes, np.uint8).reshape(-1, width)[found]
                missing[rows[found]] = False

        def checkpoint(rows: Array) -> None:
            if len(rows):
                workspace.save_unfinished(
                    self._job.vault, "vectors", [maker, keys[rows].tobytes(), codes[rows].tobytes()]
                )

        rows = np.flatnonzero(missing)
        done = kept = 0
        due = time.monotonic() + CHECKPOINT_SECONDS
        try:
            for batch in self.embedder.passages([texts[key] for key in keys[rows].tolist()]) if len(rows) else ():
                codes[rows[done : done + len(batch)]] = quantise(batch)
                done += len(batch)
                self._job.progress("Embedding passages", done, len(rows))
                if time.monotonic() > due:
                    checkpoint(rows[kept:done])
                    kept, due = done, time.monotonic() + CHECKPOINT_SECONDS
        finally:
            checkpoint(rows[kept:done])
        self._job.outcome.embedded += done
        return Vectors.of_codes(codes)


def add_note_vectors(tables: Tables) -> None:
    """A note's vector is the mean of its passages', in which long ones count more and repeated ones less."""
    codes, starts = tables.vectors.codes, tables.note_start
    sample = dequantise(codes[:4096])  # in hash order, so at random
    tables.mean_vector = centre = sample.sum(axis=0) / max(1, len(sample))
    copies = np.bincount(tables.passage_vector)[tables.passage_vector]
    weights = np.sqrt(tables.passage_text.sizes + 1) / copies
    weights = (weights / np.bincount(tables.passage_note, weights)[tables.passage_note]).astype(np.float32)

    means = np.zeros((len(tables.note_size), codes.shape[1]), np.float32)
    for size in np.unique(tables.note_size).tolist():  # notes of one size make a block that can be multiplied at once
        alike = np.flatnonzero(tables.note_size == size)
        for notes in np.array_split(alike, min(len(alike), 1 + len(alike) * size // _ROWS_AT_ONCE)):
            passages = starts[notes, None] + np.arange(size)
            block = codes[tables.passage_vector[passages]].astype(np.float32)
            means[notes] = (np.einsum("np,npd->nd", weights[passages], block) - ZERO) / SCALE
    # Seen from the vault's centre: the length of the mean, against the length of a typical passage.
    shift = centre @ centre - 2 * (means @ centre)
    focus = (np.einsum("nd,nd->n", means, means) + shift) / np.maximum(1 + shift, 1e-6)
    tables.note_focus = np.rint(255 * np.sqrt(focus.clip(0, 1))).astype(np.uint8)
    tables.note_vectors = Vectors.of_codes(quantise(unit(means)))
