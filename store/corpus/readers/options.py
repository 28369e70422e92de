"""How the user asks for a file to be read."""

from collections.abc import Iterable
from typing import NamedTuple

from ...errors import OptionError
from ...files.decoding import codec_name
from ...text.rules import SENTENCE_RULES as SENTENCE_RULES

# In these, `field` chooses the text, and `strip` takes markup out of it.
RECORD_FORMATS = ("jsonl", "csv", "tsv", "parquet", "xlsx")
STRIPPED_FORMATS = (*RECORD_FORMATS, "xml")
FIELD_FORMATS = (*STRIPPED_FORMATS, "conllu", "tagged")
BINARY_FORMATS = ("parquet", "xlsx", "docx", "pdf")
# These say where their paragraphs end, and are slow to parse.
PROSE_FORMATS = ("html", "xml", "markdown", "rtf", "docx", "pdf")
FORMATS = tuple(dict.fromkeys(["text", *FIELD_FORMATS, *PROSE_FORMATS, "srt", "vtt"]))
MARKUPS = ("html", "markdown")

# The formats that each option means something to.
USES = {"field": FIELD_FORMATS, "strip": STRIPPED_FORMATS, "skip_ids": ("text",)}


class ReadOptions(NamedTuple):
    """How the user asked for a file to be read. None leaves it to the file.

    Args:
        encoding: Its encoding, unless it has a byte order mark.
        format: One of `FORMATS`.
        field: The field, column or element that holds the text.
        strip: The markup to take out of a field: "html" or "markdown".
        skip_ids: Whether each line of plain text starts with an id, as Kaldi's do.
        sentences: "lines" if each line is a sentence, "prose" to find them, or "auto".
        keeps_markup: Whether anything but JSON, CSV and Parquet is plain text, unless `format` is
            given. A source from before store format 0004 was read so, and must be still.
    """

    encoding: str | None = None
    format: str | None = None
    field: str | None = None
    strip: str | None = None
    skip_ids: bool | None = None
    sentences: str | None = None
    keeps_markup: bool | None = None

    def checked(self) -> "ReadOptions":
        """Refuse a value that means nothing, and spell each of the others in one way."""
        choices = {"format": FORMATS, "strip": MARKUPS, "sentences": SENTENCE_RULES}
        for name, known in choices.items():
            if (value := getattr(self, name)) not in (None, *known):
                raise OptionError(f"Unknown {name} {value!r}. Use one of {', '.join(known)}.")
        given: object = self.field
        fields = given if isinstance(given, list | tuple) else [] if given is None else [given]
        if len(set(fields)) > 1:
            raise OptionError(
                f"Only one field can be read, but {len(fields)} were named: "
                f"{', '.join(map(str, fields))}. Name one, or join them into one field first."
            )
        return self._replace(
            encoding=None if self.encoding is None else codec_name(self.encoding),
            field=str(fields[0]) if fields else None,
        )

    def over(self, earlier: "ReadOptions") -> "ReadOptions":
        """Fill in what was left out from how the file was last read."""
        # Asking for a field takes back an earlier order to read the file as plain text.
        kept_format = None if self.field and earlier.format == "text" else earlier.format
        return ReadOptions(
            self.encoding or earlier.encoding or "utf-8",
            self.format or kept_format,
            self.field or earlier.field,
            self.strip or earlier.strip,
            (earlier.skip_ids if self.skip_ids is None else self.skip_ids) or None,
            self.sentences or earlier.sentences,
            earlier.keeps_markup,
        )

    def used_by(self, format: str) -> list[object]:
        """The values of those options that choose the text of a file in this format."""
        return [getattr(self, name) for name, meant in USES.items() if format in meant]

    def require_used(self, formats: Iterable[str]) -> None:
        """Refuse an option that means nothing to any file, reading `formats` only as needed."""
        unused = {name: meant for name, meant in USES.items() if getattr(self, name)}
        seen = set()
        for format in formats if unused else ():
            seen.add(format)
            if not (
                unused := {name: meant for name, meant in unused.items() if format not in meant}
            ):
                return
        for name, meant in unused.items() if seen else ():
            raise OptionError(
                f"--{name.replace('_', '-')} ({name}= in Python) applies to no file here: it is "
                f"for {', '.join(meant)}, and the input is {', '.join(sorted(seen))}. Leave it "
                "out, or name the format with --format."
            )
