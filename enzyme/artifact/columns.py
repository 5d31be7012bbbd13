"""The kinds of column in an index: how each becomes sections, and what must hold when it is read back."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import msgpack
import numpy as np
from numpy.typing import DTypeLike

from enzyme.arrays import Array, Ragged
from enzyme.artifact.container import Container, Damaged
from enzyme.artifact.vectors import Vectors
from enzyme.text.postings import Postings

T = TypeVar("T")
Sections = dict[str, bytes | memoryview]


class Column(ABC, Generic[T]):
    """Read from the owner's container on first use, unless a value was assigned first."""

    rows = ""  # the table that it has a row for each row of

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, tables: Any, owner: type) -> T:
        try:
            value = tables.__dict__[self.name] = self.read(tables.container, self.name)
        except ValueError as error:
            raise Damaged(tables.container.path, f"in {self.name}, {error}") from None
        return value

    @abstractmethod
    def read(self, container: Container, name: str) -> T: ...

    @abstractmethod
    def write(self, value: T, name: str) -> Sections: ...

    def _check_rows(self, container: Container, found: int) -> None:
        if self.rows and found != (expected := container.header.counts.get(self.rows)):
            raise ValueError(f"there are {found} rows for {expected} {self.rows}")


class Numbers(Column[Array]):
    def __init__(self, rows: str, dtype: DTypeLike, *, width: int = 0, least: int = 0, below: str | int = "") -> None:
        """With `below`, a number or the table whose rows they name, values lie from `least` to under it."""
        self.rows, self.dtype, self.width, self.least, self.below = rows, np.dtype(dtype), width, least, below

    def read(self, container: Container, name: str) -> Array:
        values = np.frombuffer(container.section(name), self.dtype)
        values = values.reshape(-1, self.width) if self.width else values
        self._check_rows(container, len(values))
        limit = container.header.counts.get(self.below, 0) if isinstance(self.below, str) else self.below
        if self.below and values.size and not self.least <= values.min() <= values.max() < limit:
            raise ValueError("a value is out of range")
        if self.dtype.kind == "f" and not (np.abs(values) < 2).all():  # all are cosines or parts of unit vectors
            raise ValueError("a value is out of range")
        return values

    def write(self, value: Array, name: str) -> Sections:
        return {name: np.ascontiguousarray(value, self.dtype).reshape(-1).view(np.uint8).data}


class Lists(Column[Ragged]):
    """A list for each row; by default, of the bytes of a text or a msgpack record."""

    def __init__(self, rows: str, dtype: DTypeLike = "u1", *, below: str = "") -> None:
        self.rows, self._offsets, self._values = rows, Numbers("", "<i8"), Numbers("", dtype, below=below)

    def read(self, container: Container, name: str) -> Ragged:
        offsets, values = self._offsets.read(container, f"{name}.offsets"), self._values.read(container, name)
        self._check_rows(container, len(offsets) - 1)
        if not len(offsets) or offsets[0] != 0 or offsets[-1] != len(values) or (offsets[1:] < offsets[:-1]).any():
            raise ValueError("the rows do not add up")
        return Ragged(offsets, values)

    def write(self, value: Ragged, name: str) -> Sections:
        return self._offsets.write(value.offsets, f"{name}.offsets") | self._values.write(value.values, name)


class Keywords(Column[Postings]):
    def __init__(self, documents: str) -> None:
        self._parts: dict[str, Column[Any]] = {
            "terms": Numbers("", "<u8"),
            "documents": Lists("", "<i4", below=documents),
            "counts": Numbers("", "u1"),
            "lengths": Numbers(documents, "<u4"),
        }

    def read(self, container: Container, name: str) -> Postings:
        postings = Postings(*(column.read(container, f"{name}.{part}") for part, column in self._parts.items()))
        if len(postings.terms) != len(postings.documents) or len(postings.counts) != len(postings.documents.values):
            raise ValueError("the parts differ in size")
        return postings

    def write(self, value: Postings, name: str) -> Sections:
        parts = (column.write(getattr(value, part), f"{name}.{part}") for part, column in self._parts.items())
        return {section: content for sections in parts for section, content in sections.items()}


class Embeddings(Column[Vectors]):
    def __init__(self, rows: str) -> None:
        self.rows = rows

    def read(self, container: Container, name: str) -> Vectors:
        vectors = Vectors(*(np.frombuffer(container.section(part), np.uint8) for part in (name, f"{name}.signs")))
        self._check_rows(container, len(vectors))
        if vectors.codes.shape[1] != container.header.counts.get("dimensions"):
            raise ValueError("the vectors have the wrong number of dimensions")
        return vectors

    def write(self, value: Vectors, name: str) -> Sections:
        return {name: value.exact.data, f"{name}.signs": value.signs.data}


class Record(Column[T]):
    def __init__(self, shape: type[T]) -> None:
        self._shape = shape

    def read(self, container: Container, name: str) -> T:
        value: T = container.unpack(container.section(name), self._shape)
        return value

    def write(self, value: T, name: str) -> Sections:
        return {name: msgpack.packb(value)}
