"""A frozen model, a word at a time."""

from ...frozen.stepping import History, no_history, step_kernel
from ...frozen.table import Table
from ...frozen.word_index import ids_of
from ...text.marks import START, UNKNOWN_ID
from ...text.sentences import context_tokens
from ...text.storable import first_unstorable
from ...text.tokenizers import Tokenizer
from ..advancing import Outcome, State

_REMEMBERED_WORDS = 200_000


class WordIds(dict[str, int]):
    """The id of any string, once it has the model's spelling."""

    def __init__(self, table: Table, tokenizer: Tokenizer) -> None:
        self._table, self._spell = table, tokenizer.spell

    def __missing__(self, word: str) -> int:
        if not isinstance(word, str):
            raise TypeError(f"Expected a word, not {type(word).__name__}.")
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        number, table = UNKNOWN_ID, self._table
        if first_unstorable(word) < 0 and word:
            table.require_unchanged()
            number = ids_of(table.index, len(table.counts), [self._spell(word)]).item()
        self[word] = number
        return number


class FrozenSteps:
    def __init__(self, table: Table, tokenizer: Tokenizer) -> None:
        self._order, self._tokenizer = table.order, tokenizer
        self.ids = WordIds(table, tokenizer)
        self.step = step_kernel(table)
        self.no_history = no_history(table.order)

    def history(self, state: State) -> History:
        if self._tokenizer.drop or START in state[1:]:
            state = tuple(context_tokens(self._tokenizer, state, self._order - 1))
        latest = state[: -self._order : -1]
        return (*map(self.ids.__getitem__, latest), *self.no_history[len(latest) :])

    def outcome(self, state: State, token: str) -> Outcome:
        word = self.ids[token]
        logprob, matched, after = self.step(self.history(state), word)
        needed = self._order - 1 if self._tokenizer.drop else len(after) - after.count(0)
        return Outcome(10.0 ** min(logprob, 300), word == UNKNOWN_ID, matched, needed)
