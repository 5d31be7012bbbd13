"""A tool's output in; out, the message that the model reads back, cut to fit, with its excerpts numbered."""

from digest.core.context import Context
from digest.core.sources import Source, shortened
from digest.core.tools import ToolOutput
from digest.core.transcript import Entry
from enzyme import Index
from enzyme.models.chat.protocol import Message, ToolCall

RESULT_TOKENS = 750
RESULT_SHARE = 1 / 4  # of the window, for a large model
SHORTEST_TEXT_TOKENS = 60  # an error must get through, however full the window is
STUB_FROM_CHARACTERS = 200


def add_result(
    call: ToolCall, output: ToolOutput, calls_left: int, index: Index, context: Context
) -> tuple[str, list[Source]]:
    """Append it to the turn. The room is shared between the `calls_left` in this round, of which this is one."""
    transcript, count = context.transcript, context.model.count_text
    most = int(context.window * RESULT_SHARE) if context.has_large_model else RESULT_TOKENS
    budget = min(most, context.room() // calls_left)
    text = shortened(output.text, max(budget, SHORTEST_TEXT_TOKENS), count)
    sources = transcript.ledger.number(output.excerpts, index, budget - count(text), count)
    transcript.ledger.add(sources)
    transcript.mentioned.update(output.notes)
    is_cut = text != output.text or len(sources) < len(output.excerpts)
    parts = [*(source.for_model for source in sources), text, "(Cut to fit.)" if is_cut else ""]
    result = "\n\n".join(filter(None, parts)) or "Done."
    stub = "(Dropped to make room.)" if sources or len(result) > STUB_FROM_CHARACTERS else None
    message = Message("tool", result, tool_call_id=call.id)
    transcript.turns[-1].append(Entry(message, tuple(source.number for source in sources), stub))
    return result, sources
