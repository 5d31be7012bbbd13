"""The scope that a caller gives in arguments, as the same conditions that a question's words become."""

from collections.abc import Sequence
from datetime import date

from enzyme.errors import EnzymeError
from enzyme.questions.reader.vocabulary import Vocabulary
from enzyme.search.filters import Filters, listed
from enzyme.search.listing import naming
from enzyme.search.listing.properties import require_structure
from enzyme.search.listing.scope import Condition, in_period
from enzyme.search.listing.where import parse_where
from enzyme.vault.syntax import wikilink_target

MOST_CONDITIONS = 100


def given_scope(
    vocabulary: Vocabulary, filters: Filters, where: Sequence[str], notes: Sequence[str], today: date
) -> list[Condition]:
    snapshot, tables = vocabulary.snapshot, vocabulary.tables
    if len(listed(where)) + len(listed(filters.tags)) + len(listed(filters.links)) > MOST_CONDITIONS:
        raise EnzymeError(f"There are more than {MOST_CONDITIONS} tests, tags and links. Give fewer.")
    conditions = [naming.with_any_tag(tables, [tag]) for tag in listed(filters.tags)]
    for link in listed(filters.links):
        conditions.append(naming.linking_to(snapshot, wikilink_target(link.strip("[] ").partition("|")[0]) or link))
    if filters.folders:
        conditions.append(naming.in_any_folder(tables, listed(filters.folders)))
    if filters.since or filters.until:
        conditions.append(in_period(tables, *filters.days()))
    if where:
        require_structure(tables)
        conditions += [parse_where(test, vocabulary.properties, today) for test in listed(where)]
    if notes:
        rows = {name: snapshot.find(name) for name in listed(notes)}
        if unknown := [name for name, row in rows.items() if row is None]:
            raise EnzymeError(f"The index has no note called {unknown[0]!r}. Give its path, or refresh the index.")
        conditions.append(naming.called(tables, [row for row in rows.values() if row is not None]))
    return conditions
