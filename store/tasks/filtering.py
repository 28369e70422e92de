"""Scoring a file's documents on all cores, and keeping the best."""

import math
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ..corpus.passing import Part, Passage, Verdict, passage
from ..corpus.readers.documents import stripped
from ..corpus.readers.options import ReadOptions
from ..corpus.readers.recognising import format_by_name
from ..corpus.readers.tables import without_id
from ..corpus.reading import TextFiles
from ..errors import InputError, OptionError
from ..estimators.options import positive, whole
from ..estimators.search import Floats
from ..files.outputs import compressing, require_replaceable
from ..files.paths import PathLike, label
from ..models.base import BaseModel
from ..models.documents import COLUMNS, DocumentScores, mended
from ..models.frozen.model import TableModel
from ..models.frozen.words import FrozenWords
from ..models.joint import JointVocabulary, comparable
from ..models.reading import ReadScope, is_store
from ..runtime.futures import Backlog
from ..runtime.memory import cores
from ..runtime.processes import Processes, can_start_python
from ..text.lines import Split
from ..text.marks import Text

Flags = NDArray[np.bool_]

# Processes take a second to start, which a shorter file would not repay.
_PARTS_BEFORE_PROCESSES = 16


@dataclass(frozen=True)
class FilterReport:
    """How many records were `read`, and how many were `written`."""

    read: int
    written: int


class _Job(NamedTuple):
    models: list[BaseModel]
    options: ReadOptions

    def scores(self, texts: list[Text]) -> list[DocumentScores]:
        return [model.score_documents(self._read(texts, model)) for model in self.models]

    def _read(self, texts: list[Text], model: BaseModel) -> Iterator[Text]:
        options, tokenizer = self.options, model.tokenizer.with_sentences(self.options.sentences)
        for text in map(mended, texts):
            if isinstance(text, str):
                text = without_id(text) if options.skip_ids else text
                text = stripped(text, options.strip, "A record") if options.strip else text
                if options.sentences:
                    text = (
                        tokenizer.found_sentences(text) if tokenizer.is_prose(text) else Split(text)
                    )
            yield text


@lru_cache(1)
def _unpickled(job: bytes) -> _Job:
    found: _Job = pickle.loads(job)
    for model in found.models:
        if isinstance(model, TableModel):
            model.threads = 1
    return found


def _scores_elsewhere(job: bytes, texts: list[Text]) -> list[DocumentScores]:
    return _unpickled(job).scores(texts)


def _is_in_files(model: BaseModel) -> bool:
    """Whether another process can open the model, and need not be sent a copy."""
    return all(
        origin.pool.path if is_store(origin) else cast(FrozenWords, origin)._table.file
        for origin in model._origins
        if is_store(origin) or isinstance(origin, FrozenWords)
    )


class _Filter:
    def __init__(
        self,
        models: list[BaseModel],
        path: PathLike,
        output: PathLike,
        workers: int | None,
        reading: dict[str, Any],
    ) -> None:
        for model in models:
            model._require_distribution("perplexity")
        self._workers = cores() if workers is None else whole(workers, "workers", most=1024)
        self._files, self._path, self._output = TextFiles([path], **reading), path, output
        self._job = _Job(models, self._files.options)
        inputs = self._files.inputs[path]
        if len(inputs) != 1:
            raise InputError(
                f"{label(path)} has {len(inputs)} files, and an output has the records of one. "
                "Name each file in turn."
            )
        self.can_be_read_again = bool(inputs[0].status or inputs[0].url)
        require_replaceable(output, [path])

    def open(self, added: dict[str, type]) -> Passage:
        document = next(self._files.documents(self._path))
        found = passage(document, self._files.options.field, added)
        written = "tsv" if document.format == "text" and added else document.format
        promised = format_by_name(os.fspath(self._output), ReadOptions())
        if promised not in (None, written, format_by_name(os.fspath(self._path), ReadOptions())):
            raise OptionError(
                f"The name {label(self._output)} promises {promised}, but the records keep their "
                f"format. End the name in .{written.replace('text', 'txt')}."
            )
        return found

    def scored(self, parts: Iterator[Part]) -> Iterator[tuple[Any, list[DocumentScores]]]:
        """Tokenising holds the GIL, so a long file is shared among processes."""
        job = self._job
        own, sent = list(islice(parts, _PARTS_BEFORE_PROCESSES + 1)), None
        is_worth_sharing = self._workers > 1 and len(own) > _PARTS_BEFORE_PROCESSES
        if is_worth_sharing and all(map(_is_in_files, job.models)) and can_start_python():
            with suppress(pickle.PicklingError, AttributeError):  # Such as a local class.
                sent = pickle.dumps(job)
        if sent is None:
            yield from ((part.records, job.scores(part.texts)) for part in chain(own, parts))
            return

        def collect(ticket: tuple[Any, Future[list[DocumentScores]]]) -> tuple[Any, Any]:
            return ticket[0], ticket[1].result()

        with closing(Processes(self._workers)) as processes:
            yield from Backlog(2 * self._workers, collect).results(
                (part.records, processes.submit(_scores_elsewhere, sent, part.texts))
                for part in chain(own, parts)
            )

    def write(self, found: Passage, verdicts: Iterable[Verdict]) -> FilterReport:
        read = written = 0

        def counted() -> Iterator[Verdict]:
            nonlocal read, written
            for verdict in verdicts:
                read, written = read + len(verdict.kept), written + int(verdict.kept.sum())
                yield verdict

        with compressing(self._output, [self._path]) as file:
            found.write(file, counted())
        return FilterReport(read, written)


def score_file(
    model: BaseModel,
    path: PathLike,
    output: PathLike,
    prefix: str,
    workers: int | None,
    reading: dict[str, Any],
) -> FilterReport:
    work = _Filter([model], path, output, workers, reading)
    types = (np.float64, np.int64, np.int64, np.float64)
    found = work.open({prefix + name: kind for name, kind in zip(COLUMNS, types, strict=True)})
    verdicts = (
        Verdict(records, list(vars(scores).values()), np.ones(len(scores), bool))
        for records, (scores,) in work.scored(found.parts)
    )
    return work.write(found, verdicts)


def select(
    models: list[BaseModel],
    path: PathLike,
    output: PathLike,
    max_perplexity: float | None,
    best: float | None,
    workers: int | None,
    reading: dict[str, Any],
) -> FilterReport:
    """`models` has the model to select by, and perhaps a general one to set against it."""
    if max_perplexity is None and best is None and len(models) == 1:
        raise OptionError(
            "Say which records to keep, with --max-perplexity, --best or --against "
            "(max_perplexity=, best= or against= in Python)."
        )
    limit = math.inf if max_perplexity is None else positive(max_perplexity, "max_perplexity")
    if isinstance(best, float):
        best = best if best == 1 else positive(best, "the share to keep", below=1)
    elif best is not None:
        best = whole(best, "best", most=2**62)
    models = comparable(models, "selecting", any_rules=True)
    work, cost = _Filter(models, path, output, workers, reading), _cost(models, limit)
    if best is None:
        found, most = work.open({}), 0 if models[1:] else math.inf
        scored = work.scored(found.parts)
        return work.write(found, (Verdict(one, [], cost(scores) < most) for one, scores in scored))
    if not work.can_be_read_again:
        raise InputError(
            f"To find the best records, {label(path)} must be read twice. Save it as a file, or "
            "use --max-perplexity."
        )
    costs = np.concatenate([[], *(cost(scores) for _, scores in work.scored(work.open({}).parts))])
    kept = np.zeros(len(costs), bool)
    number = round(best * len(costs)) if isinstance(best, float) else best
    kept[np.argsort(costs, kind="stable")[:number]] = True
    found = work.open({})
    return work.write(found, _dealt(found.parts, kept & (costs < math.inf), label(path)))


def _cost(models: list[BaseModel], limit: float) -> Callable[[list[DocumentScores]], Floats]:
    """Cross-entropy, less the general model's (Moore and Lewis, 2010). Infinite if ruled out.

    A small model knows few words, so its `<unk>` is likely, and would make nonsense look close to
    its domain. Each model therefore shares `<unk>` with the words that only the other has.
    """
    with ReadScope() as reading:
        widened = JointVocabulary().widen([model._scorer(reading) for model in models])
    shares = [math.log10(one.part) for one in widened]

    def cost(scores: list[DocumentScores]) -> Floats:
        with np.errstate(invalid="ignore"):
            own, *general = (
                -(one.logprob + share * one.unknown) / one.tokens
                for one, share in zip(scores, shares, strict=True)
            )
            costs = own - sum(general)
        return np.where((scores[0].perplexity <= limit) & ~np.isnan(costs), costs, math.inf)

    return cost


def _dealt(parts: Iterator[Part], kept: Flags, name: str) -> Iterator[Verdict]:
    read = 0
    for records, texts in parts:
        if (read := read + len(texts)) > len(kept):
            break
        yield Verdict(records, [], kept[read - len(texts) : read])
    if read != len(kept):
        raise InputError(f"{name} changed while it was being read. Try again.")
