"""Commands that put a question to an index."""

import sys
from pathlib import Path
from typing import Any

import click

from enzyme.cli.scope import COUNT, pop_scope, scope_options
from enzyme.console.options import PATH, embedder_options, json_option, open_index, source_options
from enzyme.console.program import print_json, say
from enzyme.errors import EnzymeError

_CHECK_FILTERS = "Check the filters: a folder is its whole path within the vault, and `enzyme petri` lists names."
_ENTITIES_PRINTED, _ENTITIES_ON_PAGE = 12, 80


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1)
@source_options
@click.option("-n", "--limit", type=COUNT, metavar="N", help="The best passage of each of N notes. Default: 10.")
@click.option("--budget", type=COUNT, metavar="TOKENS", help="The best passages that fit, several from a note.")
@scope_options
@click.option("--explain", is_flag=True, help="Show each signal's share of the score.")
@click.option("--stdin", "from_stdin", is_flag=True, help="Read a query from each line of standard input.")
@embedder_options
@json_option
def catalyze(
    words: tuple[str, ...],
    limit: int | None,
    budget: int | None,
    explain: bool,
    from_stdin: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Search by keywords, meaning and catalysts together."""
    scope = pop_scope(options)
    has_filter = any(scope.values())
    if (words and from_stdin) or not (" ".join(words).strip() or from_stdin or has_filter):
        raise click.UsageError("Give either a QUERY or --stdin.")
    index = open_index(**options)
    for query in (line.strip() for line in sys.stdin) if from_stdin else [" ".join(words)]:
        index = index.latest()
        findings = index.catalyze(query, limit=limit, budget=budget, explain=explain, **scope)
        if as_json:
            print_json(findings)
        else:
            from enzyme.cli.display import show_findings

            cures = [_CHECK_FILTERS] if has_filter else []
            if findings.truncated:
                cures.append("Raise --budget.")
            show_findings(findings, " ".join(cures))
            files = index.files
            if files and any(_has_changed(files.file(it.file_path), index.path) for it in findings.results):
                say("Some of these notes have changed since they were indexed. Run `enzyme refresh`.")


def _has_changed(note: Path, index_file: Path) -> bool:
    return not note.exists() or note.stat().st_mtime > index_file.stat().st_mtime


@click.command()
@source_options
@click.option("--query", help="Only the entities that have to do with this topic.")
@click.option("-n", "--limit", type=COUNT, metavar="N", help="How many entities. Default: 12, or 80 on a page.")
@click.option("--html", "page", type=PATH, metavar="FILE", help="Write a map of the vault as one web page.")
@embedder_options
@json_option
def petri(query: str | None, limit: int | None, page: Path | None, as_json: bool, **source: Any) -> None:
    """Show the leading entities, their activity and their catalysts."""
    index = open_index(**source)
    if page:
        from enzyme.map.page import write_page

        write_page(index, page, query, limit or _ENTITIES_ON_PAGE)
        say(f"Wrote {page}.")
    if as_json:
        print_json(index.petri(query, limit=limit or _ENTITIES_PRINTED))
    elif not page:
        from enzyme.cli.display import show_petri

        show_petri(index.petri(query, limit=limit or _ENTITIES_PRINTED))


@click.command()
@click.argument("note")
@source_options
@click.option("-n", "--limit", type=COUNT, default=10, metavar="N", help="How many notes. Default: 10.")
@json_option
def related(note: str, limit: int, as_json: bool, **source: Any) -> None:
    """List the notes nearest to NOTE (a path, title or alias)."""
    index = open_index(**source)
    results = index.related(note, limit=limit)
    if as_json:
        print_json({"file_path": index.resolve(note), "results": results})
    else:
        from enzyme.cli.display import show_related

        show_related(results)


@click.command()
@source_options
@embedder_options
def mcp(**source: Any) -> None:
    """Serve the index to an MCP client on stdio, read-only."""
    try:
        from enzyme.mcp_server import serve
    except ModuleNotFoundError as error:
        if error.name != "mcp":
            raise
        raise EnzymeError("The MCP server needs the `mcp` extra. Install again from the clone as '.[mcp]'.") from None
    serve(open_index(**source))


COMMANDS = (catalyze, petri, related, mcp)
