"""Text in, the stems of its telling words out: for judging whether a line has to do with a request."""

import re

import Stemmer

_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also an and any are as at be been but by can could d do for from had has have he her his i in instead
        into is it its just ll m me my not now of on one or our please re s she should so t than that the their them
        then there they this to us ve was we were where which will with would you your
        bullet entry item line note sentence task todo""",
    )
)


def stems(text: str) -> set[str]:
    words = [word for word in re.findall(r"[^\W_]+", text.casefold()) if word not in _STOP_WORDS]
    return set(Stemmer.Stemmer("english").stemWords(words))


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 2 and text[0] in "\"“'‘`" and text[-1] in "\"”'’`" else text
