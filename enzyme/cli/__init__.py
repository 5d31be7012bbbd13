"""The `enzyme` command. Each subcommand imports what it runs when it runs, so that none waits for another's."""

import click

from enzyme.cli import asking, building, doctor, examining, searching, sharing
from enzyme.console.program import Program


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="enzyme-digest")
def main() -> None:
    """Compile a vault of notes into one file with `enzyme init`, and search it with `enzyme catalyze`."""


for _module in (building, asking, searching, examining, sharing, doctor):
    for _command in _module.COMMANDS:
        main.add_command(_command)
