"""A property's text goes in; typed values come out. What could be read in two ways stays text."""

import re
from datetime import date

from enzyme.vault import syntax
from enzyme.vault.dates import AmbiguousDate, find_date
from enzyme.vault.note import Value

MAX_VALUE_CHARACTERS = 2000
_MAX_TYPED_CHARACTERS = 60  # no number or date is longer
_MAX_EXACT_DIGITS = 15  # a float holds no more; anything longer is an identifier

_CURRENCY = r"[A-Z]{0,2}\$|[£€¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|BRL"
_UNIT = (
    r"%|°[CF]?|[kcm]?m|mi|ft|in|yd|[km]?g|lb|oz|[mcd]?[lL]|m?s|sec|min|h|hr|d|wk|yr|k?cal|kJ|k?Wh?|[KMGT]B|bpm|mph"
    r"|km/h|kph|m2|m²|pp?|kr|zł|円|元|(?<= )(?:[a-z]{2,12}s|minute|hour|day|week|month|year|mile|page|star|people|euro)"
)
_QUANTITY = re.compile(
    rf"(?P<sign>[-+−])?(?:(?P<currency>{_CURRENCY}) ?(?P<inner_sign>[-−])?)?"
    r"(?P<digits>\d[\d,.' ]*(?<=\d)|\.\d+)"
    rf"(?(currency)(?P<thousands>[kK])?)(?: ?(?P<unit>{_CURRENCY}|{_UNIT}))?"
)
_SCORE = re.compile(r"((?:0|[1-9]\d*)(?:\.\d+)?) ?(?:/|out of) ?(5|10|20|100)(?: stars)?")
_HOURS_AND_MINUTES = re.compile(r"(\d{1,4}) ?(?:h|hrs?|hours?),? ?([0-5]?\d) ?(?:m|mins?|minutes?)")
_STARS = re.compile(r"(?:[⭐★]\ufe0f?)+☆*")
_DECIMAL_POINT = re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,\d{1,2})?")
_POINT_OR_GROUP = re.compile(r"[1-9]\d{0,2}\.\d{3}")

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WEEKDAY = re.compile(r"(?:[^\W\d]+\.?,? )?")
_TIME_OF_DAY = re.compile(
    r"(?:(?:T|,? (?:at |- )?)\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?(?: ?\(?(?:[A-Z]{1,4})?[-+\d:]*\)?)?)?"
)
_FIELD_ITEM = re.compile(r'"[^"]*"|-?\d+(?:\.\d+)?')
_FIELD_LIST = re.compile(rf'"[^"]*"|(?:(?:{_FIELD_ITEM.pattern}), +)+(?:{_FIELD_ITEM.pattern})')
_BETWEEN_LINKS = re.compile(r"[\s,;&]*(?:and\s+)?")


def typed_values(written: str) -> list[Value]:
    """One value, or several if the text is nothing but links, or none if it is blank."""
    text = " ".join(syntax.without_payloads(written).split())[:MAX_VALUE_CHARACTERS]
    if not text:
        return []
    if text[0] in "[!" and (targets := _only_links(text)):
        return [_date(target.rpartition("/")[2]) or Value("link", target) for target in targets]
    if len(text) <= _MAX_TYPED_CHARACTERS and (value := _checkbox(text) or _number(text) or _date(text)):
        return [value]
    return [Value("text", text)]


def field_values(written: str) -> list[Value]:
    """In a Dataview field, quoted texts or numbers with commas between them are a list."""
    if _FIELD_LIST.fullmatch(written):
        return [value for item in _FIELD_ITEM.findall(written) for value in typed_values(item.strip('"'))]
    return typed_values(written)


def whole_date(text: str) -> date | None:
    """The day, if `text` is a date and no more than its weekday and a time."""
    try:
        if _ISO_DATE.fullmatch(text):
            return date.fromisoformat(text)
        found = find_date(text)
    except (AmbiguousDate, ValueError):
        return None
    if not found:
        return None
    day, (start, end) = found
    is_alone = text[:start][:3].lower() in ("", "mon", "tue", "wed", "thu", "fri", "sat", "sun")
    return day if is_alone and _WEEKDAY.fullmatch(text, 0, start) and _TIME_OF_DAY.fullmatch(text, end) else None


def unit_of(text: str) -> str:
    """The currency or unit of a number's text, or nothing. Numbers in different units must not be added up."""
    if score := _SCORE.fullmatch(text):
        return f"/{score[2]}"
    if _HOURS_AND_MINUTES.fullmatch(text):
        return "min"
    quantity = _QUANTITY.fullmatch(text)
    return (quantity["currency"] or quantity["unit"] or "") if quantity else ""


def _only_links(text: str) -> list[str]:
    targets = []
    position = 0
    while position < len(text):
        link = syntax.PROPERTY_LINK.match(text, position)
        if not link:
            return []
        target = syntax.wikilink_target(link[1]) if link[1] else syntax.markdown_link_target(link[4])
        if not target:
            return []
        targets.append(target)
        gap = _BETWEEN_LINKS.match(text, link.end())
        position = gap.end() if gap else link.end()
    return targets


def _checkbox(text: str) -> Value | None:
    state = {"true": 1.0, "false": 0.0}.get(text.lower())
    return None if state is None else Value("checkbox", text, state)


def _date(text: str) -> Value | None:
    day = whole_date(text)
    return Value("date", text, day.toordinal()) if day else None


def _number(text: str) -> Value | None:
    if score := _SCORE.fullmatch(text):
        return Value("number", text, float(score[1])) if float(score[1]) <= int(score[2]) else None
    if duration := _HOURS_AND_MINUTES.fullmatch(text):
        return Value("number", text, 60 * int(duration[1]) + int(duration[2]))
    if _STARS.fullmatch(text):
        return Value("number", text, text.count("⭐") + text.count("★"))
    quantity = _QUANTITY.fullmatch(text)
    if not quantity:
        return None
    number = _magnitude(quantity["digits"], quantity["currency"] or quantity["unit"] or "")
    if number is None:
        return None
    if quantity["thousands"]:
        number *= 1000
    is_negative = quantity["inner_sign"] or quantity["sign"] in ("-", "−")
    return Value("number", text, -number if is_negative else number)


def _magnitude(digits: str, unit: str) -> float | None:
    if sum(map(str.isdigit, digits)) > _MAX_EXACT_DIGITS and "." not in digits:
        return None
    if unit in ("€", "EUR") and _POINT_OR_GROUP.fullmatch(digits):  # 1.200 € is one euro or twelve hundred
        return None
    if " " in digits and not unit:  # a phone number
        return None
    if _DECIMAL_POINT.fullmatch(digits):
        return float(re.sub("[,' ]", "", digits))
    if unit and _DECIMAL_COMMA.fullmatch(digits):  # with no unit, 1,2 may be a list and 1.200.000 a version
        return float(re.sub("[. ]", "", digits).replace(",", "."))
    return None
