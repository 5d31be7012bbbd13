"""Commands that write an index."""

from pathlib import Path
from typing import Any

import click

from enzyme.cli.progress import ProgressLine, report
from enzyme.compiler.job import DEFAULT_MINUTES
from enzyme.console.options import (
    PATH,
    api_key_option,
    combined,
    embedder_options,
    json_option,
    open_index,
    quiet_option,
    source_options,
    vault_option,
)
from enzyme.console.program import say
from enzyme.errors import CATALYSTS_FAILED, EnzymeError
from enzyme.terminal import can_ask

build_options = combined(
    click.argument("folder", metavar="[VAULT]", type=PATH, required=False),
    vault_option,
    click.option("--model", help="Reads the notes: a .gguf path, hf:OWNER/REPO/FILE.gguf or an endpoint's model."),
    click.option("--base-url", metavar="URL", help="The OpenAI-compatible endpoint that serves --model."),
    api_key_option,
    click.option("--no-llm", is_flag=True, help="Write no new gists or catalysts, and keep the valid ones."),
    click.option(
        "--time-limit",
        metavar="MINUTES",
        type=float,
        default=DEFAULT_MINUTES,
        show_default=True,
        help="The model starts nothing new after this long, and the next run carries on. `inf` sets no limit.",
    ),
    click.option("--read-all", is_flag=True, help="Let an endpoint read the whole vault, whatever that costs."),
    embedder_options,
    click.option("--guide", type=PATH, help="A text file on what matters to you. It steers catalysts from now on."),
    click.option(
        "--follow-links/--no-follow-links",
        default=None,
        help="Follow symbolic links out of the vault. Remembered on this machine.",
    ),
    quiet_option,
    json_option,
)


@click.command()
@build_options
@click.option("--keep-rules", is_flag=True, help="Keep the last rules of a settings file that has vanished or emptied.")
def init(keep_rules: bool, **options: Any) -> None:
    """Compile a vault. An existing index keeps its gists and catalysts."""
    raise SystemExit(_build(may_download_embedder=True, accept_lost_rules=not keep_rules, **options))


@click.command()
@build_options
@click.option("--full", is_flag=True, help="Read and embed everything again, and rewrite other models' work.")
def refresh(**options: Any) -> None:
    """Update the index, doing only the new work."""
    raise SystemExit(_build(may_download_embedder=can_ask(), **options))


@click.command()
@build_options
def watch(**options: Any) -> None:
    """Refresh whenever a note changes, until interrupted."""
    from enzyme.compiler.watch import changes

    for is_first in changes(_vault(options["folder"], options["vault"])):
        try:
            _build(may_download_embedder=is_first, may_ask=is_first, **options)
        except (EnzymeError, OSError) as error:
            if is_first:
                raise
            say(f"Error: {error}")  # a half-typed config file or a full disk will pass
            continue
        if is_first and not options["quiet"]:
            say("Watching for changes. Press Ctrl-C to stop.")
        options["guide"] = None  # it is in the vault now, where edits to it must not be overwritten


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@source_options
@embedder_options
@quiet_option
@json_option
def apply(folder: Path, quiet: bool, as_json: bool, **source: Any) -> None:
    """Compile DIR with this vault's catalysts, calling no model.

    Then search it through your own questions with `enzyme catalyze -p DIR`.
    """
    from enzyme.compiler.apply import apply_catalysts

    with ProgressLine(quiet) as progress:
        outcome = apply_catalysts(open_index(**source), folder, progress)
    report(outcome, quiet, as_json)


def _build(
    folder: Path | None, vault: Path | None, no_llm: bool, quiet: bool, as_json: bool, may_ask: bool = True, **rest: Any
) -> int:
    """Returns the exit status."""
    from enzyme.compiler.build import compile_vault

    with ProgressLine(quiet) as progress:
        may_ask = may_ask and not quiet and can_ask()
        outcome = compile_vault(
            _vault(folder, vault), llm=not no_llm, may_ask=may_ask, progress=progress, announce=say, **rest
        )
    report(outcome, quiet, as_json)
    return CATALYSTS_FAILED if outcome.catalyst_error else 0


def _vault(folder: Path | None, vault: Path | None) -> Path:
    from enzyme.vault.location import find_vault

    if folder and vault and folder.resolve() != vault.resolve():
        raise click.UsageError("Name the vault once: as an argument or with --vault.")
    return find_vault(folder or vault)


COMMANDS = (init, refresh, watch, apply)
