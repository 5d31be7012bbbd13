"""The prompts, as templates. Text given to one is only ever a value in it."""

from functools import cache
from pathlib import Path

import jinja2


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    return jinja2.Environment(loader=loader, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)


def render(name: str, **values: object) -> str:
    return _environment().get_template(f"{name}.j2").render(values).strip()
