"""Telling from a sample of a frequency list which columns hold its words and its counts."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, takewhile

from ...errors import InputError
from .lists import COMMENT, DOTTED, TOTAL, WHOLE, ListLayout, cells, line_error

_HEAD_LINES = 30
_SAMPLED_LINES = 100
_SAMPLED_BYTES = 1 << 16

# Names are compared in lower case, and without spaces or punctuation.
_WORD_NAME = re.compile(
    r"(word(form)?|(n|uni|bi|tri|\d)gram|token|term|phrase|type|form|item|wort|mot|palabra)s?"
)
_LESSER_WORD_NAME = re.compile(r"lemma|lexeme|headword|text|string|name|key|entry")
_WORD_PLACE = re.compile(r"(w|word|token)\d+")
_COUNT_NAME = re.compile(
    r"(word|raw|abs|absolute|total|freq)?"
    r"(counts?|cnt|freq|frequency|occurrences|n|anzahl|häufigkeit|fréquence|frecuencia)"
)
_OTHER_NAME = re.compile(r".*(rank|rang)|id|index|no|nr|year|len|length|")
_HEADING = re.compile(r"(?!(?i:nan|null|none|inf)$)(?:[^\W\d]{3}|[^\W\x00-\u2fff])")
_TAG = re.compile(r"[A-Z][A-Z\d$]{0,5}|\W+")

_FIGURE = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)? ?%?")
_RANK = re.compile(r"(\d{1,18})[.)]?")
_QUOTED_CELL = re.compile(r'(?:^|\t)"[^\t ][^\t]*(?<! )"\t')
_SPACED_THOUSANDS = re.compile(r"(?<!\S)\d{1,3}(?:,\d{2,3})*,\d{3}(?!\S)")
# GNU's `uniq -c` sets the count in seven columns, and BSD's in four.
_UNIQ = re.compile(r" +\d+(?:(?<=^.{4})|(?<=^.{7}))(?: |$)")

Row = list[str]


def list_layout(text: bytes, name: str, format: str, first_line: int) -> ListLayout:
    """Find the layout of a list that starts with `text`, or say why there is no telling.

    `format` is `auto`, or gives the order of the columns.
    """
    end = text.find(b"\n", _SAMPLED_BYTES)
    lines = text[: end if end > 0 else None].decode().split("\n")
    filled = [(n, line) for n, line in enumerate(lines, first_line) if line.strip(" \t,;")]
    # Rows from all over, since a sorted list starts with punctuation and numbers.
    sample = filled[:_HEAD_LINES] + filled[_HEAD_LINES :: len(filled) // _SAMPLED_LINES + 1]
    data = [line for _, line in sample if not COMMENT.match(line) or "\t" in line]
    data = [line for line in data if not TOTAL.fullmatch(line)] or data
    layout = ListLayout(name, _separator(data), start=first_line)
    _find_start(layout, filled[:_HEAD_LINES], data, format)
    usual = set(data)
    body = [(number, line) for number, line in sample if number >= layout.start and line in usual]
    quotes_all = bool(body) and all(_QUOTED_CELL.search(line) for _, line in body)
    layout.is_quoted = layout.separator != "\t" or bool(layout.header) or quotes_all
    rows = [cells(line, layout.separator, quoted=layout.is_quoted) or [""] for _, line in body]
    layout.has_dots = format != "auto" or any(
        DOTTED.fullmatch(cell) and cell.count(".") > 1 for row in rows for cell in row[-1:]
    )
    try:
        if layout.header and (named := _by_names(layout, rows, format)):
            return named
        if not rows:
            return replace(layout, is_plain=True)
        if format == "auto" and sum(bool(_UNIQ.match(line)) for _, line in body) > len(body) / 2:
            format = "auto" if _are_ranks(rows, in_steps=True) else "count-word"
        return _by_values(layout, rows) if format == "auto" else _as_told(layout, rows, format)
    except InputError as doubt:
        raise line_error(name, *(body or filled)[0], str(doubt)) from None


def _is_count(cell: str) -> bool:
    return bool(WHOLE.fullmatch(cell) or DOTTED.fullmatch(cell))


def _is_number(cell: str) -> bool:
    return _is_count(cell) or bool(_FIGURE.fullmatch(cell))


def _separator(lines: list[str]) -> str:
    """The first mark that sets a number apart in most of the lines that have one."""
    lines = [line for line in lines if re.search(r"\d", line)]
    for mark in (" - ", " – ", " -> ", " => ", " = ", " : "):
        if len(lines) > 1 and all(re.search(f"{mark} *[\\d,]+ *$", line) for line in lines):
            return mark
    for mark in ("\t", ";", "|", ", ", ",", ": ", ":", "="):
        shown = [_SPACED_THOUSANDS.sub("0", line) for line in lines] if mark == "," else lines
        rows = [cells(line, mark) for line in shown if mark in line]
        split = sum(len(row) > 1 and any(map(_is_number, row)) for row in rows)
        # The words of a file that is split by spaces may hold any of the others.
        is_spaced = all(re.search(rf"[^{mark} ] +\d+ *$", line) for line in lines)
        if split > len(lines) / 2 and (mark == "\t" or not is_spaced):
            return mark
    return " "


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _find_start(
    layout: ListLayout, head: list[tuple[int, str]], data: list[str], format: str
) -> None:
    """Pass over the comments, titles and header that stand above the rows."""
    separator = layout.separator
    titles: list[int] = []
    following = [number for number, _ in head[1:]]
    for (number, line), next_number in zip(head, following, strict=False):
        row = cells(line, separator)
        has_number = any(map(_is_number, row))
        is_named = any(
            kind.fullmatch(_plain(cell)) for cell in row for kind in (_COUNT_NAME, _WORD_NAME)
        )
        if separator == " " and COMMENT.match(line):
            if has_number and _is_ngram(row, data):
                break
        elif len(row) > 1 and not has_number and (is_named or format != "auto"):
            layout.titles = titles = titles + [layout.start - 1] * bool(layout.header)
            layout.header, layout.start = row, number + 1
            continue
        elif COMMENT.match(line) and not (len(row) > 1 and has_number):
            pass
        elif len(row) > 1 and has_number and separator != " ":
            break
        else:
            titles = [*titles, number]
            # Unless a header follows, a title must be unlike a row, even a damaged one.
            is_apart = next_number > number + 1 and separator != " "
            if has_number and separator == " ":
                break
            if layout.header or not (is_apart or _is_title(line, row, separator)):
                continue
            layout.titles = titles
        if titles == layout.titles:
            layout.start = number + 1


def _is_title(line: str, row: Row, separator: str) -> bool:
    """Several words, or a header in a language that the names above do not cover."""
    if separator == " " or not row:
        return False
    if len(row) > 1:
        return bool(_HEADING.match(row[-1]))
    words = line.split()
    return len(words) > 1 and not _is_number(words[-1])


def _is_ngram(comment: Row, data: list[str]) -> bool:
    """Whether `# of 90` is a row: there are other n-grams as long, as there are not for a note."""
    is_row = _is_count(comment[-1])
    return is_row and (not data or len(comment) <= max(len(cells(line, " ")) for line in data))


def _columns(rows: list[Row], width: int, fits: Callable[[str], object]) -> list[int]:
    """The columns in which most cells fit."""
    full = [row for row in rows if len(row) >= width] or rows
    return [
        column
        for column in range(width)
        if sum(bool(fits(row[column])) for row in full if column < len(row)) > len(full) / 2
    ]


def _by_names(layout: ListLayout, rows: list[Row], format: str) -> ListLayout | None:
    names = [_plain(name) for name in layout.header]
    if rows and layout.separator != " " and all(len(row) == len(names) + 1 for row in rows):
        names.insert(0, "")  # R gives the column of row names no heading.

    def named(kind: re.Pattern[str]) -> list[int]:
        return [column for column, name in enumerate(names) if kind.fullmatch(name)]

    if format != "auto":
        return None
    words = named(_WORD_PLACE) or named(_WORD_NAME)[:1] or named(_LESSER_WORD_NAME)[:1]
    counts = named(_COUNT_NAME)
    if layout.separator == " " and any(len(row) != len(names) for row in rows):
        is_clear = len(words) == len(counts) == 1 and min(map(len, rows)) >= len(names)
        if not is_clear:
            return None
    else:
        numbers = _columns(rows, len(names), _is_number)
        whole = _columns(rows, len(names), _is_count)
        words = words or [column for column in range(len(names)) if column not in numbers][:1]
        others = [column for column in whole if column not in (*words, *named(_OTHER_NAME))]
        counts = [column for column in counts if column in whole] or counts or others
        counts = [column for column in counts if names[column] == "wordfreq"] or counts
    if len(counts) != 1 or not words:
        raise InputError(
            f"stands under the headings {', '.join(layout.header[:20])}, which do not tell the "
            "column of counts. Head it `count` and the words `word`, or give their order with "
            "--format word-count, count-word or rank-word-count (format= in Python)"
        )
    return replace(layout, words=words, count=counts[0], width=len(names))


def _are_ranks(rows: list[Row], *, in_steps: bool = False) -> bool:
    """Whether the rows start with rising numbers; with `in_steps`, rising by one."""
    found = [_RANK.fullmatch(row[0]) for row in rows[:_HEAD_LINES]]
    steps = [b - a for a, b in pairwise(int(rank[1]) for rank in found if rank)]
    is_rising = set(steps) == {1} if in_steps else min(steps, default=0) >= 0
    return all(found) and is_rising and min(map(len, rows)) > 2


def _by_values(layout: ListLayout, rows: list[Row]) -> ListLayout:
    ends = sum(_is_number(row[-1]) for row in rows) > len(rows) / 2
    numbered = sum(bool(_is_number(row[0]) or _RANK.fullmatch(row[0])) for row in rows)
    # In a column of its own, a damaged rank must not turn the others into words.
    starts = numbered == len(rows) or (layout.separator != " " and numbered > len(rows) / 2)
    width, usual = Counter(map(len, rows)).most_common(1)[0]
    if starts and not ends and _are_ranks(rows) and all(_is_count(row[1]) for row in rows):
        if layout.separator != " " or (width == 3 and _are_ranks(rows, in_steps=True)):
            return _as_told(layout, rows, "rank-count-word")
        raise InputError(
            "starts with two numbers. If they are a rank and the count, and all the rest are "
            "words, pass --format rank-count-word (format= in Python)"
        )
    if starts and not ends and width > 1:
        if len(rows) > 2 and [row[0] for row in rows[:3]] == ["1", "2", "3"]:
            raise InputError(
                "starts with what looks like a rank, and has no count. If that number is the "
                "count, pass --format count-word (format= in Python)"
            )
        return _as_told(layout, rows, "count-word")
    if starts and min(map(len, rows)) > 2:
        return _ranked(layout, rows, width)
    is_ragged = layout.separator == " " or usual <= len(rows) / 2
    numbers = [] if is_ragged else _columns(rows, width, _is_number)
    counts = [column for column in _columns(rows, width, _is_count) if column in numbers]
    if width > 2 and len(counts) == 1 and counts[0] > 0:
        words = [column for column in range(counts[0]) if column not in numbers]
        if words == [0, 1] and _are_tags(rows, width):
            raise InputError(
                "has a second column that may be a tag or a word. Leave it out with --format "
                "word-count (format= in Python), or keep it with --format counts"
            )
        if counts[0] < width - 1 or layout.separator != "\t":
            return replace(layout, words=words or [0], count=counts[0], width=width)
    if (layout.separator == " " and not layout.header) or not layout.is_quoted:
        return replace(layout, is_plain=True)
    if width > 2 and len(counts) > 1:
        raise InputError(
            "has more than one column of numbers. If the first is the count, pass --format "
            "word-count (format= in Python). Otherwise add a header that calls one `count`"
        )
    return layout


def _are_tags(rows: list[Row], width: int) -> bool:
    is_tag = _columns(rows, width, _TAG.fullmatch) == [1]
    return is_tag and 1 in _columns(rows, width, str.isupper)


def _ranked(layout: ListLayout, rows: list[Row], width: int) -> ListLayout:
    """Rows that have a number on each side of their words."""
    is_spaced = layout.separator == " "
    # Leipzig's older lists have each word twice.
    is_twice = all(row[1].casefold() == row[2].casefold() for row in rows)
    counts = [column for column in _columns(rows, width, _is_count) if column > 1]
    is_clear = is_spaced or counts == [2 + is_twice]
    if not (is_clear and _are_ranks(rows, in_steps=is_spaced)):
        raise InputError(
            "starts with a number, which may be a rank, the count or a word. Say which with "
            "--format rank-word-count, count-word or counts (format= in Python)"
        )
    return _as_told(layout, rows, "rank-word-count")


def _as_told(layout: ListLayout, rows: list[Row], format: str) -> ListLayout:
    """Further columns are left out, except that several of words make an n-gram."""
    word = format.split("-").index("word")
    is_count_first = format.endswith("count-word")
    if layout.separator == " ":
        # Only the numbers that end every row are columns, since the words may be any number.
        figures = min(len([*takewhile(_is_number, row[:word:-1])]) for row in rows)
        if is_count_first:
            return replace(layout, words=[word], count=word - 1, width=word + 1 + figures)
        return replace(layout, words=[word], count=word + 1, width=word + 1 + max(figures, 1))
    width = max(Counter(map(len, rows)).most_common(1)[0][0], word + 1)
    if is_count_first:
        numbers = _columns(rows, width, _is_number)
        words = [word, *takewhile(lambda column: column not in numbers, range(word + 1, width))]
        return replace(layout, words=words, count=word - 1, width=width)
    count = next((column for column in _columns(rows, width, _is_count) if column > word), word + 1)
    return replace(layout, words=[word], count=count, width=max(width, count + 1))
