"""The vault's own words: a phrase becomes the tags, folders, notes or values that it may mean."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import ENTITY_TYPES
from enzyme.questions.reader.language.key_words import key_words
from enzyme.questions.reader.language.lexicon import lexicon, singular, stemmed
from enzyme.questions.reader.meanings import Meanings
from enzyme.questions.reader.names import Bearer, Names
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
MOST_NAMESAKES, MOST_PATH_MATCHES = 50, 1000
TYPE_KEYS = ("type", "kind", "note type", "category", "categories", "class", "fileclass", "is a")
_SYMBOLS_AROUND = re.compile(r"^\W+| \W*$")  # as in "🟢 Done"
_FOLDER_TRIMMINGS = re.compile(r"^\d+ |^my | (?:notes|log|logs|list|tracker)$")  # "03 Book notes" holds books


class Value(NamedTuple):
    column: Column
    text: str  # as stored
    item: str  # the same, or one item of a text such as "crime, comedy"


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

    def may_name_key(self, word: str) -> bool:
        return stemmed(word) in self._key_stems

    def may_name_value(self, phrases: list[str]) -> bool:
        """By their hashes, so that no value has to be read."""
        synonyms = [other for phrase in phrases for other in lexicon().synonyms("values", phrase)]
        return self.properties.has_value(*phrases, *map(singular, phrases), *synonyms)

    def collections(self, phrase: str, *, loosely: bool = False) -> list[Condition]:
        """The kinds of note called so: by a property such as `type`, by a folder, and by a tag."""
        by_type = _having(_called(self._types, phrase, loosely))
        return by_type + self.folders(phrase, loosely=loosely) + self.tags(phrase, loosely=loosely)

    def collections_by_stem(self, phrase: str) -> list[Condition]:
        is_named = any(names.by_stem(phrase) for names in (self._types, self._folders, self._tags))
        return self.collections(phrase, loosely=True) if is_named else []

    def folders(self, phrase: str, *, loosely: bool = False) -> list[Condition]:
        paths = self._shown_names(_called(self._folders, phrase, loosely))
        return [naming.in_any_folder(self.tables, paths)] if paths else []

    def tags(self, phrase: str, *, loosely: bool = False) -> list[Condition]:
        tags = self._shown_names(_called(self._tags, phrase, loosely))
        return [naming.with_any_tag(self.tables, tags)] if tags else []

    def values(self, phrase: str) -> list[Condition]:
        """A condition for each key that has this value."""
        return _having(self._values.exactly(phrase))

    def values_like(self, phrase: str) -> list[Condition]:
        """By every synonym, since one kind of note may say "done" where another says "finished"."""
        if lexicon().synonyms("values", phrase):  # these tell "read" from "reading", as a stem does not
            return _having(chain(*self._values.by_synonym(phrase)))
        return _having(self._values.by_stem(phrase))

    def values_containing(self, phrase: str) -> list[Condition]:
        return _having(self._values.by_part(phrase))

    def may_name_note(self, phrase: str) -> bool:
        terms, term = self.tables.note_keywords.terms, np.uint64(name_term(phrase))
        position = int(terms.searchsorted(term))
        return position < len(terms) and bool(terms[position] == term)

    def notes_partly_called(self, phrase: str) -> list[int]:
        """Those with these words in their file name, the most linked first."""
        places = list(islice(_places_of(phrase.encode(), self._lowered_paths), MOST_PATH_MATCHES))
        notes = set((self.tables.note_path.offsets.searchsorted(places, side="right") - 1).tolist())
        named = [note for note in notes if f" {phrase} " in f" {name_key(self.name_of(note))} "]
        shown = [note for note in sorted(named)[:MOST_NAMESAKES] if self.visibility.shows(note)]
        return sorted(shown, key=lambda note: -int(self.tables.note_backlinks[note]))

    def notes_with_tasks(self) -> Array:
        """Those that may be shown now. A task that a model drafted is not yet the user's."""
        return self.visibility.shown((self.tables.note_tasks.sizes > 0) & ~self.tables.note_is_draft)

    def name_of(self, note: int) -> str:
        return note_name(self.tables.note_path.text(note))

    def _shown_names(self, entities: list[int]) -> list[str]:
        shown = filter(self.visibility.shows_entity, set(entities))
        return sorted(map(self.tables.entity_name.text, shown))

    @cached_property
    def _collection_words(self) -> set[str]:
        """The last word of each collection's name, and of each synonym."""
        names = [*self._types.by_singular, *self._folders.by_singular, *self._tags.by_singular]
        synonyms = [other for name in names for other in lexicon().synonyms("collections", name)]
        return {name.rpartition(" ")[2] for name in names + synonyms}

    @cached_property
    def _key_stems(self) -> set[str]:
        return {stem for column in self.columns for stem in key_words(column.name)}

    @cached_property
    def _tags(self) -> Names[int]:
        return self._entity_names("tag")

    @cached_property
    def _folders(self) -> Names[int]:
        return self._entity_names("folder")

    def _entity_names(self, kind: str) -> Names[int]:
        names = []
        for entity in np.flatnonzero(self.tables.entity_type == ENTITY_TYPES.index(kind)).tolist():
            path = self.tables.entity_name.text(entity)
            last = name_key(path.rpartition("/")[2])
            names += [(name, entity) for name in {name_key(path), last, _FOLDER_TRIMMINGS.sub("", last)}]
        return Names(names, "collections")

    @cached_property
    def _types(self) -> Names[Value]:
        columns = [column for key in TYPE_KEYS if (column := self.properties.column(key))]
        return Names([(value.item, value) for value in _values_of(columns)], "collections")

    @cached_property
    def _values(self) -> Names[Value]:
        columns = [column for column in self.columns if name_key(column.name) != "title"]
        return Names([(value.item, value) for value in _values_of(columns)], "values")

    @cached_property
    def _lowered_paths(self) -> bytes:
        # Paths lie end to end, so the suffix of each is blanked to part it from the next.
        paths = self.tables.note_path.values.tobytes().lower()
        return paths.replace(b".md", b"   ").replace(b"-", b" ").replace(b"_", b" ")


def _called(names: Names[Bearer], phrase: str, loosely: bool) -> list[Bearer]:
    if not loosely:
        return names.exactly(phrase)
    return names.by_stem(phrase) or next(iter(names.by_synonym(phrase)), [])


def _having(values: Iterable[Value]) -> list[Condition]:
    by_column = defaultdict(list)
    for value in dict.fromkeys(values):
        by_column[value.column].append(value)
    return [
        with_value(column, [value.text for value in found], [value.item for value in found])
        for column, found in by_column.items()
    ]


def _values_of(columns: list[Column]) -> list[Value]:
    values: list[Value] = []
    worded = [column for column in columns if column.kind in ("text", "link")]
    for column in sorted(worded, key=lambda column: len(column.distinct)):
        if len(values) + len(column.distinct) > MOST_VALUES:
            break
        for position in column.distinct.tolist():
            is_link = column.is_link(position)
            text = note_name(column.text(position)) if is_link else column.text(position)
            if len(text) <= LONGEST_VALUE_CHARACTERS:
                items = [text] if is_link else [text, *text.split(",")]
                plain = dict.fromkeys(_SYMBOLS_AROUND.sub("", item) for item in items)
                values += [Value(column, text, item) for item in plain if item]
    return values


def _places_of(word: bytes, text: bytes) -> Iterable[int]:
    """Where it stands as a whole word."""
    place = text.find(word)
    while place >= 0:
        end = place + len(word)
        if not text[max(0, place - 1) : place].isalnum() and not text[end : end + 1].isalnum():
            yield place
        place = text.find(word, place + 1)
