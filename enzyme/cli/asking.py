"""Commands that give exact answers, or the evidence for one."""

import sys
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

import click

from enzyme.cli.scope import COUNT, day_option, pop_scope, scope_options
from enzyme.console.options import embedder_options, json_option, open_index, source_options
from enzyme.console.program import one_line, print_json, say

if TYPE_CHECKING:
    from enzyme.questions.evidence import Evidence

WIDEST_PADDING = 60  # one long cell does not push a whole column aside


@click.command()
@click.argument("words", metavar="QUESTION", nargs=-1)
@source_options
@click.option(
    "--budget", type=COUNT, metavar="TOKENS", help="The most evidence to give. Default: what suits the question."
)
@scope_options
@click.option("--stdin", "from_stdin", is_flag=True, help="Read a question from each line of standard input.")
@embedder_options
@json_option
def gather(words: tuple[str, ...], budget: int | None, from_stdin: bool, as_json: bool, **options: Any) -> None:
    """Answer a question of lists, counts or tasks, or show what a model would read to answer any other."""
    if bool(" ".join(words).strip()) == from_stdin:
        raise click.UsageError("Give either a QUESTION or --stdin.")
    scope = pop_scope(options)
    index = open_index(**options)
    for question in (line.strip() for line in sys.stdin) if from_stdin else [" ".join(words)]:
        index = index.latest()
        evidence = index.gather(question, budget=budget, **scope)
        if as_json:
            print_json(evidence)
        else:
            _show_evidence(evidence)


@click.command("list")
@source_options
@click.option(
    "--where",
    multiple=True,
    metavar="TEST",
    help="Such as 'rating >= 8', 'status != done' or 'due'. Repeat it for several.",
)
@click.option("--sort", metavar="KEY", help="A property, or date, modified or name. Default: the path.")
@click.option("--reverse", is_flag=True, help="Highest or latest first.")
@click.option("--show", multiple=True, metavar="KEY", help="A property to show. Repeat it for several.")
@click.option("-n", "--limit", type=COUNT, metavar="N", help="Only the first N notes. Default: all.")
@scope_options
@json_option
def list_notes(
    where: tuple[str, ...],
    sort: str | None,
    reverse: bool,
    show: tuple[str, ...],
    limit: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """List notes by their properties, tags, links, folders and dates."""
    scope = pop_scope(options)
    found = open_index(**options).list(where=where, sort=sort, reverse=reverse, show=show, limit=limit, **scope)
    if as_json:
        print_json(found)
        return
    keys = list(found.notes[0].properties) if show and found.notes else []
    rows = [[note.file_path, note.date, *(_cell(note.properties[key]) for key in keys)] for note in found.notes]
    _show_rows(["Note", "Date", *keys], rows)
    say(_share(len(rows), found.total, "note"))


@click.command()
@source_options
@click.option("--done", is_flag=True, help="The ticked ones instead.")
@click.option(
    "--due-before", callback=day_option, metavar="DATE", help="Only those due before this day: 2025-03-09, today."
)
@click.option("-n", "--limit", type=COUNT, metavar="N", help="Only the first N tasks. Default: all.")
@scope_options
@json_option
def tasks(done: bool, due_before: date | None, limit: int | None, as_json: bool, **options: Any) -> None:
    """List the open tasks, soonest due first."""
    scope = pop_scope(options)
    found = open_index(**options).tasks(done=done, due_before=due_before, limit=limit, **scope)
    if as_json:
        print_json(found)
        return
    rows = [[f"{it.file_path}:{it.line}", it.due or "", " › ".join([*it.parents, it.text])] for it in found.tasks]
    _show_rows(["Place", "Due", "Task"], rows)
    say(_share(len(rows), found.total, "task"))


def _show_evidence(evidence: "Evidence") -> None:
    if evidence.answer and evidence.table:
        click.echo(one_line(evidence.answer))
        rows = [[f"{row.file_path}:{row.line}", *row.cells] for row in evidence.table.rows]
        _show_rows(["Place", *evidence.table.columns], rows)
        return
    from enzyme.cli.display import show_result

    click.echo(one_line(evidence.reading) + "\n")
    for result in evidence.results:
        show_result(result, set())
    if evidence.familiarity == "none":
        say("These are only weak matches." if evidence.results else "No note matches.")


def _show_rows(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    table = [[one_line(cell) for cell in row] for row in (heads, *rows)]
    widths = [min(WIDEST_PADDING, max(map(len, column))) for column in zip(*table, strict=True)]
    head, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    click.secho(head, dim=True)
    click.echo("\n".join(lines))


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _share(shown: int, total: int, noun: str) -> str:
    count = f"{total:,} {noun}" if total == 1 else f"{total:,} {noun}s"
    return f"{count}." if shown == total else f"The first {shown:,} of {count}; raise -n for more."


COMMANDS = (gather, list_notes, tasks)
