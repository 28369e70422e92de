"""Rewriting the rows of a frequency list as SRILM's lines, which the kernel reads."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, field

from ...errors import InputError
from ..spreadsheets import unguarded

TOTAL = re.compile(r"[\W\d]*((?:grand )?totals?|sum|gesamt|summe|totale|totaal)[\W\d]*", re.I)
# 900, 1,234,567, 1 234, 1'234, and India's 12,34,567. pandas writes 90.0.
WHOLE = re.compile(
    r"\+?(\d+|[1-9]\d{0,2}(?:[,'’_ \u00a0\u2009\u202f]\d{2,3})*(?<=\d{3}))(?:\.00?)?"
)
DOTTED = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+")
COMMENT = re.compile(r"\s*(?:#|//|;;|```|\|[-:| ]+$)")

_BLANKS = re.compile(r"[ \t]+")
_UNTABBED_COMMENT = re.compile(rb"#(?<![^\n]#)#* [^\t\n]*(?=\n)")


def line_error(name: str, number: int, line: str, fault: str) -> InputError:
    """The error that quotes a line, and then says what is wrong with it."""
    shown = line if len(line) <= 80 else f"{line[:38]} … {line[-38:]}"
    return InputError(f"{name}, line {number}: {shown!r} {fault}.")


def cells(line: str, separator: str, *, quoted: bool = True) -> list[str]:
    """Split a line. Quotation marks that are not a spreadsheet's are part of the words."""
    line = line.lstrip("\ufeff")
    if separator == " ":
        return _BLANKS.split(line.strip(" \t"))
    found = line.split(separator)
    if quoted and '"' in line and separator[0] != " ":
        with suppress(csv.Error):
            (found,) = csv.reader(
                [line], delimiter=separator[0], skipinitialspace=True, strict=True
            )
    found = [cell.strip(" \t") for cell in found]
    while found and not found[-1]:
        found.pop()
    return found


@dataclass
class ListLayout:
    """Where a list has its words and its counts.

    Attributes:
        name: The file, for messages.
        separator: What stands between cells. A space is any run of spaces and tabs.
        is_plain: Whether a line is words and then a count, so that it seldom needs rewriting.
        words, count: Their columns, from 0.
        width: How many columns there are.
        header: The names of the columns, if the list has them.
        start: The first line that may be a row.
        titles: The lines above that which are neither comments nor the header.
        is_quoted: Whether a cell may stand in quotation marks.
        has_dots: Whether 1.234 is known to be a whole number.
    """

    name: str
    separator: str
    is_plain: bool = False
    words: list[int] = field(default_factory=lambda: [0])
    count: int = 1
    width: int = 2
    header: list[str] = field(default_factory=list)
    start: int = 1
    titles: list[int] = field(default_factory=list)
    is_quoted: bool = True
    has_dots: bool = False

    def without_notes(self, text: bytes, first_line: int) -> bytes:
        """Blank the lines above the rows, and comments that would pass for rows."""
        if (above := self.start - first_line) > 0:
            text = b"\n" * above + text.split(b"\n", above)[-1]
        return _UNTABBED_COMMENT.sub(b"", text) if self.separator == "\t" else text

    def count_lines(self, text: bytes, first_line: int) -> bytes:
        """Rewrite each line, so that the lines keep their numbers."""
        numbered = enumerate(text.decode().split("\n"), first_line)
        return "\n".join(self._line(line, number) for number, line in numbered).encode()

    def _line(self, line: str, number: int) -> str:
        row = cells(line, self.separator, quoted=self.is_quoted)
        if not any(row) or row == self.header:  # Lists joined end to end repeat their header.
            return ""
        words, amount = self._words_and_count(row)
        if whole := WHOLE.fullmatch(amount):
            amount = whole[1]
        elif COMMENT.match(line) or (TOTAL.fullmatch(line) and len(row) < self.width):
            return ""
        elif not DOTTED.fullmatch(amount):
            if self.is_plain:
                return line  # The kernel says what is wrong.
            raise line_error(
                self.name,
                number,
                line,
                f"has no whole number in column {self.count + 1} of {self.width}, where the other "
                "lines have their count. Mend the line, or take it out",
            )
        elif not self.has_dots and amount.count(".") == 1:
            raise line_error(
                self.name,
                number,
                line,
                f"has the count {amount}, which may be a fraction. If the dot marks thousands, "
                f"pass --format {self._format} (format= in Python). Counts are whole numbers",
            )
        if not self.is_plain:
            # `uniq -c` counts empty lines too, and a total may stand where the rank does.
            if not words and (self.count < self.words[0] or TOTAL.fullmatch(line)):
                return ""
            words = unguarded(words) if self.header else words
        return f"{words}\t{amount if amount.isdecimal() else re.sub('[^0-9]', '', amount)}"

    def _words_and_count(self, row: list[str]) -> tuple[str, str]:
        if self.is_plain:
            return self.separator.join(row[:-1]), row[-1]
        first, end = self.words[0], self.words[0] + len(row) - self.width + 1
        if end > first + 1:
            # Words may hold the separator, but in `the,1,234` the count may be what holds it.
            if self.separator != " " and row[end - 1][-1:].isdecimal():
                return "", ""
            row = [*row[:first], self.separator.join(row[first:end]), *row[end:]]
        row = row + [""] * (self.width - len(row))
        return " ".join([row[column] for column in self.words]).strip(" "), row[self.count]

    @property
    def _format(self) -> str:
        if self.count < self.words[0]:
            return "rank-count-word" if self.count else "count-word"
        return "rank-word-count" if self.words[0] else "word-count"
