"""How the user asks for a file to be read."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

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
USES |= dict.fromkeys(("meta", "id_field", "weight_field"), RECORD_FORMATS)


def _name(option: str, given: object) -> str | None:
    if given is None:
        return None
    if not isinstance(given, str | int) or not str(given).strip() or not str(given).isprintable():
        raise OptionError(f"Cannot use {given!r} as {option}. Give a name, or other plain text.")
    return str(given).strip()


def _names(option: str, given: object) -> tuple[str, ...] | None:
    if given is None:
        return None
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    names = filter(None, (_name(option, one) for one in several))
    return tuple({name.lower(): name for name in names}.values())


# What becomes of the earlier text under a name that is used again.
Reused = Literal["replace", "keep"]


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
        meta: The fields of each record to keep as metadata.
        id_field: The field that a record is known by.
        weight_field: The field that says how many times a record counts.
        name_pattern: A regular expression whose named groups take metadata from the path.
        date_format: How dates are written, for `strptime`.
        as_text: The fields that are text, even where they look like numbers or dates.
    """

    encoding: str | None = None
    format: str | None = None
    field: str | None = None
    strip: str | None = None
    skip_ids: bool | None = None
    sentences: str | None = None
    keeps_markup: bool | None = None
    meta: tuple[str, ...] | None = None
    id_field: str | None = None
    weight_field: str | None = None
    name_pattern: str | None = None
    date_format: str | None = None
    as_text: tuple[str, ...] | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "ReadOptions":
        """Those of a method's arguments that are named as these options are, checked."""
        return cls._make(map(arguments.get, cls._fields)).checked()

    @property
    def kept_meta(self) -> list[str]:
        """A field called id that is the id needs no second column."""
        has_id = (self.id_field or "").lower() == "id"
        return [name for name in self.meta or () if not (has_id and name.lower() == "id")]

    @property
    def other_fields(self) -> list[str]:
        """Those that are read besides the text. With any, each record is a document."""
        return [*self.kept_meta, *filter(None, (self.id_field, self.weight_field))]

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
            meta=_names("meta", self.meta),
            as_text=_names("as_text", self.as_text),
            id_field=_name("id_field", self.id_field),
            weight_field=_name("weight_field", self.weight_field),
            date_format=_name("date_format", self.date_format),
        )

    @lru_cache  # noqa: B019 (asked for each file, of a few small tuples)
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
            (earlier.meta if self.meta is None else self.meta) or None,
            self.id_field or earlier.id_field,
            self.weight_field or earlier.weight_field,
            self.name_pattern or earlier.name_pattern,
            self.date_format or earlier.date_format,
            self.as_text or earlier.as_text,
        )

    def used_by(self, format: str) -> list[object]:
        """The values of those options that choose the text of a file in this format."""
        typing = [self.date_format, self.as_text] if self.meta and format in RECORD_FORMATS else []
        return [getattr(self, name) for name, meant in USES.items() if format in meant] + typing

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
