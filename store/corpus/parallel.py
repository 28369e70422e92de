"""Tokenising one run of text on all cores, where the tokenizer runs a line at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import cached_property
from itertools import chain

from ..errors import InputError
from ..runtime.futures import Backlog
from ..runtime.processes import Processes, can_start_python
from ..text.layout import sampled
from ..text.passages import Part, Running, is_plain, rendered
from ..text.slices import cut
from ..text.tokenizers import Tokenizer

BATCH_SIZE = 1 << 17
# Longer text is not copied to another process.
LONGEST_SENT = 1 << 21
# Less than this is tokenised in about the time that Python takes to start.
_WORTHWHILE_SIZE = 1 << 21
# What an item costs besides its text, so that a batch holds no endless list of empty ones.
_SIZE_OF_ITEM = 16


class ParallelTokenizer:
    """Gives the passages that one core would, in order. Sizes are in bytes or characters."""

    def __init__(self, tokenizer: Tokenizer, count: int) -> None:
        self._tokenizer = tokenizer
        self._has_cores = count > 1 and can_start_python()
        self._offered = 0
        self._count = count
        self.most_out = 2 * count

    @cached_property
    def processes(self) -> Processes:
        """The pool, which also reads whole files for the ingest."""
        return Processes(self._count)

    def offer(self, size: int, *, is_slow: bool = False) -> bool:
        """Announce more text. Return whether there has been enough to start the processes for.

        Text that the tokenizer takes as it stands is no work, unless it `is_slow` to read.
        """
        if not self._has_cores or (is_plain(self._tokenizer) and not is_slow):
            return False
        self._offered += size
        return self._offered >= _WORTHWHILE_SIZE

    def text_passages(
        self, chunks: Iterable[str], name: str, tokenizer: Tokenizer | None = None
    ) -> Iterator[bytes]:
        """Tokenise a file's text, given in `chunks`. Errors call the file `name`.

        `tokenizer` is the store's, with the file's own rule for sentences.
        """
        tokenizer = tokenizer or self._tokenizer
        if tokenizer.sentences == "auto":
            sample, chunks = sampled(chunks)
            tokenizer = tokenizer.for_text(sample)
        if self._has_cores and not is_plain(tokenizer):
            return self.passages(_slices(chunks, name, tokenizer), tokenizer)
        return rendered(tokenizer, [Running(chunks, name, 1, tokenizer.sentences == "prose")])

    def passages(
        self, parts: Iterable[Part], tokenizer: Tokenizer | None = None
    ) -> Iterator[bytes]:
        """Tokenise items of text, each of which ends a sentence. `tokenizer` made the parts."""
        tokenizer = tokenizer or self._tokenizer
        if not self._has_cores or (tokenizer.is_piecewise and tokenizer.sentences == "lines"):
            return rendered(tokenizer, parts)
        return chain.from_iterable(self._in_parallel(parts, tokenizer))

    def close(self) -> None:
        """End the processes, if there are any."""
        if "processes" in vars(self):
            self.processes.close()

    def _in_parallel(
        self, parts: Iterable[Part], tokenizer: Tokenizer
    ) -> Iterator[Iterable[bytes]]:
        out: Backlog[Future[list[bytes]], list[bytes]] = Backlog(self.most_out, Future.result)
        for batch, size in _batches(parts):
            is_slow = not is_plain(tokenizer) or Running in map(type, batch)
            if size is not None and is_slow and self.offer(size, is_slow=True):
                yield from out.put(self.processes.submit(_passages_of, tokenizer, batch))
            else:
                yield from out.results()
                yield rendered(tokenizer, batch)
        yield from out.results()


def _slices(chunks: Iterable[str], name: str, tokenizer: Tokenizer) -> Iterator[Running]:
    blocks = cut(map(str.encode, chunks), BATCH_SIZE, tokenizer)
    line = 1

    def rest_of_slice(block: bytes | None) -> Iterator[str]:
        nonlocal line
        while block is not None:
            line += block.count(b"\n")
            yield block.decode()
            block = next(blocks)

    for block in blocks:
        first_line, texts = line, rest_of_slice(block)
        head, size = [], 0
        while size <= LONGEST_SENT and (text := next(texts, None)) is not None:
            head.append(text)
            size += len(text)
        whole = "".join(head) if size <= LONGEST_SENT else chain(head, texts)
        yield Running(whole, name, first_line, tokenizer.sentences == "prose")


def _batches(parts: Iterable[Part]) -> Iterator[tuple[list[Part], int | None]]:
    """Each with its size, or None if it must be tokenised here, before more is read."""
    batch: list[Part] = []
    size = 0
    try:
        for part in parts:
            text = part.text if isinstance(part, Running) else part
            batch.append(part)
            if not isinstance(text, str) or len(text) > LONGEST_SENT:
                yield batch, None
                batch, size = [], 0
            elif (size := size + len(text) + _SIZE_OF_ITEM) >= BATCH_SIZE:
                yield batch, size
                batch, size = [], 0
    except InputError:
        yield batch, None  # An earlier line may be bad too.
        raise
    yield batch, size


def _passages_of(tokenizer: Tokenizer, parts: list[Part]) -> list[bytes]:
    return list(rendered(tokenizer, parts))
