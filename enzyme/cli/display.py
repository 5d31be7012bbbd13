"""Search results as a person reads them. Whatever comes from a note is made inert first."""

import math
import re
import shutil
import textwrap
from itertools import chain

import click

from enzyme.artifact.records import ENTITY_MARKS
from enzyme.console.program import one_line, say
from enzyme.search.familiarity import KNOWN_A_LITTLE
from enzyme.search.results import DateRange, Excerpt, Findings, Petri, RelatedNote, Result
from enzyme.terminal import inert
from enzyme.text.terms import term_ids
from enzyme.vault.files import note_name

_LEAST_COLUMNS, _MOST_COLUMNS = 40, 110
_LEAST_SHARE_SHOWN = 0.005
_REPEATS_NAMED = 4
_WORD = re.compile("[\u2e80-\ud7af]|[^\\W\u2e80-\ud7af]+")  # in scripts without spaces, each character
_BARS = " ▁▂▃▄▅▆▇█"
_TRENDS = {"rising": "↑", "steady": "→", "falling": "↓", "dormant": "·"}
_FAMILIARITY = {
    "well": "The vault knows this well.",
    "little": "The vault knows a little about this.",
    "none": "The vault does not seem to cover this; these are only the nearest notes.",
}


def show_findings(findings: Findings, why_none: str) -> None:
    terms = set(term_ids(" ".join([findings.query, *chain.from_iterable(findings.matched.values())])))
    for result in findings.results:
        show_result(result, terms)
    for catalyst in findings.top_contributing_catalysts:
        click.secho(one_line(f"Catalyst ({catalyst.entity}): {catalyst.text}"), fg="magenta")
    for typed, stand_ins in findings.matched.items():
        say(one_line(f"No note has “{typed}”, so it was matched to {', '.join(stand_ins)}."))
    if findings.date_range:
        say(_describe(findings.date_range))
    if not findings.results:
        say(f"No note matches. {why_none}")
    elif findings.truncated and findings.date_range:
        say(f"{_FAMILIARITY[findings.familiarity]} More notes match: raise -n or --budget.")
    else:
        say(_FAMILIARITY[findings.familiarity])


def show_result(result: Result, terms: set[int]) -> None:
    details = [result.date, f"{result.similarity:.2f}"]
    if result.similarity < KNOWN_A_LITTLE:
        details.append("weak match")
    if result.gist:
        details.append("gist written by a model")
    if result.draft:
        details.append("draft written by a model")
    show_excerpt(result, "  ".join(details), terms)
    if result.also_in:
        click.secho(_wrapped(_repeats(result.also_in)), dim=True)
    if result.signals:
        shares = sorted(result.signals.items(), key=lambda signal: -signal[1])
        shown = [f"{name} {share:.0%}" for name, share in shares if share >= _LEAST_SHARE_SHOWN]
        click.secho(_wrapped(", ".join(shown)), dim=True)
    click.echo()


def show_related(notes: list[RelatedNote]) -> None:
    for note in notes:
        show_excerpt(note, f"{note.similarity:.2f}" + ("" if note.linked else "  not linked yet"), set())
        if note.shared_entities:
            click.secho(_wrapped("Shares " + ", ".join(note.shared_entities)), dim=True)
        click.echo()
    if not notes:
        say("No other note is near it.")


def show_petri(petri: Petri) -> None:
    if petri.notes:
        click.secho(f"{petri.notes:,} notes, {petri.first_date} to {petri.last_date}\n", dim=True)
    for entity in petri.entities:
        spark = _sparkline(entity.activity)
        name = click.style(one_line(ENTITY_MARKS[entity.type].format(entity.name)), bold=True)
        trend = f"{_TRENDS[entity.activity_trend]} {entity.activity_trend}"
        notes = "1 note" if entity.frequency == 1 else f"{entity.frequency:,} notes"
        click.echo(f"{click.style(f'▕{spark}▏', fg='green')} {name}  {notes}, {trend}, last seen {entity.last_seen}")
        if entity.terms:
            click.secho(_wrapped(", ".join(entity.terms)), dim=True)
        if entity.summary:
            click.secho(_wrapped(f"In a model's words: {entity.summary}"), italic=True)
        for catalyst in entity.catalysts:
            click.secho(_wrapped(catalyst.text), fg="magenta")
    if not petri.entities:
        say("No entity matches.")


def show_excerpt(excerpt: Excerpt, details: str, terms: set[int]) -> None:
    place = f"{excerpt.file_path}#page={excerpt.page}" if excerpt.page else f"{excerpt.file_path}:{excerpt.line_start}"
    heading = f"  {one_line(excerpt.heading)}" if excerpt.heading else ""
    click.echo(click.style(one_line(place), fg="cyan", bold=True) + heading + click.style(f"  {details}", dim=True))

    def highlighted(word: re.Match[str]) -> str:
        return word[0] if terms.isdisjoint(term_ids(word[0])) else click.style(word[0], fg="yellow", bold=True)

    click.echo(_WORD.sub(highlighted, _wrapped(excerpt.content) or "    (empty)"))


def _repeats(paths: list[str]) -> str:
    names = ", ".join(map(note_name, paths[:_REPEATS_NAMED]))
    others = len(paths) - _REPEATS_NAMED
    return f"Also in {names}" + (f" and {others} more" if others > 0 else "")


def _sparkline(counts: list[int]) -> str:
    peak = max(counts) or 1
    return "".join(_BARS[math.ceil(count * (len(_BARS) - 1) / peak)] for count in counts)


def _wrapped(text: str) -> str:
    width = max(_LEAST_COLUMNS, min(shutil.get_terminal_size().columns, _MOST_COLUMNS))
    lines = inert(text).split("\n")
    return "\n".join(textwrap.fill(line, width, initial_indent="    ", subsequent_indent="    ") for line in lines)


def _describe(days: DateRange) -> str:
    ends = " ".join(f"{word} {day}" for word, day in (("from", days.since), ("to", days.until)) if day)
    return f"{'Only' if days.strict else 'Favouring'} notes {days.field} {ends}."
