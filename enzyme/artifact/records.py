"""The msgpack records in an index. Each is declared once, for writer and reader alike."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from enzyme.models.embedder.source import Identity

EntityType = Literal["tag", "link", "folder", "topic"]
ENTITY_MARKS = {"tag": "#{}", "link": "[[{}]]", "folder": "{}/", "topic": "{}"}  # how people write each type
EMBEDDER_FILES = "embedder/"  # the sections that carry an embedder's files start with this
T = TypeVar("T")


class Header(NamedTuple):
    """It holds no time, so that equal vaults give equal bytes."""

    embedder: Identity
    probe: list[float]  # an endpoint's vector for a known text
    recipe: str  # fingerprints: of the code and settings that turn a file into passages,
    inputs: str  # of the vault as it was scanned,
    policy: str  # and of the exclusion rules
    guide: str  # a hash of the guide that steered the choice of entities
    catalysts_due: int  # entities that still want catalysts
    counts: dict[str, int]  # rows of each table
    gists_due: int = 0  # notes that no model has read to the end


class Report(NamedTuple):
    """What could not be compiled, by path."""

    skipped: dict[str, str]
    skipped_hashes: dict[str, int]  # spares a second attempt at the same content
    unreadable: dict[str, str]
    problems: list[tuple[str, int, str]]
    warnings: list[str]


class NoteRecord(NamedTuple):
    title: str
    aliases: list[str]
    tags: list[str]
    commented_tags: list[str]
    doubtful_tags: list[str]
    links: list[tuple[str, int]]  # target and line
    commented_links: list[str]


class CatalystSet(NamedTuple):
    """The questions from one model call. An empty set records that the call was made."""

    entity: str
    entity_type: EntityType
    questions: list[str]
    model: str
    guide: str
    sources: list[tuple[int, int]]  # what the model saw: a passage's key and its note's hash. Empty if borrowed
    sketch: list[int]  # the entity's smallest passage keys at the time, to measure how much it has changed
    summary: str = ""  # a line or two on the entity
    evidence: Sequence[list[int]] = ()  # for each question, the positions in `sources` that it rests on


class Statement(NamedTuple):
    text: str
    first: int  # the passages that bear it out, counted from its section's start
    last: int


class Gist(NamedTuple):
    """What a model wrote of one section: a run of passages. An empty one records that the call was made."""

    opening: int  # the key of its first passage
    size: int  # in passages
    checksum: int  # of all their keys, in order
    label: int  # the hash of its note's title and date if the words draw on those, and otherwise 0
    model: str
    statements: list[Statement]
    themes: list[str]  # search keys; a summary may show those that have only the section's words, as topics
    hints: Sequence[Statement] = ()  # statements that were not proved, and so are search keys that are never shown

    @property
    def search_keys(self) -> list[Statement]:
        """A theme leads to the whole section."""
        return [*self.statements, *(Statement(theme, 0, self.size - 1) for theme in self.themes), *self.hints]


def decode(shape: type[T], value: object) -> T:
    """`value` as a `shape`, or a TypeError or ValueError: a file from elsewhere can hold anything."""
    result: T = _decoder(shape)(value)  # type: ignore[arg-type]
    return result


@cache
def _decoder(shape: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is Literal:
        return lambda value: arguments[arguments.index(value)]
    if origin is None and not issubclass(shape, tuple):
        return lambda value: _expect(shape, value)
    parts = [_decoder(argument) for argument in arguments or shape.__annotations__.values()]
    if origin in (list, Sequence):
        return lambda value: [parts[0](item) for item in _expect(list, value)]
    if origin is dict:
        return lambda value: {parts[0](key): parts[1](item) for key, item in _expect(dict, value).items()}

    if origin is tuple:
        return lambda value: tuple(part(item) for part, item in zip(parts, _expect(list, value), strict=True))

    def record(value: Any) -> Any:
        """A field with a default may be missing, as it is from a record that is older than the field."""
        if type(value) is not dict:
            value = dict(zip(shape._fields[: len(value)], _expect(list, value), strict=True))
        fields = zip(shape._fields, parts, strict=True)
        return shape(**{field: part(value[field]) for field, part in fields if field in value})

    return record


def _expect(kind: type, value: Any) -> Any:
    if (isinstance(value, int) and value < 0) or type(value) is not kind:
        raise TypeError(f"expected {kind.__name__}")
    return value
