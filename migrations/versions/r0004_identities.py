"""Identities, what tells a source by its content, rules for reading text, and word classes."""

import sqlalchemy as sa
from alembic import context, op

revision = "0004"
down_revision = "0003"

_COLUMNS = {
    "store_info": {
        "identity": sa.Text,
        "stamp": sa.Integer,
        "unnamed_lineage": sa.Text,
        "unnamed_stamp": sa.Integer,
        "erasure": sa.Integer,
        "rules": sa.Text,
        "sentence_rule": sa.Text,
    },
    "source_records": {
        "text_bytes": sa.Integer,
        "modified": sa.Integer,
        "mount": sa.Text,
        "reused": sa.Text,
        "earlier_name": sa.Text,
        "lineage": sa.Integer,
        "origin": sa.Text,
        "sentence_rule": sa.Text,
        "read_options": sa.Text,
    },
}


def upgrade() -> None:
    # Adding columns rebuilds no table, so users' own views and triggers are left alone.
    for table, columns in _COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.create_table(
        "ngramstore_merged",
        sa.Column("lineage", sa.Text, primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table("ngramstore_subwords", sa.Column("model", sa.Text, nullable=False))
    op.create_table(
        "ngramstore_classes",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("word", sa.Text, primary_key=True),
        sa.Column("class", sa.Integer, nullable=False),
        sa.Column("label", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ngramstore_class_tables",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("crc32", sa.Integer, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    identify = "UPDATE store_info SET identity = :it, unnamed_lineage = :it, stamp = random()"
    op.execute(sa.text(identify).bindparams(it=context.config.attributes["identity"]))
    # A store goes on reading text as it did when it was filled.
    op.execute(
        "UPDATE store_info SET rules = '', "
        "sentence_rule = CASE tokenizer WHEN 'prose' THEN 'prose' ELSE 'lines' END"
    )
