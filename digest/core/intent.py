"""A prompt in; out, what it asks of the chat itself. What it asks of the notes is read by `Index.gather`."""

import re

_GREETING = re.compile(
    r"((hi|hello|hey|yo|howdy|greetings|good (morning|afternoon|evening|night)|thanks( a lot)?|thank you( very much)?"
    r"|cheers|ok|okay|great|cool|nice|bye|goodbye|how are you( doing)?|whats up|who are you|what can you do|help"
    r"|hallo|danke|guten (morgen|tag)|bonjour|salut|merci|hola|gracias|ciao|olá|привет|спасибо|你好|谢谢|こんにちは)"
    r"( there| again| today)? ?)+"
)
_DEEPER = re.compile(
    r"((ok|okay|please|and|can you|could you) )*"
    r"((tell|give|show) me more( details?)?( about (it|that|this|them|him|her))?|more( details?)?|go (on|deeper)"
    r"|continue|keep going|elaborate|expand( on (it|that|this))?|(what|anything) else|dig deeper"
    r"|(erzähl|erzähle) mir mehr|mehr|weiter|dis moi plus|continuez|cuéntame más|sigue"
    r"|继续|告诉我更多|详细说说|もっと|続けて|подробнее)( please)?"
)
_OPEN_NOTE = re.compile(
    r"\b(this|(the|my) (current|open|active)) (note|page|file|document)\b"
    r"|\bdiese[rn]? notiz\b|\bcette note\b|\besta nota\b|这篇笔记|このノート",
    re.IGNORECASE,
)
_ACTIONS = (
    "write|save|create|make|add|append|put|record|jot|log|note down|edit|change|update|replace|rewrite|fix|correct"
    "|remove|delete|insert|mark|tick|read|open|search|look"
    "|schreibe?|speichere|erstelle|füge|ändere|lies|suche|écris|ajoute|crée|enregistre|lis|cherche"
    "|escribe|guarda|crea|añade|lee|busca"
)
# An order, and not "What did I write?": the verb opens a clause, or follows a word of request.
_ORDER = re.compile(
    rf"(^|[.!?,;:\n] *|\b(please|and|then|now|you|you to|bitte) )({_ACTIONS})\b"
    r"|\b(VaultSearch|ReadFile|WriteFile)\b|保存|创建|添加|写入|修改",
    re.IGNORECASE,
)


def is_greeting(prompt: str) -> bool:
    """Or thanks, or any other small talk, for which nothing is looked up."""
    return bool(_GREETING.fullmatch(_plain(prompt)))


def asks_deeper(prompt: str) -> bool:
    """Whether it asks for evidence beyond what the chat already holds."""
    return bool(_DEEPER.fullmatch(_plain(prompt)))


def means_open_note(prompt: str) -> bool:
    return bool(_OPEN_NOTE.search(prompt))


def speaks_of_self(prompt: str) -> bool:
    """A small model answers "Why did I go?" with "I went", as if it had written the notes."""
    return not {"i", "ive", "im", "my", "we", "our"}.isdisjoint(_plain(prompt).split())


def asks_for_action(prompt: str) -> bool:
    """Whether it tells the model to search, read or write. A wrong yes costs only the tools' tokens."""
    return bool(_ORDER.search(prompt.strip()))


def _plain(prompt: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", prompt))).casefold()
