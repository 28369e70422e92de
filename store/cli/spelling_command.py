"""`correct`, which prints a file with its spelling corrected, or lists the doubtful places."""

import csv
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from typing import Any

import click

from ..api.public import Correction, Model, SpellingCorrector
from ..corpus.manuscripts import manuscripts
from ..corpus.readers.documents import Document
from ..corpus.reading import TextFiles
from ..errors import InputError
from ..files.content import Content
from ..files.decoding import decoded, read_lines
from ..files.paths import STANDARD_INPUT, label
from ..tasks.spelling.corrector import MIN_CONFIDENCE, applied, counted_in
from ..tasks.spelling.placing import placed
from ..tasks.spelling.spans import FENCE
from ..text.lines import MAX_LINE_CHARACTERS, within_line_limit
from .model_options import model_command
from .options import as_csv, file_option, path, text_input, together
from .output import chosen_format, print_result
from .prediction_commands import offsets_option, trust_options
from .tables import plural, printable

_HEADINGS = ("typed", "typo", "wrong", "error", "incorrect", "misspelling", "original")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")


@model_command
@together(as_csv, path("file"), trust_options, offsets_option, text_input)
@click.option("--min-confidence", default=MIN_CONFIDENCE, help="Make no change less likely.")
@file_option("--pairs", "Learn from lines of: typed, meant.")
def correct(
    model: Model, file: str, reading: dict[str, Any], pairs: str | None, offsets: str, **given: Any
) -> None:
    """FILE may be - for standard input, which is answered line by line.

    Plain text, Markdown, HTML, XML and subtitles keep their form. Other files give their text.
    --json and --csv list the corrections and the doubtful places.

    Example: ngramstore correct news.db draft.txt > corrected.txt
    """
    corrector = SpellingCorrector(model, sentences=reading.get("sentences"), **given)
    if pairs is not None:
        corrector = corrector.fit(_pairs(pairs))
    files, rows = TextFiles([file], **reading), []
    if file == STANDARD_INPUT and chosen_format() == "text" and (stream := _plain_stream(files)):
        _answer_lines(corrector, stream)
        return
    for draft in manuscripts(file, files):
        found = corrector.suggest(draft.text)
        made = list(placed(found, draft.text, draft.source, draft.code_lines))
        if missed := sum(one.sure for one in found) - sum(one.sure for one in made):
            note = f"{draft.file}: {plural(missed, 'correction')} not made, in code or markup."
            click.echo(printable(note), err=True)
        if chosen_format() == "text":
            _print_text(applied(made, draft.source), draft.encoding)
        place = {"file": draft.file} if len(files.inputs[file]) > 1 else {}
        rows += [
            {**place, **({"record": draft.record} if draft.record else {}), **_cells(one)}
            for one in counted_in(offsets, made, draft.source)
        ]
    if chosen_format() != "text":
        places = [name for name in ("file", "record") if any(name in row for row in rows)]
        print_result(rows, (), [*places, *Correction._fields])


def _cells(correction: Correction) -> dict[str, Any]:
    if chosen_format() == "json":
        return correction._asdict()
    words = "|".join(word for word, _ in correction.alternatives)
    return {**correction._asdict(), "alternatives": words}


def _pairs(file: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(read_lines(file), 1):
        separator = next(filter(line.strip().__contains__, "\t,;"), " ")
        cells = csv.reader([line.strip()], delimiter=separator, skipinitialspace=True)
        if len(words := [cell.strip() for cell in next(cells) if cell.strip()]) == 2:
            if words[0].lower() not in _HEADINGS:
                yield words[0], words[1]
        elif words:
            raise InputError(
                f"{label(file)}, line {number}: expected two columns, found {len(words)}. Give the "
                "word as typed, a tab or a comma, and the word as meant."
            )


def _plain_stream(files: TextFiles) -> BufferedReader | None:
    """Standard input, if it is a pipe or a terminal whose start is plain text in UTF-8."""
    stream, options = sys.stdin.buffer, files.options
    if not isinstance(stream, BufferedReader) or stream.seekable():
        return None
    if options.field or options.strip or options.skip_ids or options.sentences == "prose":
        return None
    head = stream.peek()
    head = head[: head.rfind(b"\n") + 1]
    # The mark of UTF-16 or UTF-32 has a byte that UTF-8 never does.
    if not head or b"\xff" in head[:4]:
        return None
    document = Document(Content(STANDARD_INPUT, len(head), head), options)
    return stream if document.format == "text" and document.encoding == "utf-8" else None


def _answer_lines(corrector: SpellingCorrector, stream: BufferedReader) -> None:
    """Print each line as soon as it has come, so that a program can wait for the answer."""
    if stream.peek().startswith(BOM_UTF8):
        _print_text("\ufeff", "utf-8")
    name, rest, fence = label(STANDARD_INPUT), "", None
    chunks = decoded(iter(partial(stream.read1, 1 << 16), b""), name, "utf-8", newline="")
    for chunk in within_line_limit(chunks, name, MAX_LINE_CHARACTERS):
        end = max(map(chunk.rfind, "\r\n")) + 1
        for line in _LINE.findall(rest + chunk[:end]) if end else ():
            mark = re.match(f"{FENCE}[^`]*$", line)
            _print_text(line if fence else corrector.correct(line), "utf-8")
            if mark and fence in (None, mark[1]):
                fence = None if fence else mark[1]
        rest = chunk[end:] if end else rest + chunk
        sys.stdout.flush()
    _print_text(rest if fence else corrector.correct(rest), "utf-8")


def _print_text(text: str, encoding: str) -> None:
    if sys.stdout.isatty():
        for line in text.splitlines():
            click.echo("\t".join(map(printable, line.split("\t"))))
    else:
        sys.stdout.buffer.write(text.encode(encoding, "backslashreplace"))
