"""The ids, weights and metadata of records as they are read, kept in columns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from hashlib import sha256
from itertools import islice

from ...corpus.field_values import cell_text, weight_of
from ...corpus.readers.fields import Row
from ...corpus.readers.options import ReadOptions
from ...errors import InputError
from ...runtime.collector import collector_paused
from ...text.marks import Text
from ...text.storable import first_unstorable

_BATCH_ROWS = 512


def digests_of(texts: Iterable[Text | None]) -> list[int | None]:
    written = (
        one if one is None or isinstance(one, str) else "\0".join(["", *one]) for one in texts
    )
    return [
        None if one is None else int.from_bytes(sha256(one.encode()).digest()[:8], signed=True)
        for one in written
    ]


def _as_keys(cells: list[str]) -> list[str]:
    """A data frame may write the id 7 as 7.0."""
    return [cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell for cell in cells]


class GivenRecords:
    """Each list has an item for each record so far. Errors call the file or batch `name`."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self._name = name
        self._options = options
        self.keys: list[str | None] = []
        self.digests: list[int | None] = []
        self.weights: list[int] = []
        self.cells: dict[str, list[str]] = {name: [] for name in options.kept_meta}
        self._first_with: dict[str | None, int] = {}

    def batches(
        self, rows: Iterable[Row], erased: frozenset[int], *, needs_text: bool
    ) -> Iterator[dict[int, Text | None]]:
        """Yield the texts of the records to take, by their place from 0. `erased` counts from 1."""
        rows = iter(rows)
        while True:
            # A batch's many lists would set off full collections. They are gone by its end.
            with collector_paused() if needs_text else nullcontext():
                taken = self._take(list(islice(rows, _BATCH_ROWS)), erased, needs_text)
            if taken is None:
                return
            yield taken

    def _take(
        self, batch: list[Row], erased: frozenset[int], needs_text: bool
    ) -> dict[int, Text | None] | None:
        if not batch:
            return None
        texts, values = zip(*batch, strict=True)
        first = len(self.digests)
        self.digests += digests_of(texts)
        taken = dict(enumerate(texts, first))
        if erased or (needs_text and None in texts):
            taken = {
                place: text
                for place, text in taken.items()
                if place + 1 not in erased and not (needs_text and text is None)
            }
        columns = [list(map(cell_text, column)) for column in zip(*values, strict=True)]
        for at in (at for at, text in enumerate(texts) if needs_text and text == ""):
            if not any(column[at] for column in columns):  # A spreadsheet's empty row.
                taken.pop(first + at, None)
        for kept, column in zip(self.cells.values(), columns, strict=False):
            kept += column
        if self._options.weight_field:
            self._add_weights(columns.pop(), taken)
        else:
            self.weights += [1] * len(batch)
        self.keys += _as_keys(columns.pop()) if self._options.id_field else [None] * len(batch)
        return self._without_repeats(taken) if self._options.id_field else taken

    def error(self, place: int, problem: str, remedy: str) -> InputError:
        return InputError(f"{self._name}, record {place + 1}: {problem}. {remedy}.")

    def _add_weights(self, cells: Sequence[str], taken: dict[int, Text | None]) -> None:
        for place, cell in enumerate(cells, len(self.weights)):
            if (weight := weight_of(cell)) is None and taken.get(place) is not None:
                remedy = "Give each record a whole number from 0 to 1,000,000,000,000"
                raise self.error(place, f"its weight is {cell[:40]!r}", remedy)
            self.weights.append(weight or 0)

    def _without_repeats(self, taken: dict[int, Text | None]) -> dict[int, Text | None]:
        """A record that is there twice counts once. Two that only share an id are refused."""
        keys = [self.keys[place] or "\0" for place in taken]
        if first_unstorable("".join(keys)) >= 0:
            place = next(
                p for p, key in zip(taken, keys, strict=True) if first_unstorable(key) >= 0
            )
            raise self.error(place, f"it has no usable {self._options.id_field}", "Give it an id")
        firsts = list(map(self._first_with.setdefault, keys, taken))
        for first, place in [
            pair for pair in zip(firsts, taken, strict=True) if pair[0] != pair[1]
        ]:
            columns: list[Sequence[object]] = [self.digests, self.weights, *self.cells.values()]
            if any(column[first] != column[place] for column in columns):
                raise self.error(
                    place,
                    f"its id {self.keys[place]!r:.60} is that of record {first + 1} too",
                    "Name an id field that differs for each record, or leave one of the two out",
                )
            del taken[place]
        return taken
