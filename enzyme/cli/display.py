"""Search results as a person reads them. Whatever comes from a note is made inert first."""

import re
import shutil
import textwrap

import click

from enzyme.artifact.records import ENTITY_MARKS
from enzyme.console.program import one_line, say
from enzyme.search.results import DateRange, Excerpt, Findings, Petri, RelatedNote
from enzyme.terminal import inert
from enzyme.text.terms import term_ids

_BARS = " ▁▂▃▄▅▆▇█"
_TRENDS = {"rising": "↑", "steady": "→", "falling": "↓", "dormant": "·"}
_FAMILIARITY = {
    "well": "The vault knows this well.",
    "little": "The vault knows a little about this.",
    "none": "The vault does not seem to cover this; these are only the nearest notes.",
}


def show_findings(findings: Findings, why_none: str) -> None:
    terms = set(term_ids(findings.query))
    for result in findings.results:
        _show_excerpt(result, f"{result.date}  {result.similarity:.2f}", terms)
        if result.signals:
            shares = sorted(result.signals.items(), key=lambda signal: -signal[1])
            click.secho(
                _wrapped(", ".join(f"{name} {share:.0%}" for name, share in shares if share >= 0.005)), dim=True
            )
        click.echo()
    for catalyst in findings.top_contributing_catalysts:
        click.secho(one_line(f"Catalyst ({catalyst.entity}): {catalyst.text}"), fg="magenta")
    if findings.date_range:
        say(_describe(findings.date_range))
    more = " More notes match: raise -n or --budget." if findings.truncated and findings.date_range else ""
    say(_FAMILIARITY[findings.familiarity] + more if findings.results else f"No note matches. {why_none}")


def show_related(notes: list[RelatedNote]) -> None:
    for note in notes:
        _show_excerpt(note, f"{note.similarity:.2f}" + ("" if note.linked else "  not linked yet"), set())
        if note.shared_entities:
            click.secho(_wrapped("Shares " + ", ".join(note.shared_entities)), dim=True)
        click.echo()
    if not notes:
        say("No other note is near it.")


def show_petri(petri: Petri) -> None:
    if petri.notes:
        click.secho(f"{petri.notes:,} notes, {petri.first_date} to {petri.last_date}\n", dim=True)
    for entity in petri.entities:
        peak = max(entity.activity) or 1
        spark = "".join(_BARS[-(-count * (len(_BARS) - 1) // peak)] for count in entity.activity)
        name = click.style(one_line(ENTITY_MARKS[entity.type].format(entity.name)), bold=True)
        trend = f"{_TRENDS[entity.activity_trend]} {entity.activity_trend}"
        notes = f"{entity.frequency:,} note{'s' * (entity.frequency != 1)}"
        click.echo(f"{click.style(f'▕{spark}▏', fg='green')} {name}  {notes}, {trend}, last seen {entity.last_seen}")
        if entity.terms:
            click.secho(_wrapped(", ".join(entity.terms)), dim=True)
        for catalyst in entity.catalysts:
            click.secho(_wrapped(catalyst.text), fg="magenta")
    if not petri.entities:
        say("No entity matches.")


def _show_excerpt(excerpt: Excerpt, details: str, terms: set[int]) -> None:
    place = f"{excerpt.file_path}#page={excerpt.page}" if excerpt.page else f"{excerpt.file_path}:{excerpt.line_start}"
    heading = f"  {one_line(excerpt.heading)}" if excerpt.heading else ""
    click.echo(click.style(one_line(place), fg="cyan", bold=True) + heading + click.style(f"  {details}", dim=True))

    def highlighted(word: re.Match[str]) -> str:
        return word[0] if terms.isdisjoint(term_ids(word[0])) else click.style(word[0], fg="yellow", bold=True)

    # Scripts without spaces are highlighted a character at a time.
    click.echo(re.sub("[\u2e80-\ud7af]|[^\\W\u2e80-\ud7af]+", highlighted, _wrapped(excerpt.content) or "    (empty)"))


def _wrapped(text: str) -> str:
    width = max(40, min(shutil.get_terminal_size().columns, 110))
    lines = inert(text).split("\n")
    return "\n".join(textwrap.fill(line, width, initial_indent="    ", subsequent_indent="    ") for line in lines)


def _describe(days: DateRange) -> str:
    ends = " ".join(f"{word} {day}" for word, day in (("from", days.since), ("to", days.until)) if day)
    return f"{'Only' if days.strict else 'Favouring'} notes {days.field} {ends}."
