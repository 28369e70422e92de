"""Rebuilding all that a damaged store can derive, or nothing."""

from contextlib import ExitStack

from sqlalchemy import delete, func, or_, select, update

from ..counting.budget import Budget
from ..counting.totals import exact_sum
from ..errors import DamagedStoreError
from ..text.marks import END_ID, START_ID, UNKNOWN_ID
from .aggregates import is_predicted
from .audit import damaged_pages, problems
from .gaps import imported
from .handle import Database
from .journal import flushing
from .kept_counts import KeptCounts
from .revision import Progress, Revision
from .schema import OrderTables, metadata, source_records, store_info, words
from .session import Session
from .sources import Sources
from .stored_windows import text_windows
from .survey import MalformedError, Survey


def repair(database: Database, budget: Budget, progress: Progress) -> list[str]:
    """Return what was wrong. The result is committed only if it passes the check."""
    with database.reading() as session:
        found = problems(database, session, progress)
    if not found:
        return []
    with database.writing() as session, ExitStack() as cleanup, flushing(database.pool):
        if damaged_pages(session):
            for table in (*metadata.tables, *(tables.counts.name for tables in _orders(database))):
                session.rows(f"REINDEX {table}")
        _rebuild(Revision(database, session, budget, cleanup), progress)
        if left := problems(database, session, progress):
            raise _beyond_repair(session, "; ".join(left))
    return found


def _orders(database: Database) -> list[OrderTables]:
    return [database.tables(n) for n in range(1, database.settings.order + 1)]


def _beyond_repair(session: Session, reason: str) -> DamagedStoreError:
    return DamagedStoreError(
        f"Cannot repair {session.name}, since what was lost cannot be derived from the rest: "
        f"{reason}. Nothing was changed. Restore a copy, or ingest the text into a new store."
    )


def _rebuild(revision: Revision, progress: Progress) -> None:
    database, session = revision.database, revision.session
    progress("Reading", None)
    is_all_kept = _keeps_all_text(revision)
    (_count_kept_text if is_all_kept else _count_longest_ngrams)(revision)
    for block in KeptCounts(database, session).completed(revision.budget):
        revision.count_windows(block.windows(database.settings.order), 1)
    # Imported counts need not add up, so the check could not tell which order was the wrong one.
    raw = _raw_counts(revision) if imported(session) and not is_all_kept else None
    total = _total(revision)
    revision.empty_tables()
    revision.write(progress)
    # Nor could it see a whole sentence go. So one of the old totals must vouch for the new.
    is_vouched_for = is_all_kept or bool(total & _total(revision))
    if not is_vouched_for or (raw and raw != _raw_counts(revision)):
        raise _beyond_repair(session, "the counts of different orders disagree")
    if not database.settings.fixed_vocabulary:
        counted = select(database.tables(1).key[0])
        session.execute(delete(words).where(words.c.id > UNKNOWN_ID, words.c.id.not_in(counted)))
    size = select(func.count()).where(words.c.id != START_ID).scalar_subquery()
    following = store_info.c.revision + 1
    session.execute(update(store_info).values(vocabulary_size=size, revision=following))


def _keeps_all_text(revision: Revision) -> bool:
    """Whether the store counts just as many sentences as it keeps.

    Unigrams and bigrams each count starts and ends. Of those four, one may be the damage.
    """
    database, session = revision.database, revision.session
    in_sources = select(func.total(source_records.c.sentences)).where(source_records.c.has_text)
    kept = session.execute(in_sources).scalar_one()
    witnesses = [
        (tables, place, mark)
        for tables in _orders(database)[:2]
        for place, mark in ((0, START_ID), (-1, END_ID))
    ]
    expected = dict.fromkeys(witnesses, kept)
    for ngrams, counts, *_ in KeptCounts(database, session).completed(revision.budget):
        for tables, place, mark in witnesses:
            if len(ngrams) == tables.n:
                expected[tables, place, mark] += float(counts[ngrams[place] == mark].sum())
    agreeing = 0
    for (tables, place, mark), sentences in expected.items():
        total = select(func.total(tables.counts.c["count"])).where(tables.key[place] == mark)
        agreeing += session.execute(total).scalar_one() == sentences
    # With no text kept, counts that were emptied would pass for a store that is rightly empty.
    return bool(kept or imported(session)) and agreeing >= max(len(witnesses) - 1, 2)


def _count_kept_text(revision: Revision) -> None:
    sources = Sources(revision.session)
    for record in sources.where(has_text=True):
        for stream in sources.text(record.id):
            revision.count(stream, 1)


def _count_longest_ngrams(revision: Revision) -> None:
    database, session = revision.database, revision.session
    orders = _orders(database)
    for tables in orders:
        columns = (*tables.key, tables.counts.c["count"])
        is_bad = or_(*(or_(func.typeof(column) != "integer", column < 1) for column in columns))
        if session.execute(select(tables.counts).where(is_bad).limit(1)).first():
            raise _beyond_repair(
                session, f"a {tables.n}-gram's count is not a whole number above 0"
            )
    unended = 0
    for tally, weight in text_windows(database, session, len(orders), revision.budget):
        revision.count_windows(tally, weight)
        starts, ends = (exact_sum(tally[-1, tally[-2] == mark]) for mark in (START_ID, END_ID))
        unended += weight * (starts - ends)
    if unended:
        raise _beyond_repair(session, "more sentences start than end, or fewer")


def _total(revision: Revision) -> set[float]:
    """The number of tokens, as the unigrams give it and as their aggregate does."""
    unigrams = revision.database.tables(1)
    summed = select(func.total(unigrams.counts.c["count"])).where(is_predicted(unigrams))
    stored = select(func.total(unigrams.contexts.c.total))
    return {revision.session.execute(query).scalar_one() for query in (summed, stored)}


def _raw_counts(revision: Revision) -> list[int]:
    session = revision.session
    try:
        return [Survey(session, tables).prints["counts"] for tables in _orders(revision.database)]
    except MalformedError:
        raise _beyond_repair(session, "a count is not a whole number") from None
