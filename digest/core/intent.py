"""What to look up for a prompt: nothing, the prompt itself, or the topic that it refers back to."""

import re
import unicodedata
from dataclasses import dataclass

_SOCIAL = re.compile(
    r"((hi|hello|hey|yo|howdy|greetings|good (morning|afternoon|evening|night)|thanks( a lot)?|thank you( very much)?"
    r"|cheers|ok|okay|great|cool|nice|bye|goodbye|how are you( doing)?|whats up|who are you|what can you do|help"
    r"|hallo|danke|guten (morgen|tag)|bonjour|salut|merci|hola|gracias|ciao|olá|привет|спасибо|你好|谢谢|こんにちは)"
    r"( there| again| today)? ?)+"
)
_OVERVIEW = re.compile(
    r"((hi|hello|hey|so) )?("
    r"what(s| is| has| have)?( been)? on my mind"
    r"|what (have i been|am i|was i|do i) (thinking|think|writing|write|working|focused|focusing|up)( about| on| to)?"
    r"|what(s| is| are)? (in )?(my|this|the) (vault|notes)( about)?"
    r"|what are my (main )?(themes|topics|interests)"
    r"|(give me )?(an? )?(overview|summary|summari[sz]e)(( of)? (my|this|the) (vault|notes))"
    r"|(give me an )?overview"
    r")( lately| recently| these days| right now| now| most)?"
)
_POINTERS = "it its that this those these they them their he him his she her there then else more also another same"
_FILLERS = """a about again an and any anything are as at be been but can continue could deeper detail details did do
    does elaborate example examples expand explain for from further give go going had happened has have how i in is keep
    me mean my next of ok okay on one ones or please really say shorter should so some summarise summarize sure tell
    thanks the to us was we were what whats when where which who why will with would yes you
    erzähl erzähle mir mehr weiter warum dis moi plus continuez pourquoi cuéntame más sigue
    继续 为什么 告诉我更多 详细说说 もっと 続けて подробнее почему"""
_POINTS_BACK = frozenset(_POINTERS.split())
_EMPTY_WORDS = _POINTS_BACK | frozenset(_FILLERS.split())
# A link, a tag, or a capital or acronym in mid-sentence: "Who is Will?", "and the US?".
_NAME = re.compile(r"\[\[|#\w|\b[a-z]+ [A-Z][A-Za-z]")


@dataclass(frozen=True, slots=True)
class Intent:
    """With no `query`, the overview answers it. `wants_more` asks for evidence beyond the best."""

    query: str | None
    topic: str
    wants_more: bool = False


def read_intent(prompt: str, topic: str) -> Intent:
    """`topic` is the last prompt that stood on its own."""
    words = re.findall(r"\w+", re.sub("['’]", "", prompt))
    plain = " ".join(words).casefold()
    if _SOCIAL.fullmatch(plain) or _OVERVIEW.fullmatch(plain):
        return Intent(None, topic)
    telling = [word for word in words if word.casefold() not in _EMPTY_WORDS]
    is_emoji = not words and any(unicodedata.category(character) == "So" for character in prompt)
    if not (telling or is_emoji or _NAME.search(prompt)):
        return Intent(topic or None, topic, wants_more=True)

    names_subject = _NAME.search(prompt) or any(word[0].isupper() for word in telling if word != words[0])
    points_back = not _POINTS_BACK.isdisjoint(set(plain.split()) - {"more", "there"})
    points_back = points_back and not re.search(r"\bthis (week|month|year|morning)", plain)
    if topic and len(telling) <= 3 and points_back and not names_subject:
        return Intent(f"{prompt} {topic}", topic)
    if topic and len(telling) <= 2 and re.match("(and|what about|how about) ", plain):
        return Intent(f"{prompt} {topic}", topic)
    return Intent(prompt, prompt)
