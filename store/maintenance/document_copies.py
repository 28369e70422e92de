"""Carrying documents' rows and metadata from one store into another."""

from sqlalchemy import select

from ..corpus.field_values import FieldKind
from ..database.read.documents import Documents, Field, fields, listed
from ..database.schema import document_rows, field_column
from ..database.sqlite.connection import Connection, to_sql
from ..database.tables.sources import Record
from ..database.write.documents import DocumentWriter
from ..database.write.sources import SourceWriter
from ..errors import OptionError

_COPIED = ("weight", "ordinal", "key", "digest")


class DocumentCopier:
    """Reads from `origin`. Only the fields that a copied document has a value of are made."""

    def __init__(self, origin: Connection, writer: SourceWriter) -> None:
        self._origin = origin
        self._fields = fields(origin)
        self._writer = writer
        self._documents = DocumentWriter(writer)
        self._made: dict[Field, str] = {}

    def copy(self, old: Record, source_id: int, records: Documents | None) -> None:
        """Give a new source the rows of these records, or else that of the old one as a whole."""
        if not (records or old.source.metadata):
            return
        rows, numbers = document_rows.c, records.numbers.tolist() if records else [-old.id]
        wanted = [*(rows[name] for name in _COPIED), *(field_column(f.id) for f in self._fields)]
        query = select(*wanted).where(rows.id.in_(listed(numbers))).order_by(rows.id)
        found = list(zip(*self._origin.rows(to_sql(query)), strict=True))
        self._writer.flush()
        values = {
            self._column(field): column
            for field, column in zip(self._fields, found[len(_COPIED) :], strict=False)
            if column.count(None) < len(column)
        }
        if records:
            sizes = {"sentences": records.sentences.tolist(), "tokens": records.tokens.tolist()}
            own = dict(zip(_COPIED, found, strict=False))
            self._documents.add(source_id, 0, {**sizes, **own, **values})
        else:
            for column, value in values.items():
                self._documents.put(column, [-source_id], value)

    def _column(self, field: Field) -> str:
        if field not in self._made:
            kind = _common_kind(field, self._documents.kind_in_use(field.name), self._origin.name)
            self._made[field] = self._documents.field(field.name, kind).column
        return self._made[field]


def _common_kind(field: Field, ours: FieldKind | None, origin: str) -> FieldKind:
    if ours in (None, field.kind):
        return field.kind
    if {ours, field.kind} == {"integer", "number"}:
        return "number"
    raise OptionError(
        f"Cannot merge {origin}: its field {field.name} is of the kind {field.kind}, and here it "
        f"is of the kind {ours}. Ingest both with --as-text {field.name}, or rename one column."
    )
