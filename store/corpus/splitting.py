"""Dealing a text into train, held-out and test parts."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import accumulate, chain, pairwise, repeat
from pathlib import Path
from typing import TypeVar

from ..errors import InputError, OptionError
from ..files.decoding import read_lines
from ..files.drafts import drafting, put_in_place
from ..files.outputs import Access, access_of, open_draft, write_errors
from ..files.paths import STANDARD_INPUT, PathLike

Sentence = TypeVar("Sentence")

DEFAULT_SHARES = (80, 10, 10)

_PART_NAMES = {2: ("train", "test"), 3: ("train", "dev", "test")}


def _deal(size: int, shares: Sequence[float], seed: int, block: int) -> Iterator[int]:
    """The part that each of `size` sentences goes to."""
    if len(shares) not in _PART_NAMES or not all(0 < share < math.inf for share in shares):
        raise OptionError(
            f"Cannot split by {shares!r}. Give three shares above 0 for train, held-out and test, "
            "such as 80/10/10, or two for train and test."
        )
    if block < 1:
        raise OptionError(f"Cannot split in blocks of {block}. Give at least 1.")
    blocks = -(-size // block)
    if blocks < len(shares):
        raise InputError(
            f"Cannot make {len(shares)} parts of {size} sentences in blocks of {block}. "
            "Give more text, or smaller blocks."
        )
    ends = [round(blocks * reached / sum(shares)) for reached in accumulate(shares)]
    sizes = [end - start for start, end in pairwise([0, *ends])]
    while 0 in sizes:
        sizes[sizes.index(max(sizes))] -= 1
        sizes[sizes.index(0)] = 1
    parts = bytearray(b"".join(bytes([part]) * number for part, number in enumerate(sizes)))
    random.Random(seed).shuffle(parts)
    return chain.from_iterable(repeat(part, block) for part in parts)


def _not_blank(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    return (item for item in sentences if (item.strip() if isinstance(item, str) else item))


def split(
    sentences: Iterable[Sentence],
    shares: Sequence[float] = DEFAULT_SHARES,
    seed: int = 0,
    block: int = 1,
) -> list[list[Sentence]]:
    """Deal sentences at random into train, held-out and test parts, or train and test.

    Each part keeps the text's order. Blank sentences are left out.

    Args:
        sentences: Strings, or lists of tokens.
        shares: The parts' relative sizes: three numbers, or two for no held-out part.
        seed: The same seed gives the same parts.
        block: Runs of this many sentences stay together.

    >>> [len(part) for part in split(f"line {n}" for n in range(20))]
    [16, 2, 2]
    """
    if isinstance(sentences, str):
        raise InputError("Cannot split one string. Pass its lines, or use split_file().")
    listed = list(_not_blank(sentences))
    dealt = _deal(len(listed), shares, seed, block)
    parts: list[list[Sentence]] = [[] for _ in shares]
    for sentence, part in zip(listed, dealt, strict=False):
        parts[part].append(sentence)
    return parts


def split_file(
    path: PathLike,
    shares: Sequence[float] = DEFAULT_SHARES,
    seed: int = 0,
    block: int = 1,
    *,
    prefix: PathLike | None = None,
    encoding: str = "utf-8",
) -> dict[Path, int]:
    """Write the parts as UTF-8 to PREFIX.train.txt and so on, and give each one's lines.

    No file is written over, and the parts are no more open to other users than the text is.

    Args:
        path: A text file with a sentence on each line, or `-` for standard input.
        shares, seed, block: As for `split`.
        prefix: How the parts' names start. By default, as the file's name less its endings.
        encoding: The file's encoding.
    """
    path = Path(path)
    is_file = str(path) != STANDARD_INPUT and path.is_file()
    piped = None if is_file else list(read_lines(path, encoding))
    if prefix is None:
        if not is_file:
            raise OptionError("The parts of piped text need a name. Give one with --prefix.")
        prefix = path.with_suffix("") if path.suffix else path
        prefix = prefix.with_suffix("") if prefix.suffix == ".txt" else prefix

    def lines() -> Iterator[str]:
        return _not_blank(read_lines(path, encoding) if piped is None else piped)

    dealt = _deal(sum(1 for _ in lines()), shares, seed, block)
    outputs = [Path(f"{prefix}.{name}.txt") for name in _PART_NAMES[len(shares)]]
    for output in outputs:
        if output.exists() or output.is_symlink():
            raise OptionError(f"{output} already exists. Remove it, or choose another --prefix.")
    with write_errors(outputs[0]):
        return _write(zip(lines(), dealt, strict=False), outputs, access_of(path))


def _write(
    lines: Iterable[tuple[str, int]], outputs: list[Path], access: Access
) -> dict[Path, int]:
    sizes = [0] * len(outputs)
    with ExitStack() as drafted:
        drafts = [drafted.enter_context(drafting(output)) for output in outputs]
        with ExitStack() as opened:
            files = [opened.enter_context(open_draft(draft, access)) for draft in drafts]
            for line, part in lines:
                files[part].write(f"{line}\n".encode())
                sizes[part] += 1
        with ExitStack() as undo:
            for draft, output in zip(drafts, outputs, strict=True):
                put_in_place(draft, output, replace=False)
                undo.callback(output.unlink)
            undo.pop_all()
    return dict(zip(outputs, sizes, strict=True))
