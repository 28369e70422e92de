"""A model's table, pruned on its way out to a frozen or ARPA file."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..estimators.options import positive, whole
from ..frozen.file import Provenance
from ..frozen.table import Table
from ..frozen.workspace import Workspace
from ..models.base import Model


@dataclass(frozen=True)
class Pruning:
    """Each limit that is given applies, in this order."""

    min_counts: Any = None
    entropy: float | None = None
    max_ngrams: int | None = None
    max_bytes: int | None = None

    def __post_init__(self) -> None:
        if self.entropy is not None:
            positive(self.entropy, "the entropy threshold")
        for name in ("max_ngrams", "max_bytes"):
            if getattr(self, name) is not None:
                whole(getattr(self, name), name)


def pruned(model: Model, pruning: Pruning, space: Workspace) -> tuple[Table, Provenance]:
    from ..frozen.pruning import by_entropy, to_size
    from .arpa.writing import ArpaWriter

    table, provenance = model.tabulated(space, pruning.min_counts)
    if pruning.entropy:
        table = by_entropy(table, pruning.entropy, space)
    if pruning.max_ngrams:
        table = to_size(
            table, pruning.max_ngrams, lambda page: np.ones(len(page.entries)), "n-grams", space
        )
    if pruning.max_bytes:
        writer = ArpaWriter(table, spells_space=model.tokenizer.name == "chars")
        most = pruning.max_bytes - writer.bytes_of_headings()
        table = to_size(table, most, writer.most_bytes, "bytes", space)
    return table, provenance
