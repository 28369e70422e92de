"""The counts of imported files, and a summary of each of their orders."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _integers(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.Integer, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "source_counts",
        *_integers("source_id", "n", "position"),
        sa.Column("ngrams", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("source_id", "n", "position"),
    )
    op.create_table(
        "imported_orders",
        sa.Column("n", sa.Integer, primary_key=True),
        *_integers("given", "implied", "total"),
        sa.Column("accepted", sa.Boolean, nullable=False),
    )
