"""The calls of `Index` that take a question or a listing."""

from collections.abc import Sequence
from datetime import date

from enzyme.questions.evidence import Evidence, Want
from enzyme.search.filters import Filters
from enzyme.search.snapshot import Snapshot


class Questions:
    snapshot: Snapshot

    def gather(
        self,
        question: str,
        *,
        budget: int | None = None,
        window: int | None = None,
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

        `earlier` is the last evidence's `thread`. The other arguments narrow the scope, or overrule the reading.
        """
        filters = Filters(tags, links, folders, since, until)
        found = self.snapshot.searcher.evidence(
            self.snapshot.ask(question), budget or 500, filters, today or date.today()
        )
        return Evidence(
            "fact",
            "Search",
            None,
            None,
            found.results,
            None,
            None,
            None,
            found.familiarity,
            found.date_range,
            [question],
        )
