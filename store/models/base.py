"""What every language model can do, written once over its `Scorer`."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import chain
from typing import Self
from weakref import finalize

import numpy as np

from ..errors import EmptyStoreError, InputError, OptionError
from ..estimators.search import Floats
from ..frozen.file import Provenance
from ..frozen.table import Table
from ..frozen.workspace import Workspace
from ..runtime.memory import Budget
from ..text.marks import START, Text
from ..text.storable import checked_tokens, first_unstorable
from ..text.token_ids import Number
from ..text.tokenizers import Tokenizer
from .advancing import Advance, Advancer, Outcome, State, StepMemory
from .batches import Batch, batches
from .documents import DocumentScores, Sums, document_scores, each_document, mended
from .evaluation import Evaluation, Totals, nothing_to_score
from .explanation import Explanation, explanations
from .reading import Origin, ReadScope, is_store
from .scores import Scorer, Scores
from .steps import NgramSteps, Steps

# One threshold for all orders, or one for each from the unigrams up.
MinCounts = int | Sequence[int] | None

# By each model's id, so that neither a copy nor a pickle takes them along.
_step_memories: dict[int, StepMemory] = {}


class BaseModel(ABC):
    order: int
    tokenizer: Tokenizer
    # The stores and frozen models that it reads, empty ones too.
    _origins: list[Origin]
    # The one of them that is known to hold a person's own text.
    _personal_origin: "Origin | None" = None
    # False for a model from an ARPA file, which does not say how its text was split.
    _knows_tokenizer: bool = True
    # False for a model whose scores do not sum to 1.
    is_distribution: bool = True
    # True for a model whose scores depend on the earlier sentences of a call.
    _spans_sentences: bool = False

    @abstractmethod
    def _scorer(self, reading: ReadScope) -> Scorer:
        """Begin a text. Raises `EmptyStoreError` if there are no counts to answer from."""

    @abstractmethod
    def _fitted(self, reading: ReadScope, tokens: list[str]) -> Self:
        """A new model, with the parameters that suit one batch of held-out text."""

    @abstractmethod
    def _tabulated(
        self, space: Workspace, min_counts: MinCounts = None
    ) -> tuple[Table, Provenance]:
        """The same scores as a table, less the n-grams below `min_counts`; else `OptionError`."""

    @property
    def _title(self) -> str:
        """What it is called in messages, frozen files and tables."""
        return type(self).__name__

    def _workspace(self, memory: int) -> Workspace:
        """Temporary files go beside a store if they can, as the system's folder is often small."""
        folders = (each.folder for each in self._origins if is_store(each) and each.folder)
        return Workspace(Budget(memory), next((f for f in folders if os.access(f, os.W_OK)), None))

    def _adopting(self, tokenizer: Tokenizer) -> Self:
        """Itself as it reads text beside others, if it has other rules or knows no tokenizer."""
        return self

    def _apart(self) -> Self:
        """The model with no memory from one item of a call to the next."""
        return self

    def _history_needed(self, context: list[str]) -> int:
        """How many of a context's last tokens bear on what follows."""
        return self.order - 1

    def _steps(self, reading: ReadScope) -> Steps:
        return NgramSteps(self._scorer(reading), self.tokenizer, self.order)

    def _word_probability(self, word: str, context: Text) -> float:
        with ReadScope() as reading:
            return float(self._scorer(reading).after(context).probabilities([word])[0][0])

    def _advancer(self, reading: ReadScope) -> Advancer:
        """Right for any model. One that knows its n-grams can keep shorter states."""
        model = copy(self)

        def advance(state: State, token: str) -> Outcome:
            with ReadScope() as reading:
                probabilities, unknown = model._scorer(reading).after(state).probabilities([token])
            needed = model._history_needed([*state, token])
            return Outcome(float(probabilities[0]), bool(unknown[0]), None, needed)

        return advance

    def _advance(self, state: State, token: str) -> Advance:
        """Take a step with a token that is already spelled, and is not `<s>`."""
        if not (memory := _step_memories.get(id(self))):
            memory = _step_memories[id(self)] = StepMemory(self._origins)
            finalize(self, _step_memories.pop, id(self), None)
        return memory.advance(self._advancer, state, token)

    def _require_distribution(self, purpose: str) -> None:
        if not self.is_distribution:
            raise OptionError(
                f"{self._title} gives scores and not a distribution, so it cannot be used "
                f"for {purpose}. Use score(), or another estimator."
            )

    def _one_token(self, word: Text) -> str:
        """One token id is given bare, and a list holds a ready token."""
        if isinstance(word, int | np.integer):
            word = [Number(word)]
        elif not isinstance(word, str):
            word = checked_tokens(word)
        tokens = self.tokenizer.tokens(word)
        if len(tokens) != 1:
            raise InputError(
                f"Expected one word, but {word!r} is {len(tokens)} tokens: {tokens}. Use score() "
                "for several, or pass a list of one string to keep it whole."
            )
        return tokens[0]

    @property
    def vocabulary(self) -> list[str]:
        """The words that it can predict, with `</s>` and `<unk>`. Empty until there is text.

        >>> sorted(model.vocabulary)
        ['</s>', '<unk>', 'cat', 'dog', 'down', 'ran', 'sat', 'the', 'up']
        """
        with ReadScope() as reading, suppress(EmptyStoreError):
            return list(self._scorer(reading).vocabulary().words)
        return []

    def __contains__(self, word: object) -> bool:
        """Whether a word is in the vocabulary, once it has the store's case and digits.

        >>> "cat" in model, "zebra" in model
        (True, False)
        """
        if isinstance(word, str) and first_unstorable(word) < 0:
            token = self.tokenizer.spell(word)
            with ReadScope() as reading, suppress(EmptyStoreError):
                stores = self._scorer(reading).snapshots
                return token != START and any(store.counts([token]) for store in stores)
        return False

    def prob(self, word: Text, context: Text = "") -> float:
        """P(word | context). The context is literal: write `<s>` for a sentence's start.

        Here and in every method, text is a string or a list of ready tokens.

        >>> model.prob("cat", "<s> the") > model.prob("dog", "<s> the")
        True
        """
        token = self._one_token(word)
        probability = self._word_probability(token, context)
        return 0.0 if token == START else probability

    def logprob(self, word: Text, context: Text = "") -> float:
        """log10 P(word | context), with the arguments of `prob`."""
        probability = self.prob(word, context)
        return math.log10(probability) if probability else -math.inf

    def score(self, sentence: Text, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of a sentence, after `<s>` if `bos` and with `</s>` if `eos`."""
        return float(self.score_many([sentence], bos, eos)[0])

    def score_many(self, sentences: Iterable[Text], bos: bool = True, eos: bool = True) -> Floats:
        """An array that scores each of `sentences` as by `score`. A blank one has no words."""
        return np.concatenate([np.zeros(0), *self.scores_in_parts(sentences, bos, eos)])

    def scores_in_parts(
        self, sentences: Iterable[Text], bos: bool = True, eos: bool = True
    ) -> Iterator[Floats]:
        """Score `sentences` as by `score`, in batches. A store is being read until the last."""
        text = batches(self.tokenizer, sentences, self.order, bos=bos, eos=eos, keep_blank=True)
        for batch, scores in self._scored(text):
            yield batch.sums(scores.log10())

    def score_documents(self, texts: Iterable[Text | None]) -> DocumentScores:
        """Each document's log10 probability, tokens, unknown words and perplexity.

        Args:
            texts: Any iterable, or a pandas, Polars or Arrow column. A text may be empty or null.
                Its sentences are found as ingest finds them, and blank lines are skipped.

        >>> model.score_documents(["the cat sat\\nthe yak ran", None]).tokens.tolist()
        [8, 0]
        """
        self._require_distribution("perplexity")
        return document_scores(self._document_sums(each_document(texts)))

    def _document_sums(self, texts: Iterator[Text]) -> Iterator[Sums]:
        text = batches(self.tokenizer, map(mended, texts), self.order, keep_blank=True)
        for batch, scores in self._apart()._scored(text):
            unknown = batch.sums(scores.unknown).astype(np.int64)
            yield batch.sums(scores.log10()), np.array(batch.lengths, np.int64), unknown

    def evaluate(self, sentences: Iterable[Text]) -> Evaluation:
        """Perplexity on `sentences`, with the figures behind it. Blank lines are skipped."""
        self._require_distribution("perplexity")
        totals = Totals(self.order)
        for batch, scores in self._scored(batches(self.tokenizer, sentences, self.order)):
            totals.add_batch(batch.tokens, scores)
        return totals.evaluation()

    def explain(self, sentence: Text, bos: bool = True, eos: bool = True) -> list[Explanation]:
        """A row for each token, scored as by `score`, with the counts and weights behind it."""
        text = batches(self.tokenizer, [sentence], self.order, bos=bos, eos=eos, keep_blank=True)
        scored = self._scored(text)
        return [row for batch, scores in scored for row in explanations(batch.tokens, scores)]

    def tune(self, sentences: Iterable[Text]) -> Self:
        """A new model, with its parameters fitted to `sentences` that the store has not seen."""
        tokens = held_out_tokens(self.tokenizer, sentences)
        with ReadScope() as reading:
            return self._fitted(reading, tokens)

    def _scored(self, text: Iterator[Batch]) -> Iterator[tuple[Batch, Scores]]:
        # The first batch is read before the store is, so a slow pipe holds no lock.
        first = next(text, None)
        if first is not None:
            with ReadScope() as reading:
                scorer = self._scorer(reading)
                for batch in chain([first], text):
                    yield batch, scorer.batch(batch.tokens)


def held_out_tokens(tokenizer: Tokenizer, sentences: Iterable[Text]) -> list[str]:
    """A whole text as one batch, since tuning goes over it many times."""
    tokens = [token for batch in batches(tokenizer, sentences, 1) for token in batch.tokens]
    if not tokens:
        raise nothing_to_score()
    return tokens
