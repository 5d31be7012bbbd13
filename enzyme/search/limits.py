"""How much one call may ask for."""

from enzyme.errors import EnzymeError

MAX_RESULTS = 10_000
MAX_BUDGET = 1_000_000


def check_size(name: str, value: int | None, most: int) -> None:
    if value is not None and not 1 <= value <= most:
        raise EnzymeError(f"A {name} of {value:,} is out of range. Give one from 1 to {most:,}.")
