"""Conditions on what notes are called, tagged, filed under, linked to, or say."""

from collections.abc import Callable, Sequence

import numpy as np

from enzyme.artifact.tables import Tables
from enzyme.search.filters import in_folders, linking, tagged
from enzyme.search.listing.mentions import lines_of, tells_of
from enzyme.search.listing.scope import Condition, Subject, mask_of
from enzyme.search.snapshot import Snapshot
from enzyme.text.terms import name_key, term_ids
from enzyme.vault.files import note_name
from enzyme.vault.syntax import tags_in

NAMES_SHOWN = 4
MOST_PASSAGES_READ = 5000  # to check that a quoted phrase's words stand together


def with_any_tag(tables: Tables, tags: Sequence[str]) -> Condition:
    prefixes = tuple(f"{tag.strip('#/').lower()}/" for tag in tags)
    words = "tagged " + _joined([f"#{prefix[:-1]}" for prefix in prefixes])

    def is_in(line: str) -> bool:
        return "#" in line and any(f"{tag}/".startswith(prefixes) for tag in tags_in(f" {line}"))

    return Condition(words, tagged(tables, tags), "kind", subject=Subject(is_in, None, words))


def in_any_folder(tables: Tables, folders: Sequence[str]) -> Condition:
    return Condition("in " + _joined([f"{it.rstrip('/')}/" for it in folders]), in_folders(tables, folders), "kind")


def called(tables: Tables, notes: Sequence[int]) -> Condition:
    names = [f"[[{note_name(tables.note_path.text(note))}]]" for note in notes]
    return Condition("in " + _joined(names, "and"), mask_of(tables, notes), "named")


def linking_to(snapshot: Snapshot, name: str) -> Condition:
    notes = linking(snapshot.tables, snapshot.ranker.note_keywords, name)
    subject = Subject(_says_any([note_name(name)]), np.zeros(len(notes), bool), f"for [[{name}]]")
    return Condition(f"linking to [[{name}]]", notes, "about", subject=subject)


def linked_from(tables: Tables, note: int) -> Condition:
    targets = tables.entity_target[tables.entities_of(note)]
    words = f"linked from [[{note_name(tables.note_path.text(note))}]]"
    return Condition(words, mask_of(tables, targets[targets >= 0]), "about")


def about_note(snapshot: Snapshot, note: int, typed: str = "", *, by_links_only: bool = False) -> Condition:
    """The notes that link to this one or name it. Its own tasks count as being about it too."""
    tables = snapshot.tables
    name, record = note_name(tables.note_path.text(note)), tables.record(note)
    names = [it for it in dict.fromkeys([name, record.title, *record.aliases, typed]) if term_ids(it)]
    notes = np.zeros(len(tables.note_hash), bool)
    for entity in np.flatnonzero(tables.entity_target == note):
        notes[tables.entity_notes[entity]] = True
    for spelling in () if by_links_only else names:
        notes |= saying(snapshot, spelling, as_phrase=True).notes
    if tables.note_backlinks[note]:  # it is the subject itself, and no mention of it
        notes[note] = False
    subject = Subject(_says_any(names), mask_of(tables, [note]), f"for [[{name}]]")
    return Condition(f"{'linking to' if by_links_only else 'mentioning'} [[{name}]]", notes, "about", subject=subject)


def saying(snapshot: Snapshot, text: str, *, as_phrase: bool = False) -> Condition:
    """The notes with a passage that holds all of these words, in any of their forms."""
    tables, terms = snapshot.tables, term_ids(text)
    passages = snapshot.ranker.passage_keywords.holding_all(terms)
    is_in = _says_any([text]) if as_phrase and len(terms) > 1 else _holds_all(terms)
    if as_phrase and len(terms) > 1 and len(passages) <= MOST_PASSAGES_READ:
        passages = passages.compress([is_in(tables.passage_text.text(passage)) for passage in passages.tolist()])
    notes = mask_of(tables, tables.passage_note[passages])
    words = f"mentioning “{text}”"
    return Condition(words, notes, "about", subject=Subject(is_in, np.zeros(len(notes), bool), words))


def recording(snapshot: Snapshot, activity: str) -> Condition:
    """The notes with a line which says that it happened."""
    tables, terms = snapshot.tables, term_ids(activity)
    passages = snapshot.ranker.passage_keywords.holding_all(terms).tolist()
    telling = [it for it in passages if any(tells_of(text, terms) for _, text in lines_of(tables, it))]
    return Condition(f"that record “{activity}”", mask_of(tables, tables.passage_note[telling]), "about")


def unlinked(tables: Tables) -> Condition:
    return Condition("with no backlinks", np.asarray(tables.note_backlinks == 0), "about")


def _holds_all(terms: list[int]) -> Callable[[str], bool]:
    return lambda line: set(terms).issubset(term_ids(line))


def _says_any(names: Sequence[str]) -> Callable[[str], bool]:
    keys = [f" {key} " if key.isascii() else key for key in map(name_key, names)]
    return lambda line: any(key in f" {name_key(line)} " for key in keys)


def _joined(names: Sequence[str], conjunction: str = "or") -> str:
    more = f" {conjunction} {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return f" {conjunction} ".join(names[:NAMES_SHOWN]) + more
