"""The calls of `Index` that take a question or a listing. What they run is imported on first use."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from enzyme.questions.evidence import Evidence, NoteList, TaskList, Want
from enzyme.search.filters import Filters
from enzyme.search.limits import MAX_BUDGET, check_size
from enzyme.search.snapshot import Snapshot

if TYPE_CHECKING:
    from enzyme.questions.reader.vocabulary import Vocabulary


class Questions(ABC):
    """Each call takes the scope that `catalyze` takes: `tags`, `links`, `folders`, `since` and `until`."""

    _vocabulary: "Vocabulary | None" = None

    @property
    @abstractmethod
    def snapshot(self) -> Snapshot: ...

    def gather(
        self,
        question: str,
        *,
        budget: int | None = None,
        window: int | None = None,
        fact_budget: int | None = None,
        earlier: Sequence[str] = (),
        want: Want | None = None,
        notes: Sequence[str] = (),
        where: Sequence[str] = (),
        tags: Sequence[str] = (),
        links: Sequence[str] = (),
        folders: Sequence[str] = (),
        since: date | None = None,
        until: date | None = None,
        today: date | None = None,
    ) -> Evidence:
        """The evidence for a question, in `budget` tokens, or else in as many as suit its want and a model's `window`.

        `earlier` is the last evidence's `thread`. `notes` and `where` narrow the scope; `want` overrules the reading.
        `fact_budget` is the most that suits a fact, for a model that reads slowly.
        """
        from enzyme.questions.gather import gather
        from enzyme.questions.given import given_scope

        check_size("budget", budget, MAX_BUDGET)
        vocabulary, today = self._words(), today or date.today()
        given = given_scope(vocabulary, Filters(tags, links, folders, since, until), where, notes, today)
        return gather(vocabulary, question, earlier, want, given, budget, window, today, fact_budget)

    def tasks(
        self,
        *,
        done: bool = False,
        due_before: date | None = None,
        limit: int | None = None,
        tags: Sequence[str] = (),
        links: Sequence[str] = (),
        folders: Sequence[str] = (),
        since: date | None = None,
        until: date | None = None,
    ) -> TaskList:
        """The open tasks, or the `done` ones, soonest due first. `due_before` leaves out that day itself."""
        from enzyme.questions.given import given_scope
        from enzyme.questions.listings import task_list

        vocabulary = self._words()
        given = given_scope(vocabulary, Filters(tags, links, folders, since, until), (), (), date.today())
        return task_list(vocabulary, given, done, due_before, limit)

    def list(
        self,
        *,
        where: Sequence[str] = (),
        sort: str | None = None,
        reverse: bool = False,
        show: Sequence[str] = (),
        limit: int | None = None,
        tags: Sequence[str] = (),
        links: Sequence[str] = (),
        folders: Sequence[str] = (),
        since: date | None = None,
        until: date | None = None,
        today: date | None = None,
    ) -> NoteList:
        """The notes that pass every test in `where`, such as "rating >= 8", with the properties to `show`, or all."""
        from enzyme.questions.given import given_scope
        from enzyme.questions.listings import note_list

        vocabulary = self._words()
        given = given_scope(vocabulary, Filters(tags, links, folders, since, until), where, (), today or date.today())
        return note_list(vocabulary, given, sort, reverse, show, limit)

    def _words(self) -> "Vocabulary":
        from enzyme.questions.reader.vocabulary import Vocabulary

        if not self._vocabulary or self._vocabulary.visibility is not self.snapshot.visibility:
            self._vocabulary = Vocabulary(self.snapshot)
        return self._vocabulary
