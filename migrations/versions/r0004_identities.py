"""Identities, what tells a source by its content, rules for text, word classes and documents."""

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
        "owes_rewrite": sa.Integer,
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
        "metadata": sa.Text,
        "erased": sa.LargeBinary,
        "version_vector": sa.Text,
    },
}

_DOCUMENTS = """/* ngramstore documents */
SELECT coalesce(CASE WHEN CAST(CAST(d.key AS STRING) AS TEXT) = d.key AND instr(d.key, '.') = 0
                     THEN CAST(d.key AS STRING) ELSE d.key END,
                s.name || coalesce('#' || d.ordinal, '')) AS id,
       s.name AS source, coalesce(d.tokens, s.tokens) AS tokens,
       coalesce(d.sentences, s.sentences) AS sentences, coalesce(d.weight, 1) AS weight,
       s.corpus AS corpus, coalesce(d.id, -s.id) AS document
FROM source_records AS s LEFT JOIN ngramstore_document_rows AS d ON d.source_id = s.id
WHERE d.id IS NOT NULL OR s.tokens > 0 AND coalesce(s.format, '') != 'counts'"""


def _add_documents() -> None:
    rows = "ngramstore_document_rows"
    numbers = ("start", "sentences", "tokens", "weight", "ordinal")
    op.create_table(
        rows,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Integer) for name in numbers),
        sa.Column("key", sa.Text),
        sa.Column("digest", sa.Integer),
    )
    op.create_index("ngramstore_documents_by_source", rows, ["source_id"])
    has_key = sa.text('"key" IS NOT NULL')
    op.create_index("ngramstore_documents_by_key", rows, ["key"], sqlite_where=has_key)
    op.create_table(
        "ngramstore_fields",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
    )
    taken = "SELECT 1 FROM sqlite_master WHERE lower(name) = 'documents' AND type != 'trigger'"
    name = "ngramstore_documents" if op.get_bind().scalar(sa.text(taken)) else "documents"
    op.execute(f"CREATE VIEW {name} AS {_DOCUMENTS}")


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
    _add_documents()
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
