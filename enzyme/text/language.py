"""Whether text is in some language other than English, by its script and its commonest words.

Code, names and bare lists show no language, and so never count as another one.
"""

from collections.abc import Sequence

import regex

from enzyme.text.english import STOPWORDS

SAMPLED_TEXTS = 2000

# Function words of widely written Latin-script languages that are not also English words.
_FOREIGN_WORDS = """
der das und ist nicht ein eine einen einem einer mit von den dem im auf sich auch wurde wird werden ich wir wie wer wo
wann warum welche welcher welches welchem welchen wurden sind bei nach aus oder zu zum zur viele habe haben mein meine
le les des du et est une dans pour que qui sur avec pas je nous ce cette au aux sont quel quelle quand mon
el los las del una por para con es se su como pero muy cuando donde fue mi yo
il di che della gli nel sono anche questo perche quale uma um em ao foi mais com eu meu
het een van niet ik dat zijn voor naar ook wat hoe waar och att inte jag som og ikke jeg af det hva hvad vad
nie jest jak oraz tego czy ze na jsem jako ale ve bir bu ile icin olarak yang untuk dengan tidak ini itu saya
ja ei ovat oli mutta az egy hogy nem si cu este pentru nu
"""
FOREIGN_STOPWORDS = frozenset(_FOREIGN_WORDS.split())
# Words that English shares with those languages say nothing either way.
_ENGLISH = STOPWORDS.difference(("a", "am", "an", "as", "d", "do", "i", "in", "m", "me", "no", "on", "s", "t", "was"))
# In scripts without spaces, two characters count as a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[\p{L}\p{M}]+")
_LEAST_FOREIGN_SHARE = 0.12  # of a text's words


def is_foreign(text: str) -> bool:
    words = _WORD.findall(text)
    english = sum(word.lower() in _ENGLISH for word in words)
    foreign = sum(map(_is_foreign_word, words))
    return foreign > english and foreign >= _LEAST_FOREIGN_SHARE * len(words)


def foreign_share(texts: Sequence[str]) -> float:
    """The share of the bytes that are in other languages, in an even sample of the texts."""
    sample = texts[:: 1 + len(texts) // SAMPLED_TEXTS]
    foreign = [text for text in sample if is_foreign(text)]
    return _size(foreign) / max(1, _size(sample))


def _is_foreign_word(word: str) -> bool:
    if word.isascii():
        return word.lower() in FOREIGN_STOPWORDS and not word.isupper()  # DAS and MIT are acronyms
    is_accented_name = word.istitle() and word[0].isascii()
    return not is_accented_name


def _size(texts: Sequence[str]) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts)
