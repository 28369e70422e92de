"""The tables as today's code sees them. Only migrations create them."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Select,
    Table,
    Text,
    UniqueConstraint,
    case,
    func,
    literal_column,
    select,
)

from ..estimators.evidence import Context, Kind

# A context with this many followers has its aggregates stored, and not summed on demand.
HEAVY_FOLLOWERS = 32
# Words that occur this often are indexed, so that the commonest are found without a scan.
FREQUENT_WORD = 32

metadata = MetaData()


def _integers(*names: str) -> list[Column[int]]:
    return [Column(name, Integer, nullable=False) for name in names]


def keyed_table(name: str, owner: MetaData, key: list[str], values: list[str]) -> Table:
    columns = _integers(*key, *values)
    return Table(name, owner, *columns, PrimaryKeyConstraint(*key), sqlite_with_rowid=False)


store_info = Table(
    "store_info",
    metadata,
    *_integers("max_order"),
    Column("tokenizer", Text, nullable=False),
    Column("lowercase", Boolean, nullable=False),
    Column("keep_text", Boolean, nullable=False),
    Column("pattern", Text),
    Column("language", Text),
    Column("map_digits", Boolean, nullable=False),
    Column("dropped", Text, nullable=False),
    Column("fixed_vocabulary", Boolean, nullable=False),
    *_integers("revision", "vocabulary_size"),
    # Random, and the same in every backup and copy of the store.
    Column("identity", Text),
    # Random, and new with each revision. Two copies may differ at one revision, but not in this.
    Column("stamp", Integer),
    # Random too: which unnamed text this store began, and its version. `merge` goes by them.
    Column("unnamed_lineage", Text),
    Column("unnamed_stamp", Integer),
    # Rises whenever text is removed or forgotten. What was learnt before is then void.
    Column("erasure", Integer),
    # Not NULL from an erasure until its tables of text have been cleared of stale copies.
    Column("owes_rewrite", Integer),
    # The tokenizer's rules that are on, with commas between, and what it takes for a sentence.
    Column("rules", Text),
    Column("sentence_rule", Text),
)

# A row for a store of subwords. It is kept out of `store_info`, which every revision rewrites.
subword_model = Table("ngramstore_subwords", metadata, Column("model", Text, nullable=False))

# The unnamed text of other stores that this one has taken in.
merged_texts = Table(
    "ngramstore_merged",
    metadata,
    Column("lineage", Text, primary_key=True),
    Column("version", Text, nullable=False),
    sqlite_with_rowid=False,
)
words = Table(
    "words",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("word", Text, nullable=False, unique=True),
)
count_buckets = keyed_table(
    "count_buckets", metadata, ["n", "bucket"], ["by_count", "by_continuation"]
)
saved_models = Table(
    "saved_models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("definition", Text, nullable=False),
)
# The classes of the saved class models. `label` is the user's name for one that was given.
word_classes = Table(
    "ngramstore_classes",
    metadata,
    Column("model", Text, primary_key=True),
    Column("word", Text, primary_key=True),
    Column("class", Integer, nullable=False),
    Column("label", Text),
    sqlite_with_rowid=False,
)
# Their probabilities, which can be worked out again: a JSON header, then a frozen table's cells.
class_tables = Table(
    "ngramstore_class_tables",
    metadata,
    Column("model", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("crc32", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
)
source_records = Table(
    "source_records",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("is_file", Boolean, nullable=False),
    Column("corpus", Text),
    Column("ingested_at", Text, nullable=False),
    Column("has_text", Boolean, nullable=False),
    Column("path", Text),
    Column("link", Text),
    Column("inode", Integer),
    Column("stamp", Text),
    Column("encoding", Text),
    Column("format", Text),
    Column("field", Text),
    Column("sha256", Text, nullable=False),
    *_integers("bytes", "sentences", "tokens"),
    Column("text_bytes", Integer),
    Column("modified", Integer),
    Column("mount", Text),
    Column("reused", Text),
    Column("earlier_name", Text),
    Column("lineage", Integer),
    Column("origin", Text),
    Column("sentence_rule", Text),
    Column("read_options", Text),
    Column("metadata", Text),
    Column("erased", LargeBinary),
    Column("version_vector", Text),
    UniqueConstraint("name", "is_file"),
    *(Index(f"source_records_by_{name}", name) for name in ("sha256", "path", "inode")),
)
source_tokens = Table(
    "source_tokens",
    metadata,
    *_integers("source_id", "position"),
    Column("ids", LargeBinary, nullable=False),
    PrimaryKeyConstraint("source_id", "position"),
)
# A record of a source, or with the id `-source_id` and no span, the metadata of a whole one.
# Each field of metadata adds a column, named by `field_column`.
document_rows = Table(
    "ngramstore_document_rows",
    metadata,
    Column("id", Integer, primary_key=True),
    *_integers("source_id"),
    *(Column(name, Integer) for name in ("start", "sentences", "tokens", "weight", "ordinal")),
    Column("key", Text),
    Column("digest", Integer),
    Index("ngramstore_documents_by_source", "source_id"),
)
Index("ngramstore_documents_by_key", document_rows.c.key, sqlite_where=document_rows.c.key != None)  # noqa: E711
document_fields = Table(
    "ngramstore_fields",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
)
source_counts = Table(
    "source_counts",
    metadata,
    *_integers("source_id", "n", "position"),
    Column("ngrams", LargeBinary, nullable=False),
    PrimaryKeyConstraint("source_id", "n", "position"),
)
imported_orders = Table(
    "imported_orders",
    metadata,
    Column("n", Integer, primary_key=True),
    *_integers("given", "implied", "total"),
    Column("accepted", Boolean, nullable=False),
)


# The view's name, and its name where a user has taken that. The label tells it from a user's own.
DOCUMENT_VIEWS = ("documents", "ngramstore_documents")
DOCUMENTS_LABEL = "/* ngramstore documents */"


def field_column(field_id: int) -> ColumnElement[Any]:
    return literal_column(f"{document_rows.name}.field_{field_id}")


def document_columns(fields: Mapping[str, int]) -> dict[str, ColumnElement[Any]]:
    """The columns of the documents view, given the id of each field."""
    rows, sources = document_rows.c, source_records.c
    # STRING is a number to SQLite and text to DuckDB, which allows a column only one type. If it
    # cannot run a view itself, it takes every column for text.
    number: ColumnElement[Any] = literal_column(f'CAST({document_rows.name}."key" AS STRING)')
    is_whole = (number.cast(Text) == rows.key) & (func.instr(rows.key, ".") == 0)
    typed_key = case((is_whole, number), else_=rows.key)
    name = sources.name + func.coalesce("#" + rows.ordinal.cast(Text), "")
    own: dict[str, ColumnElement[Any]] = {
        "id": func.coalesce(typed_key, name),
        "source": sources.name,
        "tokens": func.coalesce(rows.tokens, sources.tokens),
        "sentences": func.coalesce(rows.sentences, sources.sentences),
        "weight": func.coalesce(rows.weight, 1),
        "corpus": sources.corpus,
        "document": func.coalesce(rows.id, -sources.id),
    }
    given = {name: field_column(field_id) for name, field_id in fields.items()}
    for field_name in list(given):
        if field_name.lower() == "id":
            own["id"] = func.coalesce(typed_key, given.pop(field_name), name)
        else:
            own.pop(field_name.lower(), None)
    return own | given


def select_documents(columns: Mapping[str, ColumnElement[Any]]) -> Select[Any]:
    """A source that has text and no rows is one document, so plain files cost no rows."""
    rows, sources = document_rows.c, source_records.c
    is_text = (sources.tokens > 0) & (func.coalesce(sources.format, "") != "counts")
    return (
        select(*(column.label(name) for name, column in columns.items()))
        .select_from(source_records.outerjoin(document_rows, rows.source_id == sources.id))
        .where(rows.id.is_not(None) | is_text)
    )


def aggregate_names(kind: Kind) -> list[str]:
    prefix = "" if kind == "count" else "continuation_"
    return [prefix + name for name in Context._fields]


class OrderTables:
    """One order's counts, and the stored aggregates of its heavy contexts."""

    def __init__(self, n: int, *, is_top: bool) -> None:
        self.n = n
        self.kinds: tuple[Kind, ...] = ("count",) if is_top else ("count", "continuation")
        key = [f"w{place}" for place in range(1, n + 1)]
        aggregates = [name for kind in self.kinds for name in aggregate_names(kind)]
        owner = MetaData()
        self.counts = keyed_table(f"counts_{n}", owner, key, list(self.kinds))
        # The empty context has the key `w0 = 0`, since a table needs one.
        self.contexts = keyed_table(f"contexts_{n}", owner, key[:-1] or ["w0"], aggregates)
        self.key = list(self.counts.primary_key)
        if n == 1:
            is_frequent = self.counts.c["count"] >= FREQUENT_WORD
            Index("frequent_words", *self.counts.c, sqlite_where=is_frequent)


@cache
def order_tables(n: int, store_order: int) -> OrderTables:
    return OrderTables(n, is_top=n == store_order)
