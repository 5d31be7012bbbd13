"""What a question asks for: which notes, and what of them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from enzyme.questions.evidence import Want
from enzyme.search.listing.order import Order
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import Condition
from enzyme.search.listing.tasks import TaskFilter


class Measure(NamedTuple):
    operation: Literal["sum", "average"]
    column: Column
    unit: str = ""  # the one that was asked for, if any
    factor: float = 1  # from the key's own unit to that one


class Occasions(NamedTuple):
    """Days on which something happened. With no `terms`, being in the scope is enough."""

    words: str
    terms: list[int]
    is_by_day: bool  # whether two notes of one day count once


@dataclass(slots=True)
class Reading:
    want: Want
    query: str = ""  # what to search the scope for, if anything
    conditions: list[Condition] = field(default_factory=list)
    order: Order | None = None
    tasks: TaskFilter | None = None
    measure: Measure | None = None
    occasions: Occasions | None = None
    sides: list[Condition] = field(default_factory=list)  # of a comparison
    person: Condition | None = None  # to be briefed on: the notes that mention them
    thread: list[str] = field(default_factory=list)  # the questions that it rests on, its own last
