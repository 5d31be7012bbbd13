"""The vault's own words: a phrase becomes the tags, folders, notes, keys or values that it may mean."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import ENTITY_TYPES
from enzyme.questions.reader.lexicon import lexicon, singular, stemmed
from enzyme.questions.reader.meanings import Meanings
from enzyme.search.listing import naming
from enzyme.search.listing.properties import Column, Properties
from enzyme.search.listing.scope import Condition, with_value
from enzyme.search.listing.tasks import Tasks
from enzyme.search.snapshot import Snapshot
from enzyme.text.terms import name_key, name_term
from enzyme.vault.files import note_name

MOST_KEYS = 200
MOST_VALUES = 10_000  # keys with few different values come first; the rest are found as words in the text
LONGEST_VALUE_CHARACTERS = 60
MOST_NAMESAKES = 50
TYPE_KEYS = ("type", "kind", "note type", "category", "categories", "class", "fileclass", "is a")
_NUMBERED = re.compile(r"^\d+ ")  # folders are often named like "03 Books"


class Names(NamedTuple):
    """Whatever has a name, under each of the forms in which it may be typed."""

    by_singular: dict[str, list[int]]
    by_stems: dict[str, list[int]]
    by_part: dict[str, list[int]]

    @classmethod
    def of(cls, names: list[tuple[str, int]]) -> "Names":
        found = cls(defaultdict(list), defaultdict(list), defaultdict(list))
        for name, position in names:
            words = name_key(name).split()
            found.by_singular[singular(" ".join(words))].append(position)
            found.by_stems[stemmed(name)].append(position)
            for size in range(1, min(len(words), 3)):
                for start in range(len(words) - size + 1):
                    found.by_part[" ".join(words[start : start + size])].append(position)
        return found

    def exactly(self, phrase: str) -> list[int]:
        return self.by_singular.get(singular(phrase), [])

    def loosely(self, phrase: str, field: str) -> list[int]:
        """In another form, or by another word for the same thing."""
        alike = (self.exactly(other) for other in lexicon().alike(field, phrase))
        return self.by_stems.get(stemmed(phrase)) or next(filter(None, alike), [])


class Vocabulary:
    """For one index and one state of the rules. Each part is read on first use."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.tables, self.visibility = snapshot, snapshot.tables, snapshot.visibility
        visible = self.visibility.visible
        self.everything: Array = np.ones(len(self.tables.note_hash), bool) if visible is None else visible

    @cached_property
    def properties(self) -> Properties:
        return Properties(self.tables, self.visibility.visible)

    @cached_property
    def tasks(self) -> Tasks:
        return Tasks(self.tables)

    @cached_property
    def columns(self) -> list[Column]:
        return self.properties.commonest(MOST_KEYS)

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings(self.snapshot.embedder)

    def names_collection(self, word: str) -> bool:
        """A quick test, which lets most questions of fact skip all other reading."""
        return singular(word) in self._collection_words

    def collections(self, phrase: str, *, loosely: bool = False) -> list[Condition]:
        """The kinds of note called so: by a property such as `type`, by a folder, and by a tag."""
        types, names = self._types
        positions = names.loosely(phrase, "collections") if loosely else names.exactly(phrase)
        by_type = [with_value(types[at][0], [types[at][1]]) for at in positions]
        return by_type + self.folders(phrase, loosely=loosely) + self.tags(phrase, loosely=loosely)

    def folders(self, phrase: str, *, loosely: bool = False) -> list[Condition]:
        paths = self._entities_called(self._folders, phrase, loosely)
        return [naming.in_any_folder(self.tables, paths)] if paths else []

    def tags(self, phrase: str, *, loosely: bool = False) -> list[Condition]:
        tags = self._entities_called(self._tags, phrase, loosely)
        return [naming.with_any_tag(self.tables, tags)] if tags else []

    def values(self, phrase: str, *, loosely: bool = False, partly: bool = False) -> list[Condition]:
        """A condition for each key that has this value."""
        values, names = self._values
        if partly:
            positions = names.by_part.get(phrase, [])
        else:
            positions = names.loosely(phrase, "values") if loosely else names.exactly(phrase)
        if loosely:  # one kind of note may say "done" where another says "finished"
            positions = positions + [at for other in lexicon().alike("values", phrase) for at in names.exactly(other)]
        texts: dict[Column, dict[str, None]] = defaultdict(dict)
        for column, text in map(values.__getitem__, positions):
            texts[column][text] = None
        return [with_value(column, list(found)) for column, found in texts.items()]

    def may_name_note(self, phrase: str) -> bool:
        terms, term = self.tables.note_keywords.terms, np.uint64(name_term(phrase))
        position = int(terms.searchsorted(term))
        return position < len(terms) and bool(terms[position] == term)

    def notes_partly_called(self, phrase: str) -> list[int]:
        """Those with these words in their file name, the most linked first."""
        found = re.finditer(rb"(?<![a-z0-9])" + re.escape(phrase.encode()) + rb"(?![a-z0-9])", self._lowered_paths)
        places = [match.start() for match, _ in zip(found, range(MOST_NAMESAKES * 20), strict=False)]
        notes = set((self.tables.note_path.offsets.searchsorted(places, side="right") - 1).tolist())
        named = [note for note in notes if f" {phrase} " in f" {name_key(self.name_of(note))} "]
        shown = [note for note in sorted(named)[:MOST_NAMESAKES] if self.visibility.shows(note)]
        return sorted(shown, key=lambda note: -int(self.tables.note_backlinks[note]))

    def notes_with_tasks(self) -> Array:
        """Those that may be shown now. A task that a model drafted is not yet the user's."""
        return self.visibility.shown((self.tables.note_tasks.sizes > 0) & ~self.tables.note_is_draft)

    def name_of(self, note: int) -> str:
        return note_name(self.tables.note_path.text(note))

    def _entities_called(self, names: Names, phrase: str, loosely: bool) -> list[str]:
        entities = names.loosely(phrase, "collections") if loosely else names.exactly(phrase)
        shown = filter(self.visibility.shows_entity, dict.fromkeys(entities))
        return sorted(map(self.tables.entity_name.text, shown))

    @cached_property
    def _collection_words(self) -> set[str]:
        names = [*self._types[1].by_singular, *self._folders.by_singular, *self._tags.by_singular]
        names += [other for name in names for other in lexicon().alike("collections", name)]
        return {name.rpartition(" ")[2] for name in names}

    @cached_property
    def _tags(self) -> Names:
        return self._entity_names("tag")

    @cached_property
    def _folders(self) -> Names:
        return self._entity_names("folder")

    def _entity_names(self, kind: str) -> Names:
        names = []
        for entity in np.flatnonzero(self.tables.entity_type == ENTITY_TYPES.index(kind)).tolist():
            path = self.tables.entity_name.text(entity)
            last = name_key(path.rpartition("/")[2])
            names += [(name, entity) for name in {name_key(path), last, _NUMBERED.sub("", last)}]
        return Names.of(names)

    @cached_property
    def _types(self) -> tuple[list[tuple[Column, str]], Names]:
        return _values_of([column for key in TYPE_KEYS if (column := self.properties.column(key))])

    @cached_property
    def _values(self) -> tuple[list[tuple[Column, str]], Names]:
        return _values_of([column for column in self.columns if name_key(column.name) != "title"])

    @cached_property
    def _lowered_paths(self) -> bytes:
        # Paths lie end to end, so the suffix of each is blanked to part it from the next.
        return (
            self.tables.note_path.values.tobytes()
            .lower()
            .replace(b".md", b"   ")
            .replace(b"-", b" ")
            .replace(b"_", b" ")
        )


def _values_of(columns: list[Column]) -> tuple[list[tuple[Column, str]], Names]:
    values: list[tuple[Column, str]] = []
    for column in sorted((it for it in columns if it.kind in ("text", "link")), key=lambda it: len(it.distinct)):
        if len(values) + len(column.distinct) > MOST_VALUES:
            break
        for position in column.distinct.tolist():
            text = note_name(column.text(position)) if column.is_link(position) else column.text(position)
            if len(text) <= LONGEST_VALUE_CHARACTERS:
                values.append((column, text))
    return values, Names.of([(text, position) for position, (_, text) in enumerate(values)])
