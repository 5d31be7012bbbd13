"""The kinds of column in an index: how each becomes sections, and what must hold when it is read back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import msgpack
import numpy as np
from numpy.typing import DTypeLike

from enzyme.arrays import Array, Ragged
from enzyme.artifact.container import Container, Damaged
from enzyme.artifact.migrations import OPTIONAL_COLUMNS
from enzyme.artifact.vectors import Vectors
from enzyme.text.postings import Postings

T = TypeVar("T")
Sections = dict[str, bytes | memoryview]
RangeCheck = Callable[[Array], bool]

_LARGEST_FLOAT = 2  # every stored float is a cosine, or a part of a unit vector


class Column(ABC, Generic[T]):
    """Read from the owner's container on first use, unless a value was assigned first."""

    rows = ""  # the table that it has a row for each row of

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, tables: Any, owner: type) -> T:
        container = tables.container
        is_lacking = any(self.name in OPTIONAL_COLUMNS[group] for group in tables.lacks)
        try:
            if is_lacking:
                value = self.blank(len(getattr(tables, tables.ROW_SOURCES[self.rows])))
            else:
                value = self.read(container, self.name)
        except ValueError as error:
            raise Damaged(container.path, f"in {self.name}, {error}") from None
        tables.__dict__[self.name] = value
        return value

    def blank(self, rows: int) -> T:
        """What an optional column holds in a file that lacks it."""
        raise ValueError("the section is missing")

    @abstractmethod
    def read(self, container: Container, name: str) -> T: ...

    @abstractmethod
    def write(self, value: T, name: str) -> Sections: ...

    def _check_rows(self, container: Container, found: int) -> None:
        if self.rows and found != (expected := container.header.counts.get(self.rows)):
            raise ValueError(f"there are {found} rows for {expected} {self.rows}")


class Numbers(Column[Array]):
    def __init__(
        self,
        rows: str,
        dtype: DTypeLike,
        *,
        width: int = 0,
        least: int = 0,
        below: str | int = "",
        check: RangeCheck | None = None,
    ) -> None:
        """With `below`, a number or the table whose rows they name, values lie from `least` to under it.

        Rows with several fields bring their own `check`.
        """
        self.rows, self.dtype, self.width = rows, np.dtype(dtype), width
        self.least, self.below, self.check = least, below, check

    def blank(self, rows: int) -> Array:
        return np.zeros((rows, self.width) if self.width else rows, self.dtype)

    def read(self, container: Container, name: str) -> Array:
        values = np.frombuffer(container.section(name), self.dtype)
        values = values.reshape(-1, self.width) if self.width else values
        self._check_rows(container, len(values))
        if values.size and not self._is_in_range(values, container):
            raise ValueError("a value is out of range")
        return values

    def _is_in_range(self, values: Array, container: Container) -> bool:
        if self.check:
            return self.check(values)
        if self.below:
            limit = container.header.counts.get(self.below, 0) if isinstance(self.below, str) else self.below
            return bool(self.least <= values.min() and values.max() < limit)
        return self.dtype.kind != "f" or bool((np.abs(values) < _LARGEST_FLOAT).all())

    def write(self, value: Array, name: str) -> Sections:
        return {name: np.ascontiguousarray(value, self.dtype).reshape(-1).view(np.uint8).data}


class Lists(Column[Ragged]):
    """A list for each row; by default, of the bytes of a text or a msgpack record."""

    def __init__(self, rows: str, dtype: DTypeLike = "u1", *, below: str = "", check: RangeCheck | None = None) -> None:
        self.rows = rows
        self._offsets, self._values = Numbers("", "<i8"), Numbers("", dtype, below=below, check=check)

    def blank(self, rows: int) -> Ragged:
        return Ragged(self._offsets.blank(rows + 1), self._values.blank(0))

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
