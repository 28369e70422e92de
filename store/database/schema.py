"""The tables as today's code sees them. Only migrations create them."""

from functools import cache

from sqlalchemy import (
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    UniqueConstraint,
)

from ..estimators.evidence import Context, Kind

# A context with this many followers has its aggregates stored, and not summed on demand.
HEAVY_FOLLOWERS = 32
# Words that occur this often are indexed, so that the commonest are found without a scan.
FREQUENT_WORD = 32

metadata = MetaData()


def _integers(*names: str) -> list[Column[int]]:
    return [Column(name, Integer, nullable=False) for name in names]


def _keyed(name: str, owner: MetaData, key: list[str], values: list[str]) -> Table:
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
count_buckets = _keyed("count_buckets", metadata, ["n", "bucket"], ["by_count", "by_continuation"])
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
        self.counts = _keyed(f"counts_{n}", owner, key, list(self.kinds))
        # The empty context has the key `w0 = 0`, since a table needs one.
        self.contexts = _keyed(f"contexts_{n}", owner, key[:-1] or ["w0"], aggregates)
        self.key = list(self.counts.primary_key)
        if n == 1:
            is_frequent = self.counts.c["count"] >= FREQUENT_WORD
            Index("frequent_words", *self.counts.c, sqlite_where=is_frequent)


@cache
def order_tables(n: int, store_order: int) -> OrderTables:
    return OrderTables(n, is_top=n == store_order)
