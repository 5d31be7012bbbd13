"""A prompt in; out, the requests to write that it makes, each an action and the words around its verb.

A request is an order: a verb of writing that opens a clause, perhaps after "please" or "can you". So "Did I add eggs?"
and "How do I change a tyre?" are none. These rules know English. Other prompts go to the model, which has WriteFile.
"""

import re
from dataclasses import dataclass
from typing import Literal

Action = Literal["create", "add", "change", "rewrite", "remove", "tick", "untick", "move"]

LONGEST_ORDER_CHARACTERS = 600  # of the words around the verb; dictated text may be of any length
SHORTEST_STATEMENT_WORDS = 3

_VERBS: dict[Action, str] = {
    "create": "create|draft|compose|start|make|save|store|keep|turn|generate|new"
    "|summari[sz]e|compare|combine|merge|compile",
    "add": "add|append|prepend|put|insert|jot|write|note|record|log|capture|include|stick|pop|mention|tag|link|remind",
    "change": "change|update|edit|fix|correct|replace|swap|set|amend|modify|adjust|alter|switch|give|rate|bump|double"
    "|halve|increase|decrease|raise|lower|reduce|postpone|push|reschedule|use",
    "rewrite": "rewrite|reword|rephrase|shorten|tidy|clean|reformat|reorgani[sz]e|proofread|sort|polish|simplify",
    "remove": "remove|delete|drop|erase|strike|take|get rid of",
    "tick": "tick|check|cross|mark|complete|close",
    "untick": "untick|uncheck|reopen|unmark",
    "move": "move|rename",
}
_COURTESY = (
    r"(?:please|kindly|just|now|also|ok|okay|then|go ahead and|let'?s|help me|(?P<asks>(?:can|could|would|will) you)"
    r"|i(?:['’]d| would) like(?: you)? to|i (?:want|need)(?: you)? to)[ ,]+"
)
_ORDER = re.compile(
    rf"(?P<joint>^|[.,;:!?] +|[–—-] +|\b(?:and|so|then) +|(?P<place>^in +[^,.:;!?]{{1,60}}? +))(?:{_COURTESY})*"
    rf"(?P<verb>{'|'.join(f'(?P<{action}>{verbs})' for action, verbs in _VERBS.items())})(?: +down\b)?(?=[ :]|$)",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"\W*(what|when|where|which|who|whose|why|how|is|are|was|were|did|do|does|have|has|had|should|shall|can|could|would"
    r"|if|whether|explain|tell|show|don['’]?t|never)\b",
    re.IGNORECASE,
)
_PRODUCES_TEXT = re.compile(
    rf"^\W*(?:{_COURTESY})*(summari[sz]e|list|compare|find|read|review|write|draft|compose|make|translate)\b", re.I
)
# After these, the verb was a noun ("Record of payments") or meant something else ("Update me", "Add up").
_NOT_AN_ORDER = re.compile(r"(?i) +(of|for|about|me|us|is|was|are|were|sure|sense|simply|together|nothing|a look)\b")
_IDIOMS = re.compile(r"(add up|update on|check (?!.*\boff\b)|take (?!.*\b(off|out|a note)\b)|change log)", re.I)
_QUOTED = re.compile(r'\[\[[^\[\]\n]*\]\]|"[^"\n]*"|“[^”\n]*”|`[^`\n]*`|(?<!\w)[\'‘][^\'’\n]+[\'’](?!\w)')
_NEW_NOTE = re.compile(
    r"^ *(up +)?(me +)?(an?|new|another) +((?!to |in |into |the |my )[\w-]+ +){0,2}(note|page|file)\b"
    r"|\b(in|into|as|to) +(an? +new|an?|its own) +(note|page|file|draft)\b",
    re.IGNORECASE,
)
_ONLY_INTO_A_NOTE = ("summarise", "summarize", "compare", "combine", "merge", "compile")
_PLAIN_VERBS = ("add", "append", "insert", "change", "replace", "set", "fix", "update", "remove", "delete")
_ADDS = re.compile(r"(?i)\b(with the (fact|news|line|note|following)|to (include|mention|note|add)|by adding)\b")
# Before an order, these name a place or speak of the last answer: "In the Roof note", "That is just right".
_NO_STATEMENT = re.compile(
    r"(?i)^(in|under|for|to) |^(that|this|these|those)(['’]s| is| was| are| \w+s)\b|\b(thanks?|answer|reply)\b"
    r"|\b(it|that|this)$"
)
_DONE = re.compile(r"\b(done|complete|completed|finished|off)\b", re.IGNORECASE)
_NOT_DONE = re.compile(r"\b(not (yet )?(done|complete|finished)|undone|incomplete|unfinished|as open)\b", re.I)


@dataclass(frozen=True, slots=True)
class Request:
    """For "In Roof, add a task: call Dana", `lead` is "In Roof", `rest` is "a task" and `dictated` is "call Dana"."""

    action: Action
    verb: str
    lead: str
    rest: str
    dictated: str
    text: str  # all of it, as the user put it

    @property
    def wording(self) -> str:
        """The parts in which a note may be named."""
        return f"{self.lead}, {self.rest}" if self.lead else self.rest

    @property
    def describes_first(self) -> bool:
        """Whether "it" is something still to be written, as in "Summarise Roof and save it"."""
        return bool(_PRODUCES_TEXT.search(hide_quotes(self.lead)))

    @property
    def statement(self) -> str:
        """What the user said before the order, which "that" then means: "The boiler is due. Jot that down"."""
        plain = hide_quotes(self.lead).rstrip(",.;:! ")
        is_statement = len(plain.split()) >= SHORTEST_STATEMENT_WORDS and not _NO_STATEMENT.search(plain)
        return self.lead[: len(plain)] if is_statement and not self.describes_first else ""


def read_request(prompt: str) -> Request | None:
    """The first order in the prompt's first line."""
    prompt = prompt.strip()
    plain = hide_quotes(prompt.partition("\n")[0][:LONGEST_ORDER_CHARACTERS])
    orders = [order for order in _ORDER.finditer(plain) if _is_order(order, plain)]
    if not orders:
        return None
    # In "Write a poem and add it to Ideas" the second verb is the order, and the first says what to write.
    order = next((it for it in orders if _keeps_result(it, plain) and ":" not in plain[: it.start()]), orders[0])
    after = prompt[order.end() :]
    colon = re.search(r":(?=\s)|\n", hide_quotes(after[:LONGEST_ORDER_CHARACTERS]))
    rest, dictated = (after[: colon.start()], after[colon.end() :]) if colon else (after, "")
    if len(rest) > LONGEST_ORDER_CHARACTERS:
        return None
    rest = re.sub(r"(?i)(,? +(please|thanks|thank you|for me))*[ .?!]*$", "", rest).strip()
    rest = re.sub(r"(?i)^(it|that|this|them) +down\b", r"\1", rest)  # "jot that down"
    verb = order["verb"].casefold()
    action = _action(order, rest)
    lead = prompt[: order.end("place") if order["place"] else order.start()].strip()
    if action == "change" and verb in ("update", "edit") and (adds := _ADDS.search(hide_quotes(rest))):
        action, rest = "add", f"to {rest[: adds.start()]}{rest[adds.end() :].lstrip()}"
    if action is None or (action not in ("add", "create") and _QUESTION.match(dictated) and dictated.endswith("?")):
        return None
    return Request(action, verb, lead, rest, dictated.strip(), prompt)


def later_orders(request: Request) -> list[tuple[str, str]]:
    """Each way to cut the request in two before a further order, as in "remove milk and add eggs"."""
    plain = hide_quotes(request.text)
    start = request.text.find(request.rest, len(request.lead))
    orders = _ORDER.finditer(plain, start + 1, start + len(request.rest))
    return [(request.text[: it.start()].rstrip(", "), request.text[it.start("verb") :]) for it in orders]


def asks_for_new_note(words: str) -> bool:
    return bool(_NEW_NOTE.search(hide_quotes(words)))


def hide_quotes(text: str) -> str:
    """The same length, with no punctuation, spaces or verbs left inside links and quotations."""
    return _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)


def _is_order(order: re.Match[str], plain: str) -> bool:
    lead, after = plain[: order.start()], plain[order.end() :]
    if order["place"] and (
        order["verb"].casefold() not in _PLAIN_VERBS or re.search(r"(?i)\b(i|we|you|to) $", order["place"])
    ):
        return False  # "In Lisbon we change trains" is a statement
    if order["verb"].casefold() == "use" and not re.match(r"(?i)in .*\b(instead of|rather than)\b", plain):
        return False  # "use plain words" is about the reply
    clause = re.split(r"[.!?] +", plain[: order.end("joint")])[-1]
    if _QUESTION.match(clause) and not _ORDER.match(clause.strip()) and not _keeps_result(order, plain):
        return False
    if re.match(r"[^.!:]*\?", after) and not order["asks"] and not re.match(r"(?i)(can|could|would|will) you", clause):
        return False
    if order["joint"].strip().casefold() == "and" and not _keeps_result(order, plain):
        return False  # "I went out and put the bins away" is a statement
    if order["joint"].startswith(":") and _PRODUCES_TEXT.search(lead):
        return False  # "Translate: add two eggs" quotes an order
    if order["verb"].casefold() in _ONLY_INTO_A_NOTE and not _NEW_NOTE.search(
        re.split(r"\band +(?:save|add|put)", after)[0]
    ):
        return False
    if _NEW_NOTE.match(after) or re.match(r"(?i)remind me", plain[order.start("verb") :]):
        return True
    return not _NOT_AN_ORDER.match(after) and not _IDIOMS.match(plain, order.start("verb"))


def _keeps_result(order: re.Match[str], plain: str) -> bool:
    """Whether it orders that the result of the words before it be kept: "Summarise Roof and save it"."""
    keeps = re.match(
        r"(?i)(save|store|add|append|put|write) +(it|that|this|them|the \w+)\b", plain[order.start("verb") :]
    )
    return bool(keeps and _PRODUCES_TEXT.search(plain[: order.start()]))


def _action(order: re.Match[str], rest: str) -> Action | None:
    """The verb's own action, unless the words after it say otherwise."""
    action: Action = next(action for action in _VERBS if order[action])
    verb, plain = order["verb"].casefold(), hide_quotes(rest)
    if action in ("tick", "untick") or (verb == "set" and re.search(r"(?i)\btask\b", plain)):
        if action == "untick" or _NOT_DONE.search(plain):
            return "untick"
        return "change" if verb in ("mark", "set") and not _DONE.search(plain) else "tick"
    if verb in ("make", "take") and re.match(r"(?i)(a )?note( +(that|of|in|on|to)\b|$)", plain):
        return "add"
    if _NEW_NOTE.search(plain) or (verb == "new" and re.match(r"(?i)note\b", plain)):
        is_remark = action == "add" and re.match(r"(?i)an? +(\w+ +)?note +(to|in|on|that|saying)\b", plain)
        return "add" if is_remark and "new" not in plain.split()[:2] else "create"
    if verb in ("make", "turn"):
        return "change"
    if verb in ("create", "draft", "compose", "save", "store"):
        return action
    if action == "create":
        return None
    return action
