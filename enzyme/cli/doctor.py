"""`enzyme doctor`: tries the models that the flags and settings name, and says what to change."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from enzyme.console.options import api_key_option, embedder_options, index_place, json_option, source_options
from enzyme.console.program import one_line, print_json
from enzyme.errors import EnzymeError
from enzyme.terminal import inert

if TYPE_CHECKING:
    from enzyme.models.chat import ModelChoice
    from enzyme.models.chat.trials import Finding

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_QUESTION = "What do bees make?"
_RELEVANT, _IRRELEVANT = "Bees make honey from the nectar of flowers.", "The train leaves the station at noon."


@click.command()
@source_options
@click.option("--model", help="A .gguf path, hf:OWNER/REPO/FILE.gguf, or an endpoint's model name.")
@click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint.")
@api_key_option
@click.option("--max-context", type=click.IntRange(min=1024), metavar="TOKENS", help="The window to use.")
@embedder_options
@json_option
def doctor(
    vault: Path | None,
    index_file: Path | None,
    embedder: str | None,
    embedder_url: str | None,
    max_context: int | None,
    as_json: bool,
    **model_flags: Any,
) -> None:
    """Try the embedder, the model, its window and its tools, and say what to change.

    Only fixed, harmless text is sent. The exit status is 1 if anything fails.
    """
    from enzyme.models.chat.trials import failure

    trials: dict[str, Callable[[], Iterator[Finding]]] = {
        "embedder": lambda: _try_embedder(vault, index_file, embedder, embedder_url),
        "reranker": _try_reranker,
        "model": lambda: _try_chat_model(model_flags, max_context),
        "catalysts": lambda: _try_catalyst_model(model_flags),
    }
    findings: list[Finding] = []

    def report(finding: "Finding") -> None:
        findings.append(finding)
        if not as_json:
            _show(finding)

    for check, trial in trials.items():
        try:
            for finding in trial():
                report(finding)
        except EnzymeError as error:
            report(failure(check, error))
    is_sound = all(finding.status != "failed" for finding in findings)
    if as_json:
        print_json({"ok": is_sound, "checks": [finding._asdict() for finding in findings]})
    elif is_sound:
        _show_how_to_keep(model_flags)
    raise SystemExit(0 if is_sound else 1)


def _try_embedder(
    vault: Path | None, index_file: Path | None, name: str | None, url: str | None
) -> Iterator["Finding"]:
    """The one that built the index, if there is an index."""
    from enzyme.index import Index
    from enzyme.models.chat.trials import Finding
    from enzyme.models.embedder.load import load_embedder
    from enzyme.models.embedder.source import Request, find_source
    from enzyme.vault.location import index_path

    place = index_place(vault, index_file)
    if index_file or index_path(place).is_file():
        embedder = Index.open(place, embedder=name, embedder_url=url).snapshot.embedder
    else:
        embedder = load_embedder(find_source(Request(name, url)))
    question = embedder.query(_QUESTION)
    relevant, irrelevant = (row @ question for batch in embedder.passages([_RELEVANT, _IRRELEVANT]) for row in batch)
    name = embedder.identity.name
    if relevant > irrelevant:
        yield Finding("embedder", "ok", f"{name} finds a passage by its meaning, in {len(question)} dimensions.")
    else:
        yield Finding("embedder", "failed", f"{name} ranks an unrelated passage first.", "Use an embedding model.")


def _try_reranker() -> Iterator["Finding"]:
    from enzyme.models.chat.trials import Finding
    from enzyme.models.reranker import VARIABLE, current_reranker

    if reranker := current_reranker():
        relevant, irrelevant = reranker.logits(_QUESTION, [_RELEVANT, _IRRELEVANT])
        if relevant > irrelevant:
            yield Finding("reranker", "ok", "It puts the relevant passage first.")
        else:
            yield Finding("reranker", "failed", "It puts an unrelated passage first.", f"Correct {VARIABLE}.")
    elif os.environ.get(VARIABLE):
        yield Finding("reranker", "ok", f"Turned off by {VARIABLE}.")
    else:
        detail = "Not on this machine, so evidence is chosen a little less well."
        yield Finding("reranker", "warning", detail, "`enzyme init` fetches it when it can.")


def _try_chat_model(flags: dict[str, Any], max_context: int | None) -> Iterator["Finding"]:
    from enzyme.models.chat import choose_model, open_model
    from enzyme.models.chat.trials import try_model

    with open_model(choose_model(**flags), max_context=max_context) as model:
        yield from try_model(model)


def _try_catalyst_model(flags: dict[str, Any]) -> Iterator["Finding"]:
    """Only if it is set apart from the chat's."""
    from enzyme.models.chat import open_model
    from enzyme.models.chat.trials import try_json

    if choice := _own_catalyst_choice(flags):
        with open_model(choice) as model:
            yield try_json(model)._replace(check="catalysts")


def _own_catalyst_choice(flags: dict[str, Any]) -> "ModelChoice | None":
    from enzyme.models.chat import choose_model

    try:
        for_chat = choose_model(**flags)
    except EnzymeError:  # already reported
        return None
    for_catalysts = choose_model(**flags, role="catalysts")
    return None if for_catalysts == for_chat else for_catalysts


def _show(finding: "Finding") -> None:
    status = click.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
    click.echo(f"{status} {finding.check:<10} {one_line(finding.detail)}")
    for line in inert(finding.cure).splitlines():
        click.echo(f"{'':<19} {line}".rstrip())


def _show_how_to_keep(flags: dict[str, Any]) -> None:
    from enzyme.models.chat.choice import GgufFile, choose_model, config_path

    if not (flags["model"] or flags["base_url"]):
        return
    source = choose_model(**flags).source
    if isinstance(source, GgufFile):
        settings = {"model": flags["model"] if source.repository else str(source.path)}
    else:
        settings = {"model": source.model, "base_url": source.base_url, "api_key_env": flags["api_key_env"]}
    click.echo(f"\nTo use this model without flags, put this at the top of {one_line(str(config_path()))}:\n")
    for name, value in settings.items():
        if value:
            click.echo(f"    {name} = {inert(json.dumps(value, ensure_ascii=False))}")


COMMANDS = (doctor,)
