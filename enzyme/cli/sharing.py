"""Commands for an index that travels."""

from pathlib import Path
from typing import Any

import click

from enzyme.console.options import PATH, embedder_options, index_place, json_option, open_index, source_options
from enzyme.console.program import one_line, print_json


@click.command()
@click.argument("file", type=PATH)
@source_options
@click.option("--folder", "folders", multiple=True, help="Only notes in this folder. Repeat it for several.")
@click.option("--tag", "tags", multiple=True, help="Only notes with this tag. Repeat it for any of several.")
@click.option("--with-embedder", is_flag=True, help="Pack the embedder too, so that FILE works with no network.")
@embedder_options
@json_option
def export(
    file: Path, folders: tuple[str, ...], tags: tuple[str, ...], with_embedder: bool, as_json: bool, **source: Any
) -> None:
    """Write a copy of the index to FILE, with no trace of other notes."""
    from enzyme.compiler.export import export_index

    notes = export_index(open_index(**source), file, folders, tags, with_embedder)
    size = file.stat().st_size
    if as_json:
        print_json({"index": str(file), "notes": notes, "size_bytes": size})
    else:
        click.echo(one_line(f"Wrote {notes:,} notes to {file} ({size / 1e6:.2f} MB)."))


@click.command()
@click.argument("file", type=PATH, required=False)
@source_options
@json_option
def verify(file: Path | None, vault: Path | None, index_file: Path | None, as_json: bool) -> None:
    """Check every section of the index, or of FILE."""
    from enzyme.artifact.container import Container
    from enzyme.artifact.tables import Tables
    from enzyme.vault.location import index_and_vault

    container = Container(index_and_vault(index_place(vault, file or index_file))[0])
    Tables(container).verify()
    if as_json:
        print_json({"index": str(container.path), "header": container.raw_header})
    else:
        click.echo(one_line(f"{container.path} is sound: {len(container.sections)} sections checked."))


COMMANDS = (export, verify)
