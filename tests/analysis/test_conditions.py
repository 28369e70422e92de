"""Conditions that SQLite would run, though they do not choose what their writer means."""

import pytest

from ngramstore import InputError, Store

ROWS = [
    ("a", "2024-01-05", "1990", "5 mars 2020", 2014),
    ("b", "2024-02-05", "c. 1850", "6 mai 2024", 2024),
    ("c", "2023-12-31", "1990s", "2024-01-10", 3),
]
FIELDS = ["day", "era", "sent on", "size"]


@pytest.fixture
def dated():
    with Store.create(":memory:") as store:
        records = [dict(zip(["text", *FIELDS], row, strict=True)) for row in ROWS]
        store.ingest_documents(records, meta=FIELDS)
        yield store


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("day > 2024-01-10", "arithmetic"),
        ("date(day) = 2024-01-05", "arithmetic"),
        ("day < 10/01/2024", "arithmetic"),
        ("DAY >= 2024-02", "arithmetic"),
        ("day > '10/01/2024'", "from its year down"),
        ("'2024-1-10' < day", "from its year down"),
        ("day IN ('2024-01-05', '5 Feb 2024')", "from its year down"),
        ("day BETWEEN 2023 AND 2024", "day < '2025'"),
        ("2023 < day", "day < '2024'"),
        ("era > 1900", "letter by letter"),
        ("\"sent on\" >= '2024-01'", "--date-format"),
    ],
)
def test_a_slip_is_refused_and_removes_nothing(dated, where, cause):
    with pytest.raises(InputError, match=cause):
        dated.remove(where=where)
    assert dated.info().tokens == 3


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("day > '2024-01-10'", "b"),
        ("day >= 2024 AND 2025 > day", "ab"),
        ("day BETWEEN '2023' AND '2024-01-31 23:59'", "ac"),
        ("day >= '2024' AND 2014 = size", "a"),
        ("day > date('2024-02-01', '-1 day')", "b"),
        ("day LIKE '2023%'", "c"),
        ("day = '2024-0' || '2-05'", "b"),
        ("size = 2024-10", "a"),
        ("era > '1990' OR era = 1990", "abc"),
        ("\"sent on\" = '2024-01-10' OR era = 'day > 2024-01-10'", "c"),
    ],
)
def test_what_is_meant_is_let_through(dated, where, words):
    assert "".join(word for word in "abc" if dated.count(word, where=where)) == words
