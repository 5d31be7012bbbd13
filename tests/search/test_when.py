from datetime import date

import pytest

from enzyme.search.when import days_of, find_period, may_name_period
from enzyme.vault.dates import foreign_words

TODAY = date(2025, 1, 8)  # a Wednesday


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("the day before yesterday", "2025-01-06", "2025-01-06"),
        ("Last Wednesday", "2025-01-01", "2025-01-01"),
        ("last weekend", "2025-01-04", "2025-01-05"),
        ("last year", "2024-01-01", "2024-12-31"),
        ("two months ago", "2024-11-01", "2024-11-30"),
        ("in the last 10 days", "2024-12-29", "2025-01-08"),
        ("the past week", "2025-01-01", "2025-01-08"),
        ("in Feb 2024", "2024-02-01", "2024-02-29"),
        ("in May", "2024-05-01", "2024-05-31"),
        ("in January", "2025-01-01", "2025-01-31"),
        ("last January", "2024-01-01", "2024-01-31"),
        ("on 23 December", "2024-12-23", "2024-12-23"),
        ("on March 9, 2023", "2023-03-09", "2023-03-09"),
        ("during 2021", "2021-01-01", "2021-12-31"),
        ("between March 2023 and June 2023", "2023-03-01", "2023-06-30"),
        ("from March to May 2023", "2023-03-01", "2023-05-31"),
        ("between November and February 2024", "2023-11-01", "2024-02-29"),
        ("between 2020 and 2022", "2020-01-01", "2022-12-31"),
        ("3 to 5 March 2024", "2024-03-03", "2024-03-05"),
        ("March 3-5, 2023", "2023-03-03", "2023-03-05"),
        ("on Tuesday 5 March 2024", "2024-03-05", "2024-03-05"),
        ("in January of last year", "2024-01-01", "2024-01-31"),
        ("the last week of March", "2024-03-01", "2024-03-31"),
        ("the day after tomorrow", "2025-01-10", "2025-01-10"),
        ("due tomorrow", "2025-01-09", "2025-01-09"),
        ("tonight", "2025-01-08", "2025-01-08"),
        ("this morning", "2025-01-08", "2025-01-08"),
        ("lately", "2024-12-09", "2025-01-08"),
        ("Feb 29", "2024-02-29", "2024-02-29"),
        ("from May 1 to May 10, 2023", "2023-05-01", "2023-05-10"),
        ("in April or May 2023", "2023-04-01", "2023-05-31"),
        ("Q2 2023", "2023-04-01", "2023-06-30"),
        ("before 2020", "0001-01-01", "2019-12-31"),
        ("after 2024-06", "2024-07-01", "9999-12-31"),
    ],
)
def test_periods(query, first, last):
    period = find_period(query, TODAY)
    assert (str(period.first), str(period.last)) == (first, last)


@pytest.mark.parametrize(
    "query",
    [
        "May I borrow it",
        "the long march",
        "ask April",
        "port 2020",
        "1.5 years ago",
        "this may help",
        "INV-2024-03",
        "01/02/2024",
    ],
)
def test_what_is_not_a_period(query):
    assert find_period(query, TODAY) is None


def test_an_option_must_be_a_date_and_nothing_else():
    assert days_of("2024", TODAY) == (date(2024, 1, 1), date(2024, 12, 31))
    for text, cause in (("01/02/2024", "day first"), ("2024-02-30", "not a date"), ("yesterday noon", "not a date")):
        with pytest.raises(ValueError, match=cause):
            days_of(text, TODAY)
    assert days_of("2 weeks ago", TODAY)[0] == date(2024, 12, 25)


def test_a_date_with_no_year_falls_within_an_old_vault():
    assert find_period("on April 10", TODAY, newest=date(2021, 8, 1)).first == date(2021, 4, 10)


def test_weeks_and_quarters_as_periodic_notes_name_them():
    assert days_of("2024-W12", TODAY) == days_of("week 12 of 2024", TODAY) == (date(2024, 3, 18), date(2024, 3, 24))
    assert days_of("2024-Q2", TODAY) == (date(2024, 4, 1), date(2024, 6, 30))


SAME_DAYS = {
    "last week": "Was habe ich letzte Woche gemacht?|in der letzten Woche|la semaine dernière|qué hice la semana pasada"
    "|vorige week|на прошлой неделе|förra veckan|我上周做了什么|先週のメモ|지난주에 뭐 했지|geçen hafta",
    "last month": "上个月|le mois dernier|im letzten Monat|il mese scorso|no mês passado",
    "last year": "l’année dernière|去年的旅行",
    "yesterday": "gestern|hier|qu'ai-je fait hier ?|notes d'hier|qué hice ayer|gestern Morgen|昨天",
    "tomorrow": "was steht morgen an|tareas para mañana",
    "two weeks ago": "vor zwei Wochen|il y a 2 semaines|hace dos semanas|两周前|2 недели назад",
    "the past 10 days": "in den letzten 10 Tagen|les 10 derniers jours|最近10天",
    "last Monday": "letzten Montag|lundi dernier",
    "in March 2024": "en mars 2024|März 2024|marzo de 2024|em março de 2024|в марте 2024|2024年3月|去年3月|2024년 3월",
    "in March": "im März|en mars|a marzo|in maart|w marcu|i mars|三月的会议",
    "in November": "im November|en novembre|十一月",
    "on 3 March 2023": "am 3. März 2023|le 3 mars 2023|el 3 de marzo de 2023|2023年3月3日",
    "on 1 May": "le 1er mai|am 1. Mai|5月1日",
    "in 2023": "voyages en 2023|im Jahr 2023|в 2023 году|2023年的旅行",
    "since March": "seit März|depuis mars|3月以来",
    "since last week": "depuis la semaine dernière|seit der letzten Woche",
    "before 2020": "avant 2020|antes de 2020|2020年之前",
    "from March to May 2023": "von März bis Mai 2023|entre mars et mai 2023|de marzo a mayo de 2023",
}


@pytest.mark.parametrize("english", SAME_DAYS)
def test_other_languages_name_the_same_days(english):
    queries = SAME_DAYS[english].split("|")
    found = {query: may_name_period(query) and find_period(query, TODAY) for query in queries}
    assert {query: period and period[:2] for query, period in found.items()} == dict.fromkeys(
        queries, find_period(english, TODAY)[:2]
    )


def test_the_rest_of_a_foreign_query_is_kept():
    assert find_period("Rechnungen letzte Woche", TODAY).rest == "rechnungen  "
    assert find_period("L’achat en mars 2024 à Lyon", TODAY).rest == "l’achat   à lyon"
    assert find_period("我上个月做了什么", TODAY).rest == "我 做了什么"
    assert days_of("en mars 2024", TODAY) == days_of("2024年3月", TODAY) == days_of("2024-03", TODAY)


@pytest.mark.parametrize(
    "query",
    [
        *("the Mars 2020 rover", "a Mars bar", "eggs in mayo", "a mai tai", "a Julio Iglesias song", "Ayer on ethics"),
        *("the Old Man of Hoy", "EN 1993 steel", "a 2019 sedan", "I may go to the café", "a café I march to"),
        *("Was steht hier?", "wat zie je hier", "Routine am Morgen", "por la mañana", "¿Qué dijo Julio?", "ask Mei"),
        *("目前天气怎么样", "日本周边", "基本月薪", "五月天的歌", "1990年代", "시작일", "vor dem Tag", "a 2020 résumé"),
    ],
)
def test_words_of_other_languages_that_are_no_dates(query):
    assert find_period(query, TODAY) is None


def test_every_known_phrase_names_a_period():
    for phrase, english in foreign_words().phrases.items():
        query, expected = phrase.replace("#", "3"), find_period(english.replace("#", "3"), TODAY)
        assert may_name_period(query), query
        assert find_period(query, TODAY)[:2] == expected[:2], query
