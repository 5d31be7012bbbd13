"""A query goes in; it comes out in lower case, with its date words in English: "en mars 2024" as "in march 2024".

A false date hides the notes that were wanted, so a word that can mean something else needs more to go on.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import takewhile

from enzyme.vault.dates import MONTHS, MONTHS_THAT_ARE_WORDS, foreign_words

# Words before a date. English has its own use for the ambiguous ones: "a Mars bar", "I may".
_LEAD_INS = {
    "in": "im, im jahr, im jahre, en, em, nel, durante, в, у, за, v, i, w, a, in",
    "since": "seit, depuis, desde, sinds, siden, od, с, з",
    "before": "vor, avant, antes de, prima di, prima del, før, före, przed, до",
    "after": "nach, après, después de, depois de, dopo, efter, etter, после, після",
    "until": "bis, jusqu'en, jusqu'à, jusqu'au, hasta, até, fino a",
    "between": "zwischen, entre, tussen, tra, между",
}
_ENGLISH_LEAD_INS = {word: english for english, words in _LEAD_INS.items() for word in words.split(", ")}
_AMBIGUOUS_LEAD_INS = ("in", "a", "i", "v", "w", "od")
_JOINERS = "bis|und|à|au|et|a|al|hasta|y|e|até|tot|en|till|til|по|до|и"
_RANGE_OPENERS = "von|vom|de|du|del|da|dal|van|från|fra|с"

# Common words of the Latin-script languages that are not also English ones. They, or an accent, show the language.
_COMMON_WORDS = (
    "je qu que quoi quel quelle quels les du des nous mes fait ich habe der das und welche ik heb het wat "
    "hice mis notas fiz che cosa jag vad jeg hva hvad"
)
_NOT_ENGLISH = frozenset(_COMMON_WORDS.split())
_FRENCH = re.compile(r"[èàç]|\bré|\b(?:[djl]|qu)'|\b(?:ai|que|quoi|quel|quelles?|la|les?|est|nous|fait|soir|matin)\b")
_ALSO_NAMES = ("ayer", "hoy", "oggi")
_ALSO_MORNING = ("morgen", "mañana")
_BEFORE_MORNING = re.compile(r"\b(?:am|den|guten|jeden|heute|gestern|elke|goede|de|la|esta|cada|una) $")

_CJK = "\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af"
_CJK_LETTER = re.compile(f"[{_CJK}]")
_CHINESE_NUMERALS = "一两兩二三四五六七八九十"
# With no spaces, the end of one word and the start of the next can spell a date: 目前天气 holds no 前天.
_WORD_BEFORE = re.compile(
    "[目之以当提]前|[说证表发]明|[马晚早加]上|[日基成版]本|[如至]今|[失过]去|[一以]下|[最然以之]后|[未将]来|[每这第]一|[가-힣]{2}"
)
_LONGER_WORDS = ("后天性", "今年度", "五月天", "十月革命")
_CJK_MONTH = re.compile(
    r"(?<!\d)(?:(?P<year>\d{4})[年년] ?|(?P<last_year>去年|昨年|작년) ?)?"
    r"(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九])[月월](?: ?(?P<day>\d\d?)[日号일])?"
)
_CJK_YEAR = re.compile(r"(?<!\d)(\d{4})[年년](?!代)")
_CJK_OPEN_END = re.compile(r" (?:in )?([a-z\d][a-z\d ]{3,24}) (?:(以来|以降|부터|之后|以后)|之前|以前)")
_TOKEN = re.compile(rf"[^\W{_CJK}]+|.", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]+")


def dates_in_english(query: str) -> str:
    text = query.lower()
    words = set(_WORD.findall(text))
    is_foreign = not all(map(str.isascii, words)) or not words.isdisjoint(_NOT_ENGLISH)
    if not is_foreign and words.isdisjoint(_cues()):
        return text  # as most do, with no pattern compiled
    text = text.replace("’", "'")
    if _CJK_LETTER.search(text):
        text = _CJK_MONTH.sub(_cjk_month, text)
        text = _CJK_YEAR.sub(r" in \1 ", text)
    text = _phrases().sub(lambda match: _english_phrase(match, words, is_foreign), text)
    text = _CJK_OPEN_END.sub(lambda match: f" {'since' if match[2] else 'before'} {match[1]} ", text)
    text = _ranges().sub(_english_range, text)
    text = _months().sub(lambda match: _english_month(match, is_foreign), text)
    return _lead_ins().sub(lambda match: _english_lead_in(match, query, is_foreign), text)


def without_phrase(query: str, english: str, start: int, stop: int) -> str:
    """The query in lower case, with one space for the words that became `english[start:stop]`."""
    text = query.lower()
    if text == english:
        return f"{text[:start]} {text[stop:]}"
    tokens = _TOKEN.findall(text)
    kept_before = _shared_length(tokens, _TOKEN.findall(english[:start]))
    kept_after = _shared_length(tokens[kept_before:][::-1], _TOKEN.findall(english[stop:])[::-1])
    return f"{''.join(tokens[:kept_before])} {''.join(tokens[len(tokens) - kept_after :])}"


def _shared_length(original: list[str], translated: list[str]) -> int:
    pairs = zip(original, translated, strict=False)
    return len(list(takewhile(lambda pair: pair[0].replace("’", "'") == pair[1], pairs)))


def _english_phrase(match: re.Match[str], words: set[str], is_foreign: bool) -> str:
    phrase, text = match[0], match.string
    if _means_something_else(match, len(words) == 1, is_foreign):
        return phrase
    known = foreign_words()
    if match.lastindex:  # it has a count
        start, end = match.span(match.lastindex)
        count = text[start:end] if text[start:end].isdigit() else known.numbers.get(text[start:end])
        if not count:
            return phrase
        english = known.phrases[f"{text[match.start() : start]}#{text[end : match.end()]}"].replace("#", str(count))
    else:
        english = known.phrases[phrase]
    return f" {english} " if _CJK_LETTER.search(phrase) else english


def _means_something_else(match: re.Match[str], is_alone: bool, is_foreign: bool) -> bool:
    phrase, text = match[0], match.string
    if phrase == "hier":  # "here" in German and Dutch
        return not is_alone and not _is_french(text)
    if phrase in _ALSO_NAMES:
        return not is_alone and not is_foreign
    if phrase in _ALSO_MORNING:
        return bool(_BEFORE_MORNING.search(text, max(0, match.start() - len("gestern ")), match.start()))
    return _is_inside_a_word(match)


@lru_cache(maxsize=1)  # a long query may ask for each of its words
def _is_french(text: str) -> bool:
    return bool(_FRENCH.search(text))


def _is_inside_a_word(match: re.Match[str]) -> bool:
    text, start = match.string, match.start()
    return bool(start and _WORD_BEFORE.match(text, start - 1)) or text.startswith(_LONGER_WORDS, start)


def _cjk_month(match: re.Match[str]) -> str:
    if _is_inside_a_word(match):
        return match[0]
    digits = match["month"]
    month = MONTHS[(int(digits) if digits.isdigit() else sum(map(foreign_words().numbers.__getitem__, digits))) - 1]
    if match["last_year"] and not match["day"]:
        return f" in {month} last year "
    return f" in {' '.join(filter(None, [match['day'], month, match['year']]))} "


def _english_range(match: re.Match[str]) -> str:
    first_month, first_year, last_month, last_year = match.groups("")
    first = f"{_month_name(first_month)} {first_year}".strip()
    last = f"{_month_name(last_month)} {last_year}".strip()
    return f"from {first} to {last}"


def _english_month(match: re.Match[str], is_foreign: bool) -> str:
    """A month's name alone may be a person's. It needs a day, a year or a word such as "in"."""
    lead_in, name, day, year = match["lead_in"], match["month"], match["day"], match["year"]
    is_led_in = bool(lead_in) and _leads_in(lead_in, name, is_foreign)
    if name in MONTHS_THAT_ARE_WORDS and not is_foreign and " de " not in match[0]:
        is_dated = bool(day and year)
    else:
        is_dated = bool(day or year)
    if not is_led_in and not is_dated:
        return match[0]
    opening = _ENGLISH_LEAD_INS[lead_in] if is_led_in else lead_in
    return " ".join(filter(None, [opening, day, _month_name(name), year]))


def _leads_in(word: str, month: str, is_foreign: bool) -> bool:
    if is_foreign or word not in _AMBIGUOUS_LEAD_INS or word == "i":  # English "I" comes before none of these months
        return True
    if month in MONTHS or month in MONTHS_THAT_ARE_WORDS:  # "w April", "eggs in mayo"
        return False
    return word == "in" or month not in ("mai", "mei", "maj")  # "a mai tai"


def _english_lead_in(match: re.Match[str], query: str, is_foreign: bool) -> str:
    word = match[1]
    is_standard = word == "en" and "EN " in query  # EN 1993 is the Eurocode for steel
    if is_standard or (word in _AMBIGUOUS_LEAD_INS and not is_foreign) or word == "a":
        return match[0]
    return _ENGLISH_LEAD_INS[word] + " "


def _month_name(name: str) -> str:
    return MONTHS[foreign_words().months[name] - 1] if name not in MONTHS else name


@cache
def _cues() -> frozenset[str]:
    """Every date in another language has one of these words."""
    known = foreign_words()
    phrases = [phrase for phrase in (*known.phrases, *_ENGLISH_LEAD_INS) if phrase.isascii()]
    longest_words = {max(phrase.replace("'", " ").replace("-", " ").split(), key=len) for phrase in phrases}
    return frozenset({*known.months, *longest_words} - {*MONTHS, *_AMBIGUOUS_LEAD_INS, "week", "weekend"})


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


@cache
def _phrases() -> re.Pattern[str]:
    phrases = foreign_words().phrases
    count = r"(\d{1,3}|[^\W\d]{2,8})"
    spaced = _any_of(phrase for phrase in phrases if not _CJK_LETTER.search(phrase)).replace(r"\#", count)
    unspaced_count = rf"(?<![\d{_CHINESE_NUMERALS}])(\d{{1,3}}|[{_CHINESE_NUMERALS}])"
    unspaced = _any_of(filter(_CJK_LETTER.search, phrases)).replace(r"\#", unspaced_count)
    return re.compile(rf"(?<![\w-])(?:{spaced})(?![\w-])|{unspaced}")


@cache
def _ranges() -> re.Pattern[str]:
    end = rf"({_any_of(foreign_words().months)})(?:(?: de)? (\d{{4}}))?"
    opener = f"{_RANGE_OPENERS}|{_LEAD_INS['between'].replace(', ', '|')}"
    return re.compile(rf"\b(?:{opener}) {end} (?:{_JOINERS}) {end}\b")


@cache
def _months() -> re.Pattern[str]:
    return re.compile(
        rf"(?<![\w/.-])(?:(?P<lead_in>{_any_of(_ENGLISH_LEAD_INS)}) (?:(?:dem|zum|le|el|il) )?)?"
        r"(?:(?P<day>\d\d?)(?:er|º|\.)? (?:de )?)?"
        rf"(?P<month>{_any_of(foreign_words().months)})(?![\w'])(?:\.?(?: del?)? (?P<year>[12]\d{{3}})\b)?"
    )


@cache
def _lead_ins() -> re.Pattern[str]:
    """Before a year, or a phrase that is in English by now."""
    english = r"(?:19|20)\d\d\b|(?:last|this|next) (?:week|month|year)|yesterday|today"
    return re.compile(rf"\b({_any_of(_ENGLISH_LEAD_INS)}) (?:(?:der|dem|la|le|el) )?(?={english})")
