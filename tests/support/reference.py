"""docs/commands.md, made from the programs' own help. `make docs` writes it; a test fails when it drifts."""

import click

import digest.cli
import enzyme.cli

INTRODUCTION = """# Commands

Generated from `--help` by `make docs`.

Results go to stdout; progress and messages go to stderr. Every `--json` output has a schema in [schemas/](../schemas).

| Exit status | Meaning |
|---|---|
| 0 | Success |
| 1 | Failure, with one line of cause and cure; or `check` found problems |
| 2 | Wrong usage |
| 3 | The index is published, but the catalyst model failed |
| 130 | Stopped by Ctrl-C |

`NO_COLOR` turns colour off. For shell completion, add `eval "$(_ENZYME_COMPLETE=bash_source enzyme)"` and
`eval "$(_DIGEST_COMPLETE=bash_source digest)"` to `~/.bashrc` (`zsh_source` for zsh, `fish_source` for fish).
"""


def reference():
    pages = [INTRODUCTION]
    for program, group in (("enzyme", enzyme.cli.main), ("digest", digest.cli.main)):
        parent = click.Context(group, info_name=program, terminal_width=110)
        for name, command in group.commands.items():
            help_text = command.get_help(click.Context(command, parent, name))
            pages.append(f"## {program} {name}\n\n```text\n{help_text}\n```\n")
    return "\n".join(pages)


if __name__ == "__main__":
    print(reference(), end="")
