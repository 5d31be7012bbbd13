"""Retrieval before the model sees a prompt, so that one call is enough and no answer depends on a tool."""

from digest.core.context import Context
from digest.core.events import Prefetched
from digest.core.intent import read_intent
from digest.core.prompts import render
from digest.core.sources import shortened, unseen
from digest.core.transcript import Entry
from enzyme.index import Index
from enzyme.models.chat.protocol import Message
from enzyme.search.results import Findings

SIGNAL_TOKENS = 150
EVIDENCE_TOKENS = 500
HEADING_TOKENS = 80  # the excerpts' numbers, names and dates
DEEPEST_SEARCH_TOKENS = 3000
LONGEST_QUERY = 2000


def prefetch(prompt: str, index: Index, context: Context) -> tuple[Entry, Prefetched]:
    """The user's message: a routing signal, the evidence that the conversation lacks, then the prompt."""
    transcript, model = context.transcript, context.model
    intent = read_intent(prompt, transcript.topic)
    transcript.topic = intent.topic[:LONGEST_QUERY]
    if intent.query is None:
        return Entry(Message("user", prompt)), Prefetched(None, None, None, [])

    visible = transcript.visible_sources()
    depth = EVIDENCE_TOKENS + intent.wants_more * sum(len(source.content) // 4 for source in visible)
    findings = index.catalyze(intent.query[:LONGEST_QUERY], budget=min(depth, DEEPEST_SEARCH_TOKENS))
    fresh, repeated = unseen(findings.results if findings.familiarity != "none" else [], visible)

    room = context.room(prompt)
    signal = shortened(_signal(findings), min(SIGNAL_TOKENS, room // 4), model.count_text)
    budget = min(EVIDENCE_TOKENS + HEADING_TOKENS, room - model.count_text(signal) - 40)
    sources = transcript.ledger.show(fresh, index.vault, budget, model.count_text)

    content = render(
        "turn",
        signal=signal,
        sources=sources,
        repeated=repeated,
        matches=findings.familiarity != "none",
        prompt=prompt,
        can_search=model.calls_tools,
    )
    entry = Entry(Message("user", content), tuple(source.number for source in sources), stub=prompt)
    return entry, Prefetched(intent.query, findings.familiarity, findings.date_range, sources + repeated)


def _signal(findings: Findings) -> str:
    known = findings.familiarity != "none"
    return render(
        "signal",
        findings=findings,
        entities=findings.entities[:6] if known else [],
        catalysts=findings.top_contributing_catalysts[:3] if known else [],
    )
