"""How the user asks for a file to be read."""

from typing import NamedTuple

from ...errors import OptionError
from ...files.decoding import codec_name

# In these, `field` chooses the text, and `strip` takes markup out of it.
RECORD_FORMATS = ("jsonl", "csv", "tsv", "parquet", "xlsx")
FIELD_FORMATS = (*RECORD_FORMATS, "xml", "conllu", "tagged")
# These say where their paragraphs end, and are slow to parse.
PROSE_FORMATS = ("html", "xml", "markdown", "rtf", "docx", "pdf")
FORMATS = tuple(dict.fromkeys(["text", *FIELD_FORMATS, *PROSE_FORMATS, "srt", "vtt"]))
MARKUPS = ("html", "markdown")
SENTENCE_RULES = ("auto", "lines", "prose")


class ReadOptions(NamedTuple):
    """How the user asked for a file to be read. None leaves it to the file.

    Args:
        encoding: Its encoding, or several with commas between, of which the first that fits is used.
        format: One of `FORMATS`.
        field: The field, column or element that holds the text.
        strip: The markup to take out of a field: "html" or "markdown".
        skip_ids: Whether each line of plain text starts with an id, as Kaldi's do.
        sentences: "lines" if each line is a sentence, "prose" to find them, or "auto".
    """

    encoding: str | None = None
    format: str | None = None
    field: str | None = None
    strip: str | None = None
    skip_ids: bool | None = None
    sentences: str | None = None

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
        names = [] if self.encoding is None else self.encoding.split(",")
        return self._replace(
            encoding=",".join(map(codec_name, names)) or None,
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
        )

    def require_used(self, formats: set[str]) -> None:
        """Refuse an option that means nothing to any file, given the `formats` of them all."""
        uses = {"field": FIELD_FORMATS, "strip": RECORD_FORMATS, "skip_ids": ("text",)}
        for name, meant in uses.items():
            if getattr(self, name) and formats and formats.isdisjoint(meant):
                raise OptionError(
                    f"--{name.replace('_', '-')} ({name}= in Python) applies to no file here: it is "
                    f"for {', '.join(meant)}, and the input is {', '.join(sorted(formats))}. Leave "
                    "it out, or name the format with --format."
                )
