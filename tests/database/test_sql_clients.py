"""Scans of a published model, in `sql` and in Datasette."""

import asyncio

import pytest
from datasette.app import Datasette

from ngramstore import InputError, Store


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    path = tmp_path_factory.mktemp("clients") / "p.db"
    with Store.create(path, order=3, tokenizer="whitespace") as store:
        records = [{"text": f"w{n} w{n + 1} w0", "year": 1990 + n % 3} for n in range(4000)]
        store.ingest_documents(records, meta=["year"])
        store.publish("kneser-ney")
        store.index("year")
        yield store


@pytest.mark.slow
@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM kneser_ney",
        "SELECT * FROM KNESER_NEY ORDER BY probability DESC LIMIT 1",
        "SELECT max(probability) FROM kneser_ney WHERE w1 = 'w1'",
        "SELECT sum(probability) FROM kneser_ney WHERE w1 > 'a' AND w2 > 'a' AND w3 > 'a'",
    ],
)
def test_an_endless_scan_is_refused(published, query):
    with pytest.raises(InputError, match=r"every sequence of known words.*kneser_ney_seen"):
        published.sql(query)
    assert published.sql("SELECT count(*) FROM unigrams") == [(4003,)]


def test_queries_that_end_are_answered(published):
    assert len(published.sql("SELECT * FROM kneser_ney LIMIT 5")) == 5
    followers = "SELECT sum(probability) FROM kneser_ney WHERE w1 = 'w1' AND w2 = 'w2'"
    assert published.sql(followers)[0][0] == pytest.approx(1)
    counted = "SELECT count(*) FROM {}"
    assert published.sql(counted.format("kneser_ney_seen")) == published.sql(
        counted.format("trigrams")
    )


@pytest.mark.slow
def test_every_view_opens_in_datasette(published):
    (path,) = (row[2] for row in published.sql("PRAGMA database_list") if row[1] == "main")
    views = [
        name for (name,) in published.sql("SELECT name FROM sqlite_master WHERE type = 'view'")
    ]

    async def statuses():
        site = Datasette([path], settings={"suggest_facets": False})
        return {view: (await site.client.get(f"/p/{view}")).status_code for view in views}

    assert {"kneser_ney", "documents", "bigrams_by_year"} < set(views)
    assert asyncio.run(statuses()) == dict.fromkeys(views, 200)
