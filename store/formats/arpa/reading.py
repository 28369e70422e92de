"""Reading an ARPA file, in any toolkit's dialect, into a frozen table."""

import re
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from ...counting.windows import MAX_ORDER
from ...errors import InputError
from ...frozen.assembly import Rows, assemble
from ...frozen.builder import power10
from ...frozen.table import Table
from ...frozen.word_index import index_words
from ...frozen.workspace import Workspace
from ...runtime.ordered_jobs import in_order
from ...runtime.warning import warn
from ...text.marks import END, END_ID, FIXED_IDS, START, START_ID, UNKNOWN, UNKNOWN_ID, Ids
from . import lines
from .text import PERSONAL_NOTE, SPACE_WORD, ArpaText

_DECLARATION = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})", re.IGNORECASE)
_MOST_LINES_OF_NOTES = 10_000
# What KenLM gives the unknown word of a file that has none.
_MISSING_UNKNOWN = -100.0
_QUOTED_CHARACTERS = 60

_FAULTS = {
    lines.FIELDS: "{text} is not a log probability, {words} and perhaps a backoff weight",
    lines.NOT_A_NUMBER: "{text} is not a log probability or weight. Write it like -0.25",
    lines.POSITIVE: "{text} is a positive log probability, which would be above 1",
    lines.UNLISTED: "the word {text} is not among the unigrams",
}
_OTHER_FILES = {
    b"mmap lm ": "It is KenLM's binary form. Use the ARPA file that it was built from.",
    b"iARPA": "It is IRSTLM's intermediate form. Convert it with `compile-lm --text=yes`.",
    b"qARPA": "It is IRSTLM's quantised form. Use the ARPA file that it was made from.",
}


def read_arpa(
    path: str, encoding: str, space: Workspace, *, spells_space: bool
) -> tuple[Table, int]:
    """Also give the number of personal words, as `Provenance` has it."""
    with closing(ArpaText(path, encoding)) as text:
        reader = _Reader(text, encoding, spells_space)
        return reader.table(space), reader.personal_words


class _Reader:
    def __init__(self, text: ArpaText, encoding: str, spells_space: bool) -> None:
        self._text = text
        self._encoding = encoding
        self._spells_space = spells_space
        self._heading: bytes | None = None
        self._index = index_words([""])
        self.personal_words = 0

    def table(self, space: Workspace) -> Table:
        self._skip_notes()
        declared = self._declarations()
        words, figures, ids = self._unigrams(declared[0])
        orders = []
        for n, size in enumerate(declared[1:], 2):
            orders.append([_reachable(rows, ids) for _, rows in self._section(n, size)])
        self._expect(b"\\end\\")
        self._text.read_to_end()
        if np.isnan(figures[0, UNKNOWN_ID]):
            warn(
                f"{self._text.name} has no {UNKNOWN}, so an unknown word will score "
                f"{_MISSING_UNKNOWN:.0f}. Compare by perplexity_known, or mix it with a store."
            )
            figures[:, UNKNOWN_ID] = _MISSING_UNKNOWN, 0
        figures = np.where(np.isnan(figures), np.float32(0), figures)
        counts = _guessed_counts(figures[0])
        self.personal_words = min(self.personal_words, len(words) - len(FIXED_IDS))
        counts[len(counts) - self.personal_words :] = 1
        return assemble(index_words(words), counts, figures, orders, self._text.name, space)

    def _skip_notes(self) -> None:
        first = line = self._text.next_line() or b""
        advice = next((text for start, text in _OTHER_FILES.items() if first.startswith(start)), "")
        while not advice and line and self._text.line < _MOST_LINES_OF_NOTES:
            if line.lower() == b"\\data\\":
                return
            if note := re.fullmatch(PERSONAL_NOTE + rb"(\d{1,9})", line):
                self.personal_words = int(note[1])
            line = self._text.next_line() or b""
        advice = advice or (
            "It has no \\data\\ line. If it is compressed, end its name in .gz, .bz2, .xz or .zst; "
            "if it is UTF-16, name that with --encoding (encoding= in Python)."
        )
        raise InputError(f"{self._text.name} is not an ARPA text file. {advice}")

    def _declarations(self) -> list[int]:
        sizes: list[int] = []
        while (line := self._text.next_line()) and not (sizes and line.startswith(b"\\")):
            match = _DECLARATION.fullmatch(line)
            if not match or int(match[1]) != len(sizes) + 1:
                raise self._text.fault(
                    f"expected `ngram {len(sizes) + 1}=COUNT`, not {_quoted(line)}. Mend it."
                )
            sizes.append(int(match[2]))
            if len(sizes) > MAX_ORDER:
                raise self._text.fault(f"the order is above {MAX_ORDER}. Use a lower one.")
        if not line:
            raise self._truncated()
        self._heading = line
        return sizes

    def _expect(self, heading: bytes) -> None:
        if (self._heading or b"").lower() != heading:
            raise self._text.fault(
                f"expected {heading.decode()}, not {_quoted(self._heading or b'')}. The file is "
                "truncated, or its sections do not match its header. Fetch it again, or mend it."
            )

    def _truncated(self) -> InputError:
        return InputError(
            f"{self._text.name} is truncated: it ends at line {self._text.line} with no \\end\\. "
            "Fetch it or export it again."
        )

    def _section(self, n: int, declared: int) -> Iterator[tuple[memoryview, Rows]]:
        def parsed(run: memoryview) -> tuple[memoryview, Rows, list[int]]:
            most = len(run) // (2 * n + 2) + 1
            rows = Rows(np.empty((max(n, 2), most), np.int32), np.empty((2, most), np.float32))
            text = np.frombuffer(run, np.uint8)
            pieces = np.empty(lines.PIECES, np.int64)
            size, *outcome = lines.parse(text, n, lines.KINDS, *self._index, *rows, pieces)
            return run, rows.only(slice(size)), outcome

        heading, found = f"\\{n}-grams:".encode(), 0
        if not declared and (self._heading or b"").lower() != heading:
            return
        self._expect(heading)
        for run, rows, (read, fault, start, end) in in_order(parsed, self._text.runs()):
            if fault:
                quoted = _quoted(bytes(run[start:end]))
                cause = _FAULTS[fault].format(text=quoted, words=f"{n} word" + "s" * (n > 1))
                remedy = "Mend the line; or if it is the last, the file is truncated."
                raise self._text.fault(f"{cause}. {remedy}", read + 1)
            yield run, rows
            self._text.line += read
            found += rows.figures.shape[1]
        self._heading = self._text.next_line()
        if not self._heading:
            raise self._truncated()
        if found != declared:
            raise InputError(
                f"{self._text.name}: order {n} declares {declared:,} n-grams and has {found:,}. "
                "Fetch the file again or, if it was edited, correct its header."
            )

    def _unigrams(self, declared: int) -> tuple[list[str], lines.Figures, Ids]:
        """The words by id, their figures (NaN if unlisted), and the id of each spelling."""
        spelled: list[str] = []
        parts = [np.zeros((2, 0), np.float32)]
        for run, rows in self._section(1, declared):
            block = bytes(run)
            spelled += (self._word(block, *edges) for edges in rows.ngrams.T.tolist())
            parts.append(rows.figures)
        listed = np.hstack(parts)
        spellings = dict.fromkeys([*spelled, UNKNOWN, UNKNOWN.upper()])
        renamed = {mark.upper(): mark for mark in (START, END) if mark not in spellings}
        renamed |= {UNKNOWN.upper(): UNKNOWN} | ({SPACE_WORD: " "} if self._spells_space else {})
        numbering = dict(FIXED_IDS)
        ids = {w: numbering.setdefault(renamed.get(w, w), len(numbering)) for w in spellings}
        own = np.fromiter(map(ids.__getitem__, spelled), np.int32, len(spelled))
        figures = np.full((2, len(numbering)), np.nan, np.float32)
        figures[:, own] = listed
        # A common recipe copies the line of `<s>` as a second `</s>`. KenLM goes by the first.
        for mark in (START_ID, END_ID):
            if mark in own:
                figures[:, mark] = listed[:, np.argmax(own == mark)]
        conflicts = (figures[:, own] != listed).any(axis=0) & (own > UNKNOWN_ID)
        if conflicts.any():
            raise InputError(
                f"{self._text.name} lists the word {spelled[conflicts.argmax()]!r} twice, with "
                "different figures. Delete one of the lines, and correct the header."
            )
        if np.isnan(figures[0, END_ID]):
            raise InputError(
                f"{self._text.name} has no {END} among its unigrams, so it cannot end a sentence. "
                "Make the model again with sentence marks."
            )
        self._index = index_words(list(ids))
        return list(numbering), figures, np.array(list(ids.values()), np.int32)

    def _word(self, block: bytes, start: int, end: int) -> str:
        try:
            if "\0" not in (word := block[start:end].decode()):
                return word
        except UnicodeDecodeError:
            pass
        raise self._text.fault(
            f"{_quoted(block[start:end])} is not {self._encoding} text. Name the file's encoding "
            "with --encoding (encoding= in Python), such as latin-1.",
            block.count(b"\n", 0, start) + 1,
        )


def _quoted(text: bytes) -> str:
    return repr(text[:_QUOTED_CHARACTERS].decode(errors="replace").partition("\n")[0])


def _reachable(rows: Rows, ids: Ids) -> Rows:
    """Some toolkits list n-grams that run on into the next sentence. No text is scored by those."""
    rows = Rows(ids.take(rows.ngrams), rows.figures)
    within = (rows.ngrams[1:] != START_ID).all(axis=0)
    return rows if within.all() else rows.only(within)


def _guessed_counts(logprobs: lines.Figures) -> np.ndarray:
    """As if the rarest word had been seen once."""
    rarest = np.min(logprobs[UNKNOWN_ID + 1 :], where=logprobs[UNKNOWN_ID + 1 :] > -12, initial=0)
    counts = np.maximum(power10(logprobs.astype(np.float64) - rarest).round(), 1).astype(np.int64)
    counts[[0, START_ID, UNKNOWN_ID]] = 0
    return counts
