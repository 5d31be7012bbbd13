"""How both programs meet the shell: one line for a failure, and silence for a closed pipe."""

import atexit
import errno
import gc
import io
import json
import os
import sys
from collections import Counter
from typing import Any

import click

from enzyme.errors import INTERRUPTED, EnzymeError
from enzyme.system import exit_with_parent, is_broken_pipe
from enzyme.terminal import inert

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


class Program(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        exit_with_parent()
        # Under cron the locale is often plain ASCII; notes are not.
        for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8")):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=encoding, errors="replace")
        # The matrices here are small, and starting a pool of threads for them delays every command.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Importing and compiling make many objects and few cycles; looking for those takes a tenth of the time.
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        return super().main(*args, **kwargs)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeated_options(click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
            ctx.color = False
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise SystemExit(INTERRUPTED) from None
        except EnzymeError as error:
            lines = [one_line(str(error)), *map(inert, getattr(error, "__notes__", ()))]
            raise click.ClickException("\n".join(lines)) from None
        except OSError as error:
            if is_broken_pipe(error):
                raise BrokenPipeError(errno.EPIPE, error.strerror) from None  # click ends quietly
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
            raise click.ClickException(one_line(f"{cause}. Check the path, its permissions and free space.")) from None


def _refuse_repeated_options(ctx: click.Context, args: list[str]) -> None:
    """click would keep the last value in silence, and `-p one -p two` would search only one vault."""
    _, _, given = ctx.command.make_parser(ctx).parse_args(list(args))
    for option, times in Counter(given).items():
        if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag or option.count):
            raise click.UsageError(f"{' / '.join(option.opts)} was given {times} times, but takes one value.", ctx)


def one_line(text: str) -> str:
    return " ".join(inert(text).split())


def say(message: str) -> None:
    click.echo(one_line(message), err=True)


def print_json(value: object) -> None:
    """One line. Dataclasses become objects, and no character of a note reaches the terminal unescaped."""
    click.echo(json.dumps(value, default=lambda it: {name: getattr(it, name) for name in it.__dataclass_fields__}))
