"""`Model`, with the methods that every public model has, and `FrozenModel`. They only delegate."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..estimators.search import Floats
from ..files.outputs import access_of, require_replaceable
from ..files.paths import PathLike
from ..formats.lexicon import write_lexicon
from ..formats.trimming import frozen, pruned
from ..frozen import file
from ..frozen.compact_table import CompactTable
from ..frozen.table import Table
from ..frozen.workspace import Workspace
from ..models.base import BaseModel, MinCounts
from ..models.frozen.model import TableModel
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..tasks import channel, generation, next_tokens, prediction
from ..tasks.channel import ChannelTuning, Decoded, Ranked, Scored
from ..tasks.completion import completer
from ..tasks.completion.completer import Suggestion
from ..tasks.prediction import State
from ..tasks.trust import Trust
from ..text.detokenize import detokenize
from ..text.marks import START, Text
from ..text.subwords import carried
from ..text.tokenizers import Tokenizer


class Model(BaseModel):
    """What every language model can do. Make one with a class such as `KneserNey`."""

    def predict(self, context: Text = "", k: int = 10, prefix: str = "") -> list[tuple[str, float]]:
        """The exact k likeliest tokens after `context` that start with `prefix`, best first.

        Each comes with its probability. Marks are included, and ties go by spelling.

        >>> [word for word, probability in model.predict("<s> the", k=2)]
        ['cat', 'dog']
        """
        return prediction.predict(self, context, k, prefix)

    def distribution(self, context: Text = "") -> tuple[list[str], Floats]:
        """The vocabulary, and an array with each word's probability after `context`."""
        return prediction.distribution(self, context)

    def next_token_probabilities(
        self,
        contexts: Iterable[Text],
        size: int | None = None,
        *,
        end_id: int | None = None,
        bos: bool = True,
    ) -> NDArray[np.float32]:
        """A matrix with a row for each context and a column for each token id.

        The model is one of subwords, or was counted from arrays of ids. The ids that it never saw
        share the probability of `<unk>`.

        Args:
            contexts: Texts or arrays of ids, or the rows of one array.
            size: The number of columns, if a neural model has more than there are ids.
            end_id: The id that ends a sentence; by default the subwords' own. Where there is none,
                a row falls short of 1 by the probability of `</s>`.
            bos: Whether each context starts a sentence.

        >>> from ngramstore import KneserNey, Store
        >>> numbers = Store.create(":memory:")
        >>> _ = numbers.ingest([[5, 3, 8], [5, 3, 8, 2]])
        >>> KneserNey(numbers).next_token_probabilities([[5], [5, 3]]).argmax(axis=1).tolist()
        [3, 8]
        """
        return next_tokens.next_token_probabilities(self, contexts, size, end_id, bool(bos))

    def complete(
        self,
        text: str,
        k: int = 10,
        *,
        words: int = 1,
        line: bool = False,
        typos: bool = True,
        offsets: str = "code-points",
        min_count: int | None = None,
        accept: Iterable[str] = (),
        block: Iterable[str] = (),
    ) -> list[Suggestion]:
        """Suggestions to show a person who is typing, best first.

        Args:
            text: The text as typed, which may end in half a word.
            k: The most suggestions to give.
            words: The most words in each.
            line: Give the whole rest of the line instead, ending where the store's lines end.
            typos: Allow for a slip in the half-typed word.
            offsets: What `start` and `end` count: `"code-points"`, as Python does, or `"utf-16"`
                units, as JavaScript, Java and Swift's `NSRange` do.
            min_count: How often a word must have been seen: by default once, or twice in the
                personal stores of a mixture.
            accept: Words to offer however seldom they were seen.
            block: Words never to offer.

        >>> model.complete("the c")[0].text
        'cat'
        """
        wanted = completer.Wanted(k, words, line, typos, offsets)
        return completer.complete(self, text, wanted, Trust(self, min_count, accept, block))

    def generate(
        self,
        prompt: Text = "",
        seed: int | None = None,
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        max_length: int = 100,
    ) -> list[str]:
        """Sample one sentence, and give its tokens.

        Args:
            prompt: How the sentence starts. Its tokens come first in the result.
            seed: The same seed gives the same sentence.
            temperature: Below 1 favours likely words, and 0 always takes the likeliest.
            top_k: Draw only from this many of the likeliest words.
            top_p: Draw only from the fewest words that hold this share of the probability.
            max_length: The most tokens to add to the prompt.

        >>> model.generate("the dog", temperature=0)
        ['the', 'dog', 'sat', 'up']
        """
        sampling = generation.Sampling(temperature, top_k, top_p, max_length)
        return generation.generate(self, 1, prompt, seed, sampling)[0]

    def generate_many(
        self,
        number: int,
        prompt: Text = "",
        seed: int | None = None,
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        max_length: int = 100,
    ) -> list[list[str]]:
        """Sample `number` sentences from one seed. The other arguments are those of `generate`."""
        sampling = generation.Sampling(temperature, top_k, top_p, max_length)
        return generation.generate(self, number, prompt, seed, sampling)

    def detokenize(self, tokens: Iterable[str]) -> str:
        """Write tokens, such as those of `generate`, as people do.

        >>> model.detokenize([*model.generate("the dog", temperature=0), "!"])
        'the dog sat up!'
        """
        return detokenize(tokens, self.tokenizer)

    def start(self, bos: bool = True) -> State:
        """A decoder's first state: at a sentence's start if `bos`, or else with no context."""
        return prediction.next_state(self, [START] * bos)

    def advance(self, state: State, word: Text) -> tuple[float, State]:
        """The log10 probability of `word` after `state`, and the hashable state that follows."""
        return prediction.advance(self, state, word)

    def rank(self, candidates: Scored, weight: float = 1.0, bonus: float = 0.0) -> list[Ranked]:
        """Sort a recogniser's guesses by channel + weight * log10 P(text) + bonus * tokens.

        Args:
            candidates: (text, channel score) pairs, or a dict. A score is log10 P(input | text).
            weight: How much the model counts beside the channel.
            bonus: Added for each token, to offset the model's liking for short texts.

        >>> model.rank({"the cat sad": -1.0, "the cat ran": -1.2})[0].text
        'the cat ran'
        """
        return channel.rank_lists(self, [candidates], weight, bonus)[0]

    def rank_many(
        self, lists: Iterable[Scored], weight: float = 1.0, bonus: float = 0.0
    ) -> list[list[Ranked]]:
        """Sort each of several `lists` of candidates as by `rank`, scoring them in one batch."""
        return channel.rank_lists(self, lists, weight, bonus)

    def decode(
        self, positions: Iterable[Scored], weight: float = 1.0, bonus: float = 0.0
    ) -> Decoded:
        """Choose a (text, channel score) alternative at each of `positions`, scored as by `rank`.

        >>> model.decode([{"the": 0}, {"cat": -0.3, "cap": -0.2}, {"ran": 0}]).choices
        ['the', 'cat', 'ran']
        """
        return channel.decode(self, positions, weight, bonus)

    def tune_ranking(self, lists: Iterable[Scored], references: Iterable[Text]) -> ChannelTuning:
        """The weight and bonus with which `rank` best picks the `references` from `lists`."""
        return channel.tune_ranking(self, lists, references)

    def tune_decoding(
        self, items: Iterable[Iterable[Scored]], references: Iterable[Text]
    ) -> ChannelTuning:
        """The weight and bonus with which `decode` best turns `items` into `references`."""
        return channel.tune_decoding(self, items, references)

    def freeze(
        self,
        *,
        compact: bool = False,
        min_counts: MinCounts = None,
        entropy: float | None = None,
        max_ngrams: int | None = None,
        max_bytes: int | None = None,
        memory: int = DEFAULT_MEMORY,
    ) -> "FrozenModel":
        """A read-only copy that scores fast, and does not follow later ingests.

        Args:
            compact: Round the scores to 8 bits and pack the n-grams. The file is a quarter of the
                size, and scores at half the speed.
            min_counts: Drop n-grams seen less often: one figure, or one an order from 1 up.
            entropy: Drop n-grams whose loss raises the perplexity by less than this share.
            max_ngrams: Drop the least useful n-grams until this many are left.
            max_bytes: The same, until the compact file, or else the ARPA text, is this small.
            memory: The bytes that one table may take before it is built on disk.

        >>> model.freeze().ngrams
        [10, 11, 10]
        """
        limits = min_counts, entropy, max_ngrams, max_bytes
        return FrozenModel(*frozen(self, compact, *limits, memory))

    def to_arpa(
        self,
        path: PathLike,
        *,
        min_counts: MinCounts = None,
        entropy: float | None = None,
        max_ngrams: int | None = None,
        max_bytes: int | None = None,
        memory: int = DEFAULT_MEMORY,
    ) -> list[int]:
        """Write an ARPA file at `path`, pruned as by `freeze`. Return each order's size."""
        from ..formats.arpa.writing import ArpaWriter  # It loads numba.

        require_replaceable(path)
        table, provenance = pruned(self, min_counts, entropy, max_ngrams, max_bytes, memory)
        ArpaWriter(table, provenance).write(path)
        return list(table.sizes)

    def to_lexicon(
        self, path: PathLike, letters: Iterable[str] | None = None, *, word_end: str = "|"
    ) -> int:
        """Write each word with its spelling, as flashlight reads them. Return their number.

        Args:
            path: The file to write.
            letters: The acoustic model's labels. Words are spelled in their letter case, and a
                word that they cannot spell is left out.
            word_end: The label that ends a word, or "" for none.

        >>> model.to_lexicon("lexicon.txt", "ACST|")
        2
        """
        return write_lexicon(self, path, letters, word_end)


class FrozenModel(TableModel, Model):
    """A backoff model in read-only tables, from `freeze`, `mix`, `load` or `from_arpa`.

    Threads may share it, and processes share its file. Those calls give it its `table` and
    `provenance`.
    """

    # The file that it was loaded from, if any.
    path: Path | None = None
    _verified = True

    @classmethod
    def load(cls, path: PathLike, verify: bool = True) -> Self:
        """Open a file that `save` wrote.

        Args:
            path: The file.
            verify: Read it once, and refuse it if any bit has changed. With False only the header
                is read, and a damaged file may give wrong scores.

        >>> model.freeze().save("cats.frozen")
        >>> "cat" in FrozenModel.load("cats.frozen")
        True
        """
        loaded = cls(*file.load(path, verify=verify))
        loaded.path, loaded._verified = Path(path).resolve(), verify
        return loaded

    @classmethod
    def from_arpa(
        cls,
        path: PathLike,
        tokenizer: str | None = None,
        lowercase: bool | None = None,
        *,
        subwords: object = None,
        encoding: str = "utf-8",
        memory: int = DEFAULT_MEMORY,
    ) -> Self:
        """Read an ARPA file, which may be compressed.

        Args:
            path: The file.
            tokenizer: How to split text. By default at white space, or in a mixture as the other
                parts do.
            lowercase: Lower the model's words, and the text that it scores.
            subwords: The tokenizer whose pieces its words are, as for `Store.create`.
            encoding: The file's encoding.
            memory: The bytes that the table may take before it is built on disk.
        """
        from ..formats.arpa.reading import read_arpa  # It loads numba.
        from ..frozen.respelling import respelled

        pieces = None if subwords is None else carried(subwords)
        tokenizer = tokenizer or ("subwords" if pieces else None)
        given = Tokenizer(tokenizer or "whitespace", bool(lowercase), subwords=pieces)
        space, name = Workspace(Budget(memory)), os.fspath(path)
        table, personal = read_arpa(name, encoding, space, spells_space=tokenizer == "chars")
        given = given.for_words(table.words) if given.rules else given
        known = given if tokenizer or lowercase else None
        provenance = file.Provenance(known, "ARPA", None, personal, access_of(path))
        return cls(respelled(table, given), provenance)

    def save(self, path: PathLike) -> None:
        """Write a file at `path` for `load`, whole or not at all. Readers of an old one keep it."""
        self.check()
        file.save(self._table, self._provenance, path)

    @property
    def ngrams(self) -> list[int]:
        """How many n-grams each order lists."""
        return list(self._table.sizes)

    @property
    def is_compact(self) -> bool:
        """Whether it was frozen with `compact=True`."""
        return isinstance(self._table, CompactTable)

    @property
    def estimator(self) -> str:
        """The class of the model that it was made from, or "ARPA"."""
        return self._provenance.estimator

    @property
    def revision(self) -> int | None:
        """The revision of the store that it was made from, as `Store.info` gives it."""
        return self._provenance.revision

    @property
    def _checksum(self) -> int | None:
        """Tells its file from another that takes the name."""
        return self._table.file.checksum if self._table.file else None

    def __reduce__(self) -> tuple[Callable[..., "FrozenModel"], tuple[object, ...]]:
        """Another process opens the file anew, if there is one."""
        common = self._provenance, self.threads
        if self.path:
            return _reloaded, (self.path, self._verified, self._checksum, *common)
        return _remade, (self._table, *common)

    def __repr__(self) -> str:
        size = sum(self.ngrams)
        return f"<FrozenModel of {self.estimator}, order {self.order}, {size:,} n-grams>"


def _reloaded(
    path: Path, verify: bool, checksum: int, provenance: file.Provenance, threads: int | None
) -> FrozenModel:
    model = _remade(*file.load(path, verify=verify), threads)
    model = model._adopting(provenance.tokenizer or model.tokenizer)
    if model._checksum != checksum:
        raise OptionError(f"{path} has been replaced since this model was loaded. Load it again.")
    model.path, model._verified = path, verify
    return model


def _remade(table: Table, provenance: file.Provenance, threads: int | None) -> FrozenModel:
    model = FrozenModel(table, provenance)
    model.threads = threads
    return model
