"""A request in; out, its evidence and the message that puts both to the model.

Retrieval comes before the model, so that one call is enough and no answer depends on a tool.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from digest.core.context import Context
from digest.core.events import Prefetched
from digest.core.intent import asks_deeper, asks_for_action, is_greeting, means_open_note, speaks_of_self
from digest.core.prompts import render
from digest.core.request import Request
from digest.core.sources import Source, estimated_tokens, unseen
from digest.core.transcript import Entry
from enzyme import EnzymeError, Evidence, Excerpt, Index
from enzyme.models.chat.protocol import Message

LONGEST_QUERY_CHARACTERS = 2000
IN_PROCESS_FACT_TOKENS = 330  # reading is nearly all of the wait, and the last third of 500 seldom holds the answer
DEEPER_TOKENS = 500  # of new evidence, for "tell me more"
DEEPEST_SEARCH_TOKENS = 3000
INSTRUCTION_TOKENS = 60
WEAK_MATCHES = 3
REPEATED_MEMORY_TOKENS = 80  # a small model obeys what it read last, so a short memory file is said again
STALE_CHARACTERS = 700  # of excerpts that were read ahead for a draft, and that the prompt no longer needs


@dataclass(frozen=True, slots=True)
class Briefing:
    """A user's turn, before it joins the transcript. Its message begins with `opening`, which holds the `fresh`."""

    found: Prefetched
    entry: Entry
    fresh: list[Source]
    opening: str = ""


def look_up(request: Request, index: Index, context: Context) -> Evidence | None:
    """None for a greeting. This opens no model, since code may have the whole answer."""
    if is_greeting(request.text):
        return None
    transcript, budget = context.transcript, None
    if asks_deeper(request.text):
        if not transcript.thread:
            return None
        held = sum(estimated_tokens(source.content) for source in transcript.visible_sources())
        budget = held + DEEPER_TOKENS if held < DEEPEST_SEARCH_TOKENS else None
    note = _open_note(request, index) if means_open_note(request.text) and not request.attached else None
    evidence = index.gather(
        request.translation or request.text[:LONGEST_QUERY_CHARACTERS],
        budget=budget,
        window=context.window,
        fact_budget=IN_PROCESS_FACT_TOKENS if context.is_in_process else None,
        earlier=transcript.thread,
        notes=[note] if note else [],
        folders=request.scope.folders,
        tags=request.scope.tags,
    )
    if request.translation:
        evidence = replace(evidence, reading=f"Read as “{request.translation}”. {evidence.reading}")
    return replace(evidence, reading=f"This note is {note}. {evidence.reading}") if note else evidence


def brief(
    request: Request, evidence: Evidence | None, index: Index, context: Context, *, is_draft: bool = False
) -> Briefing:
    """The evidence that the conversation lacks, then the prompt, then how to answer it.

    For a draft the best excerpt goes first, since it is the likeliest to be needed still when the prompt is finished.
    """
    if evidence is None:
        return Briefing(Prefetched(None, None, None, []), Entry(Message("user", request.whole)), [])

    transcript, count = context.transcript, context.model.count_text
    results = evidence.results[:WEAK_MATCHES] if evidence.familiarity == "none" else evidence.results
    needed, repeated = unseen(results, transcript.visible_sources())
    memory = context.memory if count(context.memory) <= REPEATED_MEMORY_TOKENS else ""
    room = context.room(request.whole) - INSTRUCTION_TOKENS - count(memory)

    ahead = _still_useful(_begun(context), needed)
    sources = transcript.ledger.number([*ahead, *unseen(needed, ahead)[0]], index, room, count)
    is_cut = bool(unseen(needed, sources)[0])
    if is_cut and evidence.want != "fact":
        sources = _evenly(needed, index, context, room)
    elif evidence.want == "fact" and not is_draft:  # the best goes last, unless the model has read it already
        sources[len(ahead) :] = reversed(sources[len(ahead) :])

    coverage = evidence.coverage
    if coverage and is_cut:
        coverage *= _characters([*sources, *repeated]) / _characters([*needed, *repeated])
    opening = _as_text(sources, context)
    rest = render(
        "turn",
        evidence=evidence,
        has_sources=bool(sources),
        repeated=repeated,
        request=request,
        memory=memory,
        has_memory=bool(context.memory),
        cites=context.has_large_model,
        speaks_as_user=evidence.want != "fact" or speaks_of_self(request.text),
        is_order=evidence.want == "fact" and asks_for_action(request.text),
        asks_deeper=asks_deeper(request.text),
        can_search=bool(context.tools) and context.model.calls_tools,
    )
    entry = Entry(Message("user", opening + rest), tuple(source.number for source in sources), stub=request.text)
    shown = sorted([*sources, *repeated], key=lambda source: source.number)
    found = replace(prefetched(evidence, request, coverage), sources=shown)
    return Briefing(found, entry, sources, opening)


def prefetched(evidence: Evidence, request: Request, coverage: float | None = None) -> Prefetched:
    reading = evidence.reading
    if coverage is not None and coverage < 1:
        reading = f"{reading.rstrip('.')}. The answer rests on {min(max(coverage, 0.01), 0.99):.0%} of their text."
    query = evidence.thread[0] if evidence.thread and asks_deeper(request.text) else request.text
    return Prefetched(query, evidence.familiarity, evidence.date_range, [], reading, evidence.want, coverage)


def _open_note(request: Request, index: Index) -> str:
    name = request.open_note or (index.files.open_note() if index.files else None)
    if name is None:
        raise EnzymeError('No note is open in Obsidian, so "this note" means none: name one, as in [[Its title]].')
    path = index.resolve(name)
    if path is None:
        raise EnzymeError("The open note is not in the index: it is excluded, or too new. Name another, or refresh.")
    return path


def _as_text(sources: Sequence[Source], context: Context) -> str:
    """A small model that sees "[1]" recites excerpts in that form, and invents some. Code cites for it."""
    cites = context.has_large_model
    return "".join(f"{it.for_model}\n\n" if cites else f"{it.label}:\n{it.annotated}\n\n" for it in sources)


def _begun(context: Context) -> list[Source]:
    """Of the excerpts for the last draft, those that the model has read, and the one that it is reading."""
    sources = context.read_ahead
    for count in range(1, len(sources)):
        if not context.model.has_read(context.messages(), context.tools, _as_text(sources[:count], context)):
            return sources[:count]
    return sources


def _still_useful(read_ahead: Sequence[Source], needed: Sequence[Excerpt]) -> list[Source]:
    """The start of what the model has read ahead, as far as it holds enough that is needed and little that is not."""
    useful = set(unseen(needed, read_ahead)[1])
    kept, stale_characters = 0, 0
    for position, source in enumerate(read_ahead, start=1):
        if source in useful:
            kept = position
        else:
            stale_characters += len(source.content)
            if stale_characters > STALE_CHARACTERS:
                break
    return list(read_ahead[:kept])


def _evenly(excerpts: list[Excerpt], index: Index, context: Context, room: int) -> list[Source]:
    """As many as fit, spread from end to end, so that a summary does not lose the end of its scope."""
    ledger, count = context.transcript.ledger, context.model.count_text
    wanted = len(ledger.number(excerpts, index, room, count))
    spread = [excerpts[at * len(excerpts) // wanted] for at in range(wanted)]
    return ledger.number(spread, index, room, count)


def _characters(excerpts: Sequence[Excerpt]) -> int:
    return sum(len(excerpt.content) for excerpt in excerpts)
