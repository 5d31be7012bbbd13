"""The `digest` command. It imports the rest only when there is something to run."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from enzyme.console.options import combined, json_option, source_options
from enzyme.console.program import Program


class _Digest(Program):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names_command = args and args[0] in (*self.commands, "-h", "--help", "--version")
        return super().parse_args(ctx, args if names_command else ["chat", *args])


_shared_options = combined(
    source_options,
    click.option("--model", help="A .gguf path, hf:OWNER/REPO/FILE.gguf, or an endpoint's model name."),
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint."),
    click.option("--enzyme-model", help="The model that writes catalysts, if the index must be built."),
    click.option("--enzyme-base-url", metavar="URL", help="Its endpoint."),
    click.option("--max-context", type=click.IntRange(min=1024), metavar="TOKENS", help="The window to use."),
    click.option(
        "--tool-rounds",
        type=click.IntRange(0, 20),
        default=1,
        show_default=True,
        help="Rounds of tool calls before the model must answer.",
    ),
    click.option("--allow-write", is_flag=True, help="Change existing notes without asking. Backups are kept."),
    click.option("-c", "--continue", "resume", is_flag=True, help="Resume this vault's latest chat."),
    click.option(
        "--debug",
        is_flag=True,
        default=lambda: os.environ.get("DEBUG") == "1",
        help="Log each step as JSON lines (also DEBUG=1).",
    ),
    json_option,
)


@click.group(cls=_Digest, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="enzyme-digest")
def main() -> None:
    """Chat with an Obsidian vault, with citations. With no command, this is `digest chat`."""


@main.command()
@click.argument("folder", metavar="[VAULT]", required=False, type=click.Path(path_type=Path))
@_shared_options
def chat(folder: Path | None, vault: Path | None, **options: Any) -> None:
    """Chat at the terminal, or answer a prompt per line of piped input."""
    if folder and vault:
        raise click.UsageError("Name the vault once: as an argument or with --vault.")
    if folder and " " in str(folder) and not folder.exists():
        raise click.UsageError(f'{folder} is not a folder. For one question, use: digest ask "QUESTION"')
    from digest.session.session import Options, open_session
    from enzyme.terminal import can_ask

    interactive = can_ask() and sys.stdout.isatty() and not options["as_json"]
    with open_session(Options(vault=folder or vault, **options), interactive=interactive) as session:
        if interactive:
            from digest.terminal.repl import converse

            converse(session)
        else:
            from digest.terminal.commands import answer_lines

            answer_lines(session, sys.stdin or ())
    sys.exit(0 if interactive else session.exit_code)


@main.command()
@click.argument("question", nargs=-1, required=True)
@_shared_options
def ask(question: tuple[str, ...], **options: Any) -> None:
    """Answer one question, with sources."""
    if not "".join(question).strip():
        raise click.UsageError("The question is empty.")
    from digest.session.session import Options, open_session

    with open_session(Options(**options), interactive=False) as session:
        session.answer(" ".join(question))
    sys.exit(session.exit_code)
