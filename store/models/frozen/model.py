"""A model that answers from a frozen table. It loads numba only when it is first asked."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from ...errors import OptionError
from ...estimators.options import whole
from ...estimators.search import Floats
from ...frozen.file import Provenance
from ...frozen.table import Table
from ...frozen.workspace import Workspace
from ...text.marks import END_ID, Text
from ...text.tokenizers import Tokenizer
from ..advancing import Advancer
from ..base import BaseModel, MinCounts
from ..documents import Sums
from ..evaluation import Evaluation
from ..reading import ReadScope
from .words import FrozenWords

if TYPE_CHECKING:
    from .scorer import FrozenScorer
    from .texts import FrozenTexts


class TableModel(BaseModel):
    def __init__(self, table: Table, provenance: Provenance | None = None) -> None:
        if not isinstance(table, Table) or provenance is None:
            raise OptionError(
                "Use FrozenModel.load(path) for a frozen file, FrozenModel.from_arpa(path) for an "
                "ARPA file, or model.freeze()."
            )
        self._table = table
        self._provenance = provenance
        self._threads: int | None = None
        self._words = FrozenWords(table, provenance.access)
        self.order = table.order
        self.tokenizer = provenance.tokenizer or Tokenizer("whitespace")
        self._knows_tokenizer = provenance.tokenizer is not None
        self._origins = [self._words]
        if provenance.personal_words:  # Which are trusted as those of a personal store are.
            edge, access = len(table.counts) - provenance.personal_words, provenance.access
            self._origins = [
                FrozenWords(table, access, END_ID, edge),
                FrozenWords(table, access, edge),
            ]

    def __copy__(self) -> Self:
        """It shares the table, but not the scorers, which are made for one tokenizer."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        for name in ("_table_scorer", "_texts", "score"):
            vars(twin).pop(name, None)
        return twin

    @property
    def threads(self) -> int | None:
        """How many threads a large batch may use. None is one for each core."""
        return self._threads

    @threads.setter
    def threads(self, number: int | None) -> None:
        self._threads = None if number is None else whole(number, "threads", most=1024)

    def _scorer(self, reading: ReadScope) -> "FrozenScorer":
        self._table.require_unchanged()
        return self._table_scorer

    def _advancer(self, reading: ReadScope) -> Advancer:
        from .steps import FrozenSteps

        return FrozenSteps(self._table, self.tokenizer).outcome

    def _fitted(self, reading: ReadScope, tokens: list[str]) -> Self:
        """It has no parameters left to fit."""
        return self

    def _tabulated(
        self, space: Workspace, min_counts: MinCounts = None
    ) -> tuple[Table, Provenance]:
        if min_counts is not None:
            raise OptionError(
                "A frozen or ARPA model has no counts to prune by. Prune by entropy or to a size, "
                "or start from the store."
            )
        self.check()
        return self._table, self._provenance

    def _adopting(self, tokenizer: Tokenizer) -> Self:
        if tokenizer == self.tokenizer:
            return self
        from ...frozen.respelling import respelled  # It loads numba.

        adopted, provenance = copy(self), replace(self._provenance, tokenizer=tokenizer)
        TableModel.__init__(adopted, respelled(self._table, tokenizer), provenance)
        adopted.threads = self.threads
        return adopted

    def check(self) -> None:
        """Read the whole file, and raise `DamagedStoreError` if it is not as it was saved."""
        if self._table.file:
            self._table.file.verify()

    def score(self, sentence: Text, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of a sentence, after `<s>` if `bos` and with `</s>` if `eos`."""
        return self._texts.score(sentence, bos, eos)

    def scores_in_parts(
        self, sentences: Iterable[Text], bos: bool = True, eos: bool = True
    ) -> Iterator[Floats]:
        """As `score_many`, a batch at a time, for a text too large to hold."""
        return self._texts.scores(sentences, bos, eos, self._threads)

    def _document_sums(self, texts: Iterator[Text]) -> Iterator[Sums]:
        return self._texts.document_sums(texts, self._threads)

    def evaluate(self, sentences: Iterable[Text]) -> Evaluation:
        """Perplexity on a text, with the figures behind it. Blank lines are skipped."""
        return self._texts.evaluate(sentences, self._threads)

    @cached_property
    def _table_scorer(self) -> "FrozenScorer":
        from .scorer import FrozenScorer

        return FrozenScorer(self._table, self._words, self.tokenizer)

    @cached_property
    def _texts(self) -> "FrozenTexts":
        from .texts import FrozenTexts

        texts = FrozenTexts(self._table_scorer, self.tokenizer)
        if type(self).score is TableModel.score:  # One call less is a twentieth of a score's time.
            vars(self)["score"] = texts.score
        return texts
