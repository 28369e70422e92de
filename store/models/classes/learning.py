"""Learning word classes from a store's counts, and Kneser-Ney's table over them. It loads numba."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing

import numpy as np

from ...counting.changes import LAST_BUCKET, bucket_sizes, suffix_tally
from ...counting.sorter import Sorter
from ...counting.tallies import Tally, stack, without_zeros
from ...database.read.windows import stored_windows, text_windows
from ...database.tables.counts import count_pages
from ...database.tables.imports import KeptCounts, imported
from ...database.tables.word_classes import class_names
from ...estimators.evidence import Statistics
from ...estimators.exchange import Neighbours, exchange
from ...estimators.kneser_ney import KneserNeyEstimator
from ...estimators.recursion import Formula
from ...frozen.builder import whole_contexts
from ...frozen.table import Table
from ...frozen.word_index import index_words
from ...frozen.workspace import Workspace
from ...runtime.progress import Progress
from ...runtime.scratch import ScratchFile
from ...text.marks import END_ID, NO_WORD, START_ID, UNKNOWN_ID, Ids
from ..live.freezing import Tabulator
from ..store_snapshot import StoreSnapshot
from ..vocabulary import CountedVocabulary

# A rarer word has too few neighbours to be placed by them, so it goes with others of its shape.
_LEAST_COUNT = 3
_MOST_PLACED = 100_000
_LEAST_OF_A_SHAPE = 20


def learn_classes(
    snapshot: StoreSnapshot, size: int, seed: int, space: Workspace, progress: Progress
) -> Ids:
    """The class of each word of the vocabulary, as an id.

    `</s>` keeps its own. That of `<unk>` goes to the class that `<unk>` is in.
    """
    stage = f"Learning {size} classes"
    progress(stage, 0)
    vocabulary = snapshot.vocabulary()
    groups = _groups(vocabulary, size)
    by_id, total = _by_id(vocabulary, groups), int(groups.max()) + 1
    with _sorter(2, space) as forwards, _sorter(2, space) as backwards:
        for page in count_pages(snapshot.connection, snapshot.database.tables(2)):
            pairs = stack(by_id.take(page[:2], mode="clip"), page[2:])
            forwards.add(pairs)
            backwards.add(pairs[[1, 0, 2]])
        after, before = (_neighbours(each, total, space) for each in (forwards, backwards))
    classes = exchange(after, before, UNKNOWN_ID, size, seed, lambda done: progress(stage, done))
    classes = classes.take(groups)
    # A word without counts, as `<unk>` mostly is, goes with the rare ones, in the largest class.
    is_placed = vocabulary.counts > 0
    is_placed[:2] = True, vocabulary.counts[1] >= _LEAST_OF_A_SHAPE
    sizes = np.bincount(classes[is_placed], minlength=UNKNOWN_ID + 1)
    rest = classes[1] if is_placed[1] else UNKNOWN_ID + sizes[UNKNOWN_ID:].argmax()
    ranks = np.where(is_placed & (classes != rest), classes + 1, UNKNOWN_ID)
    ranks[0] = END_ID
    return (np.unique(ranks, return_inverse=True)[1] + END_ID).astype(np.int32)


def _shape(word: str) -> str:
    if any(map(str.isdigit, word)):
        return "0"
    return f"{word[0].isupper():d}{'-' in word:d}{word[-2:]}"


def _groups(vocabulary: CountedVocabulary, size: int) -> Ids:
    """Number the words that move together, commonest first. Word ids play no part."""
    words, counts = vocabulary.words[1:], vocabulary.counts[1:].tolist()
    ranked = sorted(counts, reverse=True)
    # A small store needs its rare words to fill the classes.
    least = min([_LEAST_COUNT, *(ranked[2 * size :][:1] or [1])])
    least = max([least, 1, *(count + 1 for count in ranked[_MOST_PLACED:][:1])])
    # A shape starts with a space, as no word does.
    names = [
        word if count >= least else f" {_shape(word)}"
        for word, count in zip(words, counts, strict=True)
    ]
    for keep in (3, 1):
        totals = _totals(names, counts)
        names = [
            name[:keep] if name[0] == " " and totals[name] < _LEAST_OF_A_SHAPE else name
            for name in names
        ]
    totals = _totals(names, counts)
    in_order = sorted(totals, key=lambda name: (-totals[name], name))
    numbers = {name: number for number, name in enumerate(in_order, UNKNOWN_ID)}
    return np.array([END_ID, *map(numbers.__getitem__, names)], np.int32)


def _totals(names: list[str], counts: list[int]) -> Counter[str]:
    totals = Counter[str]()
    for name, count in zip(names, counts, strict=True):
        totals[name] += count
    return totals


def _by_id(vocabulary: CountedVocabulary, values: Ids) -> Ids:
    """From a value for each word of the vocabulary to one for each id, stray ones too."""
    by_id = np.full(vocabulary.ids[-1] + 2, UNKNOWN_ID, np.int32)
    by_id[NO_WORD], by_id[START_ID], by_id[vocabulary.ids] = NO_WORD, START_ID, values
    return by_id


def _sorter(order: int, space: Workspace) -> closing[Sorter]:
    memory, block_size = space.budget.sorter // 2, space.budget.block_size(order)
    return closing(Sorter(order, memory=memory, block_size=block_size, folder=space.folder))


def _neighbours(pairs: Sorter, total: int, space: Workspace) -> Neighbours:
    words, counts = space.zeros(pairs.size, np.int32), space.zeros(pairs.size, np.int64)
    sizes, end = np.zeros(total + 1, np.int64), 0
    for block in pairs.blocks():
        start, end = end, end + block.shape[1]
        words[start:end], counts[start:end] = block[1:]
        sizes += np.bincount(block[0] + 1, minlength=len(sizes))
    return Neighbours(sizes.cumsum(), words, counts)


def class_table(
    snapshot: StoreSnapshot, classes: Ids, order: int, space: Workspace, progress: Progress
) -> Table:
    """Count the store's text as if each word were its class, and smooth that by Kneser-Ney."""
    width = int(classes.max()) + 1
    stage = f"Counting {width - UNKNOWN_ID} classes"
    progress(stage, None)
    by_id = _by_id(snapshot.vocabulary(), classes)
    windows = (
        stack(by_id.take(tally[-order - 1 : -1], mode="clip"), tally[-1:])
        for tally in _windows(snapshot, order, space)
    )
    with closing(ScratchFile(space.folder)) as scratch:
        parts, buckets = _count_orders(windows, order, scratch, space)
        counts_of_counts = [dict(enumerate(each, 1)) for each in buckets]
        estimator = KneserNeyEstimator(order=order, modified=True)
        formula = Formula(estimator, Statistics(width - END_ID, counts_of_counts))
        sizes = list(map(sum, buckets))
        names = index_words(class_names(width))
        tabulator = Tabulator(formula, names, np.zeros(width, np.int64), sizes, space)
        tabulator.add_unigrams(np.hstack(list(scratch.read(parts[0]))))
        for n in range(2, order + 1):
            progress(stage, sum(sizes[: n - 1]) / sum(sizes))
            tabulator.begin(n)
            for rows in whole_contexts(scratch.read(parts[n - 1]), n):
                tabulator.add(n, rows)
    return tabulator.table()


def _windows(snapshot: StoreSnapshot, order: int, space: Workspace) -> Iterator[Tally]:
    """Windows of this order or a higher one, which add up to all of the store's counts."""
    database, connection = snapshot.database, snapshot.connection
    if not imported(connection):
        yield from stored_windows(database, connection, order)
        return
    top = database.settings.order
    for tally, weight in text_windows(database, connection, top, space.budget):
        yield stack(tally[:-1], tally[-1:] * weight)
    for block in KeptCounts(database, connection).completed(space.budget):
        yield block.windows(top)


def _count_orders(
    windows: Iterable[Tally], order: int, scratch: ScratchFile, space: Workspace
) -> tuple[list[range], list[list[int]]]:
    """Park each order's n-grams in `scratch`, ascending, with the counts that Kneser-Ney reads.

    Returns where each order is, and its counts of counts, from the unigrams up.
    """
    parts, buckets = [], np.zeros((order, LAST_BUCKET), np.int64)
    with ExitStack() as cleanup:
        sorters = [cleanup.enter_context(_sorter(n, space)) for n in range(1, order + 1)]
        for tally in windows:
            sorters[-1].add(tally)
        for n in range(order, 0, -1):
            first = len(scratch)
            for block in without_zeros(sorters[n - 1].blocks(), n):
                if n > 1:
                    sorters[n - 2].add(suffix_tally(block[:n], block[n], None))
                is_whole = block[0] > (START_ID if n == 1 else NO_WORD)
                if is_whole.any():
                    rows = block[[*range(n), -1]].compress(is_whole, axis=1)
                    buckets[n - 1] += bucket_sizes(rows[-1:])[0]
                    scratch.append(rows)
            parts.append(range(first, len(scratch)))
    return parts[::-1], buckets.tolist()
