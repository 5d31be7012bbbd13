from datetime import date

import pytest

from enzyme.search.when import days_of, find_period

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
