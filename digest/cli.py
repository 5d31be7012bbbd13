"""The `digest` command. It imports the rest only when there is something to run."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digest.session.options import Options
from enzyme.console import can_ask
from enzyme.console.options import api_key_option, combined, json_option, source_options, vault_option
from enzyme.console.program import Program, say

if TYPE_CHECKING:
    from enzyme import Vault


class _Digest(Program):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names_command = args and args[0] in (*self.commands, "-h", "--help", "--version")
        return super().parse_args(ctx, args if names_command else ["chat", *args])


_shared_options = combined(
    source_options,
    click.option("--model", help="A .gguf path, hf:OWNER/REPO/FILE.gguf, or an endpoint's model name."),
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint."),
    api_key_option,
    click.option("--enzyme-model", help="The model that writes catalysts, if the index must be built."),
    click.option("--enzyme-base-url", metavar="URL", help="Its endpoint."),
    click.option("--enzyme-api-key-env", metavar="NAME", help="The environment variable that holds its API key."),
    click.option("--max-context", type=click.IntRange(min=1024), metavar="TOKENS", help="The window to use."),
    click.option(
        "--tool-rounds",
        type=click.IntRange(0, 20),
        default=1,
        show_default=True,
        help="Rounds of tool calls before the model must answer.",
    ),
    click.option("--allow-write", is_flag=True, help="Change existing notes without asking. Backups are kept."),
    click.option("--folder", "folders", multiple=True, metavar="PATH", help="Answer only from this folder."),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Answer only from notes with this tag."),
    click.option(
        "--debug",
        is_flag=True,
        default=lambda: os.environ.get("DEBUG") == "1",
        help="Log each step as JSON lines (also DEBUG=1).",
    ),
)
_terminal_options = combined(
    _shared_options,
    click.option("-c", "--continue", "resume", is_flag=True, help="Resume this vault's latest chat."),
    json_option,
)


@click.group(cls=_Digest, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="enzyme-digest")
def main() -> None:
    """Chat with an Obsidian vault, with citations. With no command, this is `digest chat`."""


@main.command()
@click.argument("named", metavar="[VAULT]", required=False, type=click.Path(path_type=Path))
@_terminal_options
def chat(named: Path | None, vault: Path | None, resume: bool, as_json: bool, **flags: Any) -> None:
    """Chat at the terminal, or answer a prompt per line of piped input."""
    if named and vault:
        raise click.UsageError("Name the vault once: as an argument or with --vault.")
    if named and " " in str(named) and not named.exists():
        raise click.UsageError(f'{named} is not a folder. For one question, use: digest ask "QUESTION"')
    from digest.terminal.seat import take_seat

    interactive = can_ask() and sys.stdout.isatty() and not as_json
    options = Options(vault=named or vault, **flags)
    with take_seat(options, interactive=interactive, resume=resume, as_json=as_json) as seat:
        if interactive:
            from digest.terminal.repl import converse

            converse(seat)
        else:
            from digest.terminal.commands import answer_lines

            answer_lines(seat, sys.stdin or ())
    sys.exit(0 if interactive else seat.exit_code)


@main.command()
@click.argument("question", nargs=-1, required=True)
@_terminal_options
def ask(question: tuple[str, ...], resume: bool, as_json: bool, **flags: Any) -> None:
    """Answer one question, with sources."""
    if not "".join(question).strip():
        raise click.UsageError("The question is empty.")
    from digest.terminal.seat import take_seat

    with take_seat(Options(**flags), interactive=False, resume=resume, as_json=as_json) as seat:
        seat.show_turn(seat.chat.ask(" ".join(question)))
    sys.exit(seat.exit_code)


@main.command()
@click.argument("text", nargs=-1)
@vault_option
def capture(text: tuple[str, ...], vault: Path | None) -> None:
    """Add TEXT, or piped input, to today's daily note. No model or index is needed."""
    from digest.core.writing import daily

    if not text and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("Give the text to add, or pipe it in.")
    say(f"Added to {daily.capture(_vault_to_write_in(vault), ' '.join(text) or sys.stdin.read())}.")


@main.command()
@vault_option
def undo(vault: Path | None) -> None:
    """Revert digest's last write, unless the note has changed since."""
    from digest.core.writing import disk

    say(disk.undo(_vault_to_write_in(vault)).message)


def _vault_to_write_in(named: Path | None) -> "Vault":
    """Never a folder that merely happens to be the current one."""
    from enzyme import EnzymeError, Vault

    vault = Vault.find(named)
    is_marked = any((vault.root / mark).is_dir() for mark in (".obsidian", ".enzyme"))
    if not (named or is_marked or os.environ.get("ENZYME_VAULT_ROOT")):
        raise EnzymeError(f"{vault.root} is not in a vault. Name one with --vault or ENZYME_VAULT_ROOT.")
    return vault


@main.command()
@click.option("--port", type=click.IntRange(0, 65535), help="The port to listen on. 0 takes any free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="Another name that requests may use.")
@click.option("--allow-origin", "origins", multiple=True, metavar="URL", help="Another site that may call the API.")
@_shared_options
def serve(port: int | None, host: str, hosts: tuple[str, ...], origins: tuple[str, ...], **flags: Any) -> None:
    """Serve a chat page and an OpenAI-compatible API. DIGEST_TOKEN sets the token."""
    from digest.web import server

    server.serve(Options(**flags), host=host, port=port, allowed_hosts=hosts, allowed_origins=origins)
