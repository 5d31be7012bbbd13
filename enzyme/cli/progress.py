"""What a build shows while it runs, and when it ends."""

import sys
import time

import click

from enzyme.compiler.job import Outcome, duration
from enzyme.console.program import print_json, say

_BAR_WIDTH = 24  # characters
_BAR_SECONDS, _LOG_SECONDS = 0.1, 10  # between updates
_ESTIMATE_AFTER_SECONDS = 5
_TYPES_NAMED = 8


class ProgressLine:
    """A bar at a terminal. In a log, a line at the start of each stage and then every ten seconds."""

    def __init__(self, quiet: bool) -> None:
        self._quiet, self._is_live = quiet, sys.stderr.isatty()
        self._stage, self._next_time = "", 0.0
        self._began: dict[str, float] = {}  # by stage

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        elapsed = now - self._began.setdefault(stage, now)
        is_due = stage != self._stage or now >= self._next_time or (self._is_live and done == total)
        if self._quiet or not is_due:
            return
        self._stage, self._next_time = stage, now + (_BAR_SECONDS if self._is_live else _LOG_SECONDS)
        count = f" {done:,}/{total:,}" if total else ""
        if 0 < done < total and elapsed > _ESTIMATE_AFTER_SECONDS:
            count += f", about {duration(elapsed * (total - done) / done)} left"
        if self._is_live:
            bar = " " + ("━" * (_BAR_WIDTH * done // total)).ljust(_BAR_WIDTH, "╌") if total else ""
            # The cursor goes back to the line's start, where a question or a message will overwrite the bar.
            sys.stderr.write(f"\x1b[K{stage}{bar}{count}\r" if done < total or not total else "\x1b[K")
            sys.stderr.flush()
        else:
            say(stage + count)

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_live and self._stage:
            sys.stderr.write("\x1b[K")


def report(outcome: Outcome, quiet: bool, as_json: bool) -> None:
    for warning in outcome.warnings:
        say(f"Warning: {warning}")
    if as_json:
        print_json(outcome)
    elif not quiet:
        click.echo(_summary(outcome))
        if outcome.optional_types:
            say(f"Also read: {type_counts(outcome.optional_types)}.")
        if outcome.unread_types:
            say(f"Not read: {type_counts(outcome.unread_types)}.")
    for remark in () if quiet else outcome.remarks:
        say(remark)
    if outcome.catalyst_error:
        say(f"Error: the index is published, but the model's work failed. {outcome.catalyst_error}")


def type_counts(counts: dict[str, int]) -> str:
    named = [f"{count:,} {suffix}" for suffix, count in list(counts.items())[:_TYPES_NAMED]]
    others = sum(list(counts.values())[_TYPES_NAMED:])
    return ", ".join([*named, f"{others:,} of other types"] if others else named)


def _summary(outcome: Outcome) -> str:
    holds = f"{outcome.notes:,} notes, {outcome.passages:,} passages, "
    holds += f"{outcome.gists:,} gists, {outcome.catalysts:,} catalysts"
    if not outcome.changed:
        return f"Up to date: {holds}."
    work = {
        "read": outcome.notes_read,
        "removed": outcome.notes_removed,
        "embedded": outcome.embedded,
        "model calls": outcome.model_calls,
        "skipped (see `enzyme status`)": outcome.skipped,
    }
    done = ", ".join(f"{count:,} {name}" for name, count in work.items() if count)
    return f"Compiled {holds} in {outcome.seconds:.1f} s" + (f": {done}." if done else ".")
