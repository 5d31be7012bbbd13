"""A question that found little in; out, the model's English for it, to search with.

The embedder of an English vault knows no other language, and so finds only the names in such a question.
"""

from threading import Event

from digest.core.context import Context
from digest.core.prompts import render
from enzyme import Evidence, is_foreign
from enzyme.models.chat.protocol import Message, ModelError, Reply, Usage, object_in, object_of

LONGEST_QUESTION_CHARACTERS = 300
REPLY_TOKENS = 100
_SCHEMA = object_of(english={"type": "string"})


def is_in_another_language(question: str, evidence: Evidence) -> bool:
    """Than the notes that it found, which do not match it well."""
    if evidence.want != "fact" or evidence.familiarity == "well" or len(question) > LONGEST_QUESTION_CHARACTERS:
        return False
    return is_foreign(question) and not any(is_foreign(result.content) for result in evidence.results)


def in_english(question: str, context: Context, stop: Event) -> tuple[str, Usage]:
    """Asked for as one more turn, so that the cache serves it. Empty if the model fails."""
    messages = [*context.messages(), Message("user", render("translate", question=question))]
    try:
        *_, reply = context.model.reply(
            messages, context.tools, max_tokens=REPLY_TOKENS, may_call=False, stop=stop, schema=_SCHEMA
        )
    except ModelError:
        return "", Usage()
    assert isinstance(reply, Reply)
    return str(object_in(reply.message.content).get("english") or "").strip(), reply.usage
