"""What a store's imported counts lack, and whether a model may be estimated from them."""

from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import func, or_, select

from ..errors import InputError
from ..text.marks import END_ID, START_ID
from .schema import imported_orders, order_tables
from .session import Session, to_sql

# Backing off subtracts sums of probabilities from 1. Past this, one occurrence is lost in rounding.
_MOST_ESTIMATED = 2**48

_IMPORTED = to_sql(select(imported_orders).order_by(imported_orders.c.n))


class ImportedOrder(NamedTuple):
    """All imports together: their distinct n-grams of one order, and the sum of the counts.

    `implied` n-grams were not given, or only with less than longer ones need. Models wait until
    those are `accepted`.
    """

    n: int
    given: int
    implied: int
    total: int
    accepted: bool


def imported(session: Session) -> list[ImportedOrder]:
    """The orders that imports have a share in, from 1 up."""
    return list(map(ImportedOrder._make, session.rows(_IMPORTED)))


def may_be_pruned(session: Session, orders: list[ImportedOrder], total: int) -> bool:
    """False only if every context occurs as often as its followers do. `total` is the unigrams'.

    In whole counts, each sentence that is long enough has one n-gram fewer at the next order.
    """
    unigrams = order_tables(1, 1)
    marks = select(unigrams.counts.c["count"]).where(unigrams.key[0].in_([START_ID, END_ID]))
    starts, sentences, *_ = *session.execute(marks).scalars(), 0, 0
    # With text among the counts, these figures are not the imports' own.
    if total != orders[0].total or starts != sentences:
        return True
    for shorter, longer in pairwise(orders):
        if shorter.n > 2:
            sentences -= _whole_sentences(session, shorter.n - 1)
        if shorter.total - longer.total != sentences:
            return True
    return False


def _whole_sentences(session: Session, n: int) -> int:
    tables = order_tables(n, n + 1)
    is_whole = tables.key[0] == START_ID, tables.key[-1] == END_ID
    return (
        session.execute(select(func.sum(tables.counts.c["count"])).where(*is_whole)).scalar() or 0
    )


def require_estimable(session: Session, orders: list[ImportedOrder], order: int) -> None:
    name = session.name
    if gaps := [_described(gap) for gap in orders[:order] if not gap.accepted]:
        raise InputError(
            f"The counts imported into {name} are incomplete: {'; '.join(gaps)}. Import the files "
            f"that hold them, or derive them from the longer n-grams with `ngramstore import "
            f"{name} --derive-lower` (import_counts(derive_lower=True) in Python)."
        )
    if (highest := len(orders)) < order and _stops_short(session, highest):
        raise InputError(
            f"The counts imported into {name} stop at order {highest}, and order {order} cannot be "
            f"derived from them. Import the longer n-grams, or give the model --order {highest} "
            f"(order={highest} in Python)."
        )
    if orders[0].total >= _MOST_ESTIMATED:
        raise InputError(
            f"The counts imported into {name} add up to 2**48 or more, too much for probabilities "
            "to be worked out exactly. Scale them down, and import them again."
        )


def _described(gap: ImportedOrder) -> str:
    if not gap.given:
        return f"order {gap.n} is missing"
    return f"at order {gap.n}, longer n-grams need {gap.implied:,} that are missing or too rare"


def _stops_short(session: Session, n: int) -> bool:
    """Whether the store has nothing above order n, though its sentences are longer."""
    tables, above = order_tables(n, n + 1), order_tables(n + 1, n + 1)
    extends = or_(tables.key[0] != START_ID, tables.key[-1] != END_ID)
    return not session.execute(select(above.key[0]).limit(1)).first() and bool(
        session.execute(select(tables.key[0]).where(extends).limit(1)).first()
    )
