"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from enzyme.index import Index

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)


def combined(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


vault_option = click.option(
    "-p", "--vault", type=PATH, help="The vault. Default: ENZYME_VAULT_ROOT, else the nearest one upward."
)
index_option = click.option("--index", "index_file", type=PATH, help="An index file to read, with no vault.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print nothing unless something fails.")
api_key_option = click.option(
    "--api-key-env", metavar="NAME", help="The environment variable that holds the endpoint's API key."
)
embedder_options = combined(
    click.option("--embedder", metavar="MODEL", help="An ONNX model's hub name or folder, or an endpoint's model."),
    click.option("--embedder-url", metavar="URL", help="The OpenAI-compatible endpoint that serves --embedder."),
)
source_options = combined(vault_option, index_option)


def index_place(vault: Path | None, index_file: Path | None) -> Path:
    """The vault or the index file that a reading command is to use."""
    from enzyme.vault.location import find_vault

    if vault and index_file:
        raise click.UsageError("Give --vault or --index, not both.")
    if vault and vault.is_file():
        raise click.UsageError(f"{vault} is a file, not a vault. To read an index file, use --index.")
    return index_file or find_vault(vault)


def open_index(vault: Path | None, index_file: Path | None, **embedder: str | None) -> "Index":
    place = index_place(vault, index_file)
    from enzyme.index import Index

    return Index.open(place, **embedder)
