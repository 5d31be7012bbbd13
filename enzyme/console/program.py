"""How both programs meet the shell: one line for a failure, and silence for a closed pipe."""

import atexit
import errno
import gc
import io
import json
import os
import sys
from typing import Any

import click

from enzyme.errors import INTERRUPTED, EnzymeError
from enzyme.terminal import inert


class Program(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Under cron the locale is often plain ASCII; notes are not.
        for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8")):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=encoding, errors="replace")
        # The matrices here are small, and starting a pool of threads for them delays every command.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Importing and compiling make many objects and few cycles; looking for those takes a tenth of the time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
            ctx.color = False
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise SystemExit(INTERRUPTED) from None
        except EnzymeError as error:
            raise click.ClickException(one_line(str(error))) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
            raise click.ClickException(one_line(f"{cause}. Check the path, its permissions and free space.")) from None


def one_line(text: str) -> str:
    return " ".join(inert(text).split())


def say(message: str) -> None:
    click.echo(one_line(message), err=True)


def print_json(value: object) -> None:
    """One line. Dataclasses become objects, and no character of a note reaches the terminal unescaped."""
    click.echo(json.dumps(value, default=lambda it: {name: getattr(it, name) for name in it.__dataclass_fields__}))
