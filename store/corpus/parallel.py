"""Tokenising one run of text on all cores, where the tokenizer runs a line at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import cached_property
from itertools import chain

from ..errors import InputError
from ..runtime.futures import Backlog
from ..runtime.processes import Processes, can_start_python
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
        self._is_useful = count > 1 and not is_plain(tokenizer) and can_start_python()
        self._offered = 0
        self._count = count
        self.most_out = 2 * count

    @cached_property
    def processes(self) -> Processes:
        """The pool, which also reads whole files for the ingest."""
        return Processes(self._count)

    def offer(self, size: int) -> bool:
        """Announce more text. Return whether there has been enough to start the processes for."""
        self._offered += size
        return self._is_useful and self._offered >= _WORTHWHILE_SIZE

    def text_passages(self, chunks: Iterable[str], name: str) -> Iterator[bytes]:
        """Tokenise a file's text, given in `chunks`. Errors call the file `name`."""
        return self.passages(
            self._slices(chunks, name) if self._is_useful else [Running(chunks, name)]
        )

    def passages(self, parts: Iterable[Part]) -> Iterator[bytes]:
        """Tokenise items of text, each of which ends a sentence."""
        if not self._is_useful:
            return rendered(self._tokenizer, parts)
        return chain.from_iterable(self._in_parallel(parts))

    def close(self) -> None:
        """End the processes, if there are any."""
        if "processes" in vars(self):
            self.processes.close()

    def _slices(self, chunks: Iterable[str], name: str) -> Iterator[Running]:
        blocks = cut(map(str.encode, chunks), BATCH_SIZE, self._tokenizer)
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
            yield Running(whole, name, first_line)

    def _in_parallel(self, parts: Iterable[Part]) -> Iterator[Iterable[bytes]]:
        out: Backlog[Future[list[bytes]], list[bytes]] = Backlog(self.most_out, Future.result)
        for batch, size in _batches(parts):
            if size is not None and self.offer(size):
                yield from out.put(self.processes.submit(_passages_of, self._tokenizer, batch))
            else:
                yield from out.results()
                yield rendered(self._tokenizer, batch)
        yield from out.results()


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
