"""The options that narrow a command to some of the notes."""

from datetime import date
from typing import Any

import click

from enzyme.console.options import combined

COUNT = click.IntRange(min=1)


def pop_scope(options: dict[str, Any]) -> dict[str, Any]:
    """Take the values of `scope_options` out of a command's options."""
    return {name: options.pop(name) for name in ("tags", "links", "folders", "since", "until")}


def day_option(context: click.Context, option: click.Parameter, text: str | None) -> date | None:
    """A period, such as "2024" or "last week", stands for its last day in --until, and for its first elsewhere."""
    if text is None:
        return None
    from enzyme.search.when import days_of

    try:
        first, last = days_of(text, date.today())
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    return last if option.name == "until" else first


scope_options = combined(
    click.option("--tag", "tags", multiple=True, help="Only notes with this tag, or one nested under it."),
    click.option("--link", "links", multiple=True, metavar="NOTE", help="Only notes that link to this one."),
    click.option("--folder", "folders", multiple=True, help="Only notes in this folder. Repeat it for several."),
    click.option(
        "--since", callback=day_option, metavar="DATE", help="Only notes from this day on: 2025-03-09, 'last week'."
    ),
    click.option("--until", callback=day_option, metavar="DATE", help="Only notes up to and including this day."),
)
