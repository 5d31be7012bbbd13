from datetime import date
from itertools import combinations

import numpy as np
import pytest

from enzyme.map.content import is_bare_date
from enzyme.map.labels import LINE_HEIGHT, WIDEST_LINE, label_for
from enzyme.map.layout import lay_out
from enzyme.map.periods import MOST_MONTHS, Periods


def likeness_of(groups, noise):
    random = np.random.default_rng(0)
    meanings = random.normal(size=(8, 64))[groups] + noise * random.normal(size=(len(groups), 64))
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True)
    return meanings @ meanings.T


def labels(count):
    return [label_for("word " * (1 + at % 9), "link") for at in range(count)]


@pytest.mark.parametrize(("count", "groups", "noise"), [(2, 1, 0), (3, 3, 1), (40, 1, 0), (80, 6, 1), (200, 8, 0.2)])
def test_nothing_overlaps_or_leaves_the_dish(count, groups, noise):
    dish, spots = lay_out(likeness_of(np.arange(count) % groups, noise), labels(count))
    boxes = []
    for spot, label in zip(spots, labels(count), strict=True):
        half, bottom = max(spot.radius, label.width / 2), spot.y + spot.radius + LINE_HEIGHT * len(label.lines)
        boxes.append((spot.x - half, spot.y - spot.radius, spot.x + half, bottom))
    for one, other in combinations(boxes, 2):
        assert one[2] < other[0] or other[2] < one[0] or one[3] < other[1] or other[3] < one[1]
    corners = np.abs(boxes).reshape(-1, 2, 2).max(axis=1) / [dish.half_width, dish.half_height]
    assert np.linalg.norm(corners, axis=1).max() <= 1


def test_near_means_alike_and_heavier_is_larger():
    groups = np.arange(60) % 5
    _, spots = lay_out(likeness_of(groups, 1), labels(60))
    points = np.array([(spot.x, spot.y) for spot in spots])
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1]
    assert (groups[nearest] == groups).mean() > 0.8  # by chance, 0.2
    radii = [spot.radius for spot in spots]
    assert radii == sorted(radii, reverse=True)
    assert radii[0] > 3 * radii[-1]


@pytest.mark.parametrize(
    ("name", "kind", "lines"),
    [
        ("boat", "tag", ["#boat"]),
        ("Areas/02 - Health", "folder", ["Health/"]),
        ("2024 Goals", "folder", ["2024 Goals/"]),
        ("Seed library at the waterworks", "link", ["Seed library at", "the waterworks"]),
        ("Bluemoondragon07", "link", ["Bluemoondragon07"]),
    ],
)
def test_labels(name, kind, lines):
    assert label_for(name, kind).lines == lines


@pytest.mark.parametrize("name", ["x" * 300, "many words " * 30, "知识管理" * 20])
def test_a_long_name_is_cut_to_two_lines(name):
    label = label_for(name, "link")
    assert len(label.lines) == 2
    assert label.lines[1].endswith("…")
    assert label.width <= WIDEST_LINE


@pytest.mark.parametrize(
    ("days", "unit", "first", "counts"),
    [
        (["2026-03-01", "2026-03-03"], "day", "1 Mar 2026", [1, 0, 1]),
        (["2026-03-01", "2026-03-02", "2026-04-06"], "week", "23 Feb 2026", [1, 1, 0, 0, 0, 0, 1]),
        (["2025-12-31", "2026-01-01", "2026-10-31"], "month", "Dec 2025", [1, 1, *[0] * 8, 1]),
        (["2019-06-01", "2026-01-01"], "month", "Jun 2019", [1, *[0] * 78, 1]),
        (["1850-01-01", *["2026-03-01"] * 100, "2026-03-02"], "day", "1 Mar 2026 and earlier", [101, 1]),
    ],
)
def test_periods(days, unit, first, counts):
    ordinals = np.array([date.fromisoformat(day).toordinal() for day in days])
    periods = Periods.covering(ordinals)
    assert (periods.unit, periods.names[0], periods.count(ordinals)) == (unit, first, counts)


def test_the_whole_calendar_fits_the_strip():
    assert len(Periods.covering(np.array([1, date.max.toordinal()])).starts) <= MOST_MONTHS


def test_bare_dates_are_told_from_names():
    dates = [
        "2026-03-01",
        "2026-W12",
        "2026-Q1",
        "Daily/2026-03",
        "March 3rd, 2026",
        "2026年3月1日",
        "2026-03-01 Sunday",
    ]
    names = ["1984", "2026 Goals", "2026-03-01 Roof survey", "Plot 23", "May", "2026/Roof"]
    assert [name for name in dates + names if is_bare_date(name, "link")] == dates
    assert is_bare_date("Journal/2026", "folder")
    assert is_bare_date("Journal/2026/03", "folder")
