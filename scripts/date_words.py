"""Writes enzyme/vault/date_words.json: the names of months, and phrases such as "last week", in other languages.

They come from dateparser's copy of the Unicode CLDR, with the inflections below that it lacks. The result is kept
in the package, because importing dateparser takes longer than a search, and an index must not vary with its version.

    uv run --no-project --with dateparser scripts/date_words.py
"""

import json
import re
import unicodedata
from importlib import import_module
from pathlib import Path

LANGUAGES = "de fr es pt it nl sv da nb pl cs ru uk tr zh zh-Hant ja ko"
MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"

# Other short forms are also words or brands: "13 Pro 2020" is a laptop, and no day of a Czech December.
SHORT_MONTHS = "mai mei maj okt dez mrt mrz ene abr dic fev avr"
LEFT_OUT = (
    "sem ant",
    "próx sem",
    "wcz",
    "翌年",
    "翌月",
    "翌週",
    "금일",
    "명일",
    "작일",
)  # short forms, or parts of words
MONTHS_AFTER_IN = (
    "январе феврале марте апреле мае июне июле августе сентябре октябре ноябре декабре",
    "січні лютому березні квітні травні червні липні серпні вересні жовтні листопаді грудні",
    "styczniu lutym marcu kwietniu maju czerwcu lipcu sierpniu wrześniu październiku listopadzie grudniu",
    "lednu únoru březnu dubnu květnu červnu červenci srpnu září říjnu listopadu prosinci",
)
NUMBERS = (
    "einem,einer zwei drei vier fünf sechs sieben acht neun zehn",
    "un,une deux trois quatre cinq six sept huit neuf dix",
    "una dos tres cuatro cinco seis siete ocho nueve diez",
    "um,uma dois,duas três quatro cinco seis sete oito nove dez",
    "uno due tre quattro cinque sei sette otto nove dieci",
    "een twee drie vier vijf zes zeven acht negen tien",
    "один,одну два,две три четыре пять шесть семь восемь девять десять",
    "一 两,兩,二 三 四 五 六 七 八 九 十",
)
LAST_WEEKDAY = {
    "de": "letzten {}, am {}",
    "fr": "{} dernier",
    "es": "el {} pasado, el pasado {}",
    "it": "{} scorso, {} scorsa",
    "nl": "afgelopen {}, vorige {}",
}
# `#` stands for a count.
MORE_PHRASES = {
    "this week": "dieser woche, nesta semana, denna vecka, den här veckan, 这周, 这个星期, 這週, 이번주",
    "this month": "diesem monat, ce mois, neste mês, 这个月, 這個月, 이번달",
    "this year": "diesem jahr, neste ano",
    "last week": "letzten woche, vergangene woche, vergangenen woche, vorige woche, semaine dernière, semaine passée, "
    "semana pasada, semana passada, settimana scorsa, scorsa settimana, afgelopen week, прошлую неделю, "
    "w zeszłym tygodniu, w ubiegłym tygodniu, 上星期, 上个星期, 上個星期, 지난 주",
    "last month": "letzter monat, vergangenen monat, vorigen monat, mois dernier, mes pasado, mês passado, "
    "mese scorso, scorso mese, afgelopen maand, прошлый месяц, w ubiegłym miesiącu, 지난 달",
    "last year": "letzten jahr, vergangenes jahr, vergangenen jahr, voriges jahr, l'an dernier, año pasado, "
    "anno scorso, scorso anno, afgelopen jaar, прошлый год, w ubiegłym roku, 去年",
    "next week": "nächsten woche, kommende woche, semaine prochaine, próxima semana, semana que viene, "
    "prossima settimana",
    "last weekend": "letztes wochenende, letzten wochenende, week-end dernier, fin de semana pasado, 上周末, 先週末",
    "recently": "kürzlich, in letzter zeit, récemment, dernièrement, recientemente, últimamente, recentemente, "
    "ultimamente, onlangs, недавно",
    "past # days": "letzten # tagen, letzten # tage, # derniers jours, últimos # días, últimos # dias, "
    "ultimi # giorni, afgelopen # dagen, последние # дней, последние # дня, 最近#天, 过去#天, 過去#日間",
    "past # weeks": "letzten # wochen, # dernières semaines, últimas # semanas, ultime # settimane, afgelopen # weken, "
    "последние # недели, 最近#周, 过去#周, 過去#週間",
    "past # months": "letzten # monaten, letzten # monate, # derniers mois, últimos # meses, ultimi # mesi, "
    "afgelopen # maanden, последние # месяца, последние # месяцев, 最近#个月, 过去#个月",
    "# days ago": "# дней назад, # dni temu",
    "# weeks ago": "# недель назад",
    "# months ago": "# месяцев назад",
    "# years ago": "# лет назад",
}


def english_phrases() -> dict[str, str]:
    """What when.py calls each of dateparser's relative dates."""
    names = {"0 day ago": "today", "1 day ago": "yesterday", "in 1 day": "tomorrow"}
    names |= {"2 day ago": "day before yesterday", "in 2 day": "day after tomorrow", "3 day ago": "3 days ago"}
    for unit in ("week", "month", "year"):
        names |= {f"0 {unit} ago": f"this {unit}", f"1 {unit} ago": f"last {unit}", f"in 1 {unit}": f"next {unit}"}
    return names | {rf"\1 {unit} ago": f"# {unit}s ago" for unit in ("day", "week", "month", "year")}


def month_names(locale: dict) -> dict[str, int]:
    return {
        name: number
        for number, month in enumerate(MONTHS.split(), 1)
        for name in map(str.lower, locale[month])
        if re.fullmatch("[a-zà-ӿ]{3,}", name) and (len(name) > 3 or not name.isascii() or name in SHORT_MONTHS.split())
    }


def relative_phrases(language: str, locale: dict) -> dict[str, str]:
    english = english_phrases()
    phrases = {}
    for meaning, spellings in (locale["relative-type"] | locale["relative-type-regex"]).items():
        for spelling in spellings:
            phrase = re.sub(r"\(\\d[^()]*\)", "#", spelling).lower()
            is_abbreviated = re.search(r"# [a-z]$|# [a-z] ", phrase) or phrase in LEFT_OUT
            if meaning in english and not is_abbreviated and not re.search(r"[\\(\[/]", phrase):
                phrases[phrase] = english[meaning]
    for form in filter(None, LAST_WEEKDAY.get(language, "").split(", ")):
        phrases |= {form.format(max(locale[day], key=len)): f"last {day}" for day in WEEKDAYS.split()}
    return phrases


def main() -> None:
    months = {name: number for names in MONTHS_AFTER_IN for number, name in enumerate(names.split(), 1)}
    numbers = {
        word: count for row in NUMBERS for count, words in enumerate(row.split(), 1) for word in words.split(",")
    }
    phrases = {phrase: meaning for meaning, spellings in MORE_PHRASES.items() for phrase in spellings.split(", ")}
    for language in LANGUAGES.split():
        locale = import_module(f"dateparser.data.date_translation_data.{language}").info
        for name, number in month_names(locale).items():
            if months.setdefault(name, number) != number:
                raise SystemExit(f"{name} is another month in {language}")
        phrases = relative_phrases(language, locale) | phrases
    tables = {"months": months, "numbers": numbers, "phrases": phrases}
    text = json.dumps(tables, ensure_ascii=False, sort_keys=True).replace("}, ", "},\n") + "\n"
    target = Path(__file__).parent.parent / "enzyme/vault/date_words.json"
    target.write_text(unicodedata.normalize("NFC", text), encoding="utf-8")


if __name__ == "__main__":
    main()
