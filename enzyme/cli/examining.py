"""Commands that show what the compiler makes of a vault."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from enzyme.cli.progress import type_counts
from enzyme.console.options import index_place, json_option, source_options, vault_option
from enzyme.console.program import one_line, print_json, say

_LISTED = 20  # of each kind of trouble
_NAME_WIDTH = 10
_VAULT_STATES = {True: "changed since; run `enzyme refresh`", False: "up to date", None: "none"}


@click.command()
@source_options
@json_option
def status(vault: Path | None, index_file: Path | None, as_json: bool) -> None:
    """Show what the index holds, and what is missing from it."""
    from enzyme.compiler.status import status_of

    found = status_of(index_place(vault, index_file))
    if as_json:
        return print_json(found)
    for name, row in _status_rows(found):
        click.echo(f"{name:<{_NAME_WIDTH}} {one_line(row)}")
    return None


@click.command()
@click.argument("note", required=False)
@source_options
@json_option
def inspect(note: str | None, vault: Path | None, index_file: Path | None, as_json: bool) -> None:
    """Show how every note is read, or one NOTE with its passages.

    In a vault it reads the files as they are now, and needs no index.
    """
    from enzyme.compiler.inspection import inspect_notes

    for found in inspect_notes(index_place(vault, index_file), note):
        if as_json:
            print_json(found)
        else:
            _show_note(found, with_passages=bool(note))


@click.command()
@vault_option
@json_option
def check(vault: Path | None, as_json: bool) -> None:
    """Report broken links, invalid frontmatter and skipped files.

    Each is printed as path:line: message. The exit status is 1 if there are any.
    """
    from enzyme.compiler.inspection import find_faults

    faults = find_faults(index_place(vault, None))
    if as_json:
        print_json({"problems": [fault._asdict() for fault in faults]})
    else:
        click.echo("".join(one_line(f"{it.file_path}:{it.line}: {it.message}") + "\n" for it in faults), nl=False)
        say(f"{len(faults):,} {'problem' if len(faults) == 1 else 'problems'}.")
    raise SystemExit(1 if faults else 0)


def _status_rows(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    size = f"{found['size_bytes'] / 1e6:.2f} MB"
    yield "Index", f"{found['index']} ({size}, format {found['format_version']}), built {found['built']}"
    yield "Notes", f"{found['notes']:,}, in {found['passages']:,} passages, with {found['entities']:,} entities"
    waiting = f"; {found['gists_due']:,} notes wait for `enzyme refresh` with a model" if found["gists_due"] else ""
    yield "Gists", f"{found['gists']:,}{waiting}"
    catalysts = f"{found['catalysts']:,}"
    if found["catalyst_models"]:
        catalysts += f" by {', '.join(found['catalyst_models'])}"
    if found["catalysts_due"]:
        catalysts += f"; {found['catalysts_due']} entities wait for `enzyme refresh` with a model"
    yield "Catalysts", catalysts
    embedder = found["embedder"]
    yield "Embedder", f"{embedder['name']}, on an endpoint" if embedder["kind"] == "endpoint" else embedder["name"]
    yield "Vault", _VAULT_STATES[found["stale"]]
    if found["unread_types"]:
        yield "Not read", type_counts(found["unread_types"])
    for field, name in (("skipped", "Skipped"), ("unreadable", "Unreadable"), ("problems", "Problem")):
        for entry in found[field][:_LISTED]:
            line = f":{entry['line']}" if "line" in entry else ""
            yield name, f"{entry['file_path']}{line}: {entry['reason']}"
        if len(found[field]) > _LISTED:
            yield "", f"and {len(found[field]) - _LISTED:,} more; see `enzyme check`"
    for warning in found["warnings"]:
        yield "Warning", warning


def _show_note(note: dict[str, Any], with_passages: bool) -> None:
    name = click.style(one_line(note["file_path"]), fg="cyan", bold=True)
    click.echo(f"{name}  {note['date']}  {len(note['passages'])} passages")
    for field in ("aliases", "tags", "links"):
        if note[field]:
            click.echo(f"    {field}: {one_line(', '.join(note[field]))}")
    for passage in note["passages"] if with_passages else ():
        page = f"page {passage['page']}, " if passage["page"] else ""
        click.secho(
            one_line(f"{page}lines {passage['line_start']}-{passage['line_end']} {passage['heading']}"), dim=True
        )
        click.echo(f"    {one_line(passage['content'])}")


COMMANDS = (status, inspect, check)
