"""Dealing a text into train, held-out and test parts."""

import math
import os
import random
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import accumulate, chain, pairwise, repeat
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, OptionError
from ..files.archives import split_at_archive
from ..files.decoding import decompressor
from ..files.drafts import drafting, put_in_place
from ..files.outputs import Access, access_of, open_draft, write_errors
from ..files.paths import STANDARD_INPUT, PathLike
from ..text.tokenizers import Tokenizer
from .readers.options import ReadOptions
from .readers.recognising import format_by_name
from .reading import TextFiles, with_sentences_found
from .records import Dealt, Records, sentence_records, whole_records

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
    language: str | None = None,
    **reading: Any,
) -> dict[Path, int]:
    """Write the parts to PREFIX.train.txt and so on, and give each one's lines or records.

    A file of records, such as CSV or JSON Lines, gives files of that kind, with whole records and
    any header in each. Anything else gives UTF-8 text with a sentence on each line.
    No file is written over, and the parts are no more open to other users than the text is.

    Args:
        path: What `read_lines` takes.
        shares, seed, block: As for `split`.
        prefix: How the parts' names start. By default, as the file's name less its endings.
        language: A code such as `es`, by whose rules the sentences of prose are found.
        reading: `encoding`, `field` and the other options of `read_lines`.
    """
    files, tokenizer = TextFiles([path], **reading), Tokenizer(language=language)
    inputs = files.inputs[path]
    if prefix is None:
        prefix = _prefix(path)
    records = _records(files, path, tokenizer)
    if all(file.status for file in inputs):
        with warnings.catch_warnings(action="ignore"):  # They come again with the second reading.
            size = sum(1 for _ in records.items)
        records = _records(files, path, tokenizer)
    else:
        piped = list(records.items)
        size, records = len(piped), records._replace(items=iter(piped))
    dealt = _deal(size, shares, seed, block)
    is_txt = records.format == "text" or _unpacked_name(path).suffix == ".txt"
    ending = "txt" if is_txt and not files.options.format else records.format.replace("text", "txt")
    outputs = [Path(f"{prefix}.{name}.{ending}") for name in _PART_NAMES[len(shares)]]
    for output in outputs:
        if output.exists() or output.is_symlink():
            raise OptionError(f"{output} already exists. Remove it, or choose another --prefix.")
    origins = {(split_at_archive(one.path) or [one.path])[0] for one in inputs if not one.url}
    with write_errors(outputs[0]):
        return _write(records, dealt, outputs, access_of(*origins))


def _unpacked_name(path: PathLike) -> Path:
    return Path(path).with_suffix("") if decompressor(os.fspath(path)) else Path(path)


def _prefix(path: PathLike) -> Path:
    if Path(path).is_dir():
        return Path(path).resolve() if Path(path).name in ("", "..") else Path(path)
    if os.fspath(path) == STANDARD_INPUT or not Path(path).is_file():
        raise OptionError(
            "The parts need a name, since the text is not in one file here. Give one with --prefix."
        )
    inner = _unpacked_name(path)
    is_known = inner.suffix in (".txt", ".tar") or format_by_name(str(inner), ReadOptions())
    return (inner if is_known else Path(path)).with_suffix("")


def _records(files: TextFiles, path: PathLike, tokenizer: Tokenizer) -> Records:
    if len(files.inputs[path]) != 1:
        return sentence_records(files.texts(path, tokenizer))
    if files.options.field and files.inputs[path][0].status:
        any(files.texts(path, None))  # Refuses a field that the file lacks.
    document = next(files.documents(path))
    if document.format == "tagged" or files.options.skip_ids:
        return sentence_records(line.lstrip("\ufeff") for line in document.raw.lines())
    whole = whole_records(document, files.options.field)
    return whole or sentence_records(with_sentences_found(document, tokenizer))


def _write(
    records: Records, parts: Iterator[int], outputs: list[Path], access: Access
) -> dict[Path, int]:
    sizes = [0] * len(outputs)

    def dealt() -> Dealt:
        for record, part in zip(records.items, parts, strict=False):
            sizes[part] += 1
            yield record, part

    with ExitStack() as drafted:
        drafts = [drafted.enter_context(drafting(output)) for output in outputs]
        with ExitStack() as opened:
            files = [opened.enter_context(open_draft(draft, access)) for draft in drafts]
            records.write(files, dealt())
        with ExitStack() as undo:
            for draft, output in zip(drafts, outputs, strict=True):
                put_in_place(draft, output, replace=False)
                undo.callback(output.unlink)
            undo.pop_all()
    return dict(zip(outputs, sizes, strict=True))
