"""Arguments and options that commands share, and the decorators that make a command."""

import glob
import os
import re
from collections.abc import Callable, Iterable
from functools import reduce, wraps
from typing import Any

import click

from ..corpus.readers.options import FORMATS, MARKUPS, SENTENCE_RULES
from ..errors import InputError
from .output import choose_format

Command = Callable[..., None]
Decorator = Callable[[Any], Any]

ON_WINDOWS = os.name == "nt"


class _Path(click.Path):
    """A name that the shell completes as a file's. The library says what is wrong with it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return os.path.expanduser(value) if ON_WINDOWS else value  # noqa: PTH111 (keeps URLs whole)


PATH = _Path()


def expanded(paths: Iterable[str]) -> list[str]:
    """Put the files that a pattern matches in its place, since Windows' shells do not."""
    found = []
    for path in paths:
        matches = [] if os.path.lexists(path) else glob.glob(path, recursive=True)  # noqa: PTH207
        found += sorted(matches) or [path]
    return found


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator."""
    return lambda function: reduce(lambda inner, add: add(inner), reversed(decorators), function)


def path(name: str, metavar: str | None = None, **settings: Any) -> Decorator:
    """An argument that names a file or folder."""
    return click.argument(name, type=PATH, metavar=metavar, **settings)


def file_option(name: str, help: str, **settings: Any) -> Decorator:
    """An option that names a file."""
    return click.option(name, type=PATH, metavar="FILE", help=help, **settings)


def flag(name: str, help: str, **settings: Any) -> Decorator:
    """An option that takes no value."""
    return click.option(name, is_flag=True, help=help, **settings)


def repeatable(*names: str, metavar: str, help: str) -> Decorator:
    """An option that gives a tuple of its values, or None if it was left out."""
    return click.option(
        *names, metavar=metavar, help=help, multiple=True, callback=lambda _, __, all: all or None
    )


def model_names(ctx: click.Context, option: click.Parameter, typed: str) -> list[str]:
    """What the shell offers after --model."""
    from ..api.catalogue import BUILT_IN  # Most commands need no model.

    return [name for name in BUILT_IN if name.startswith(typed)]


def models(help: str) -> Decorator:
    """--model, for the commands that take several."""
    return click.option(
        "--model", "models", metavar="NAME", multiple=True, shell_complete=model_names, help=help
    )


def parse_size(text: str) -> int:
    """The bytes in a size such as `500M`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", text.upper())
    if not match:
        raise ValueError(f"{text!r} is not a size. Write it as 500M or 2G.")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def _format(name: str, help: str) -> Decorator:
    return flag(name, help, expose_value=False, callback=choose_format)


database = path("database", "DB")
as_json = _format("--json", "Print JSON.")
as_csv = together(
    _format("--csv", "Print CSV that is safe in a spreadsheet."),
    _format("--raw-csv", "Print CSV with every text exactly as it is."),
)
encoding = click.option("--encoding", default="utf-8", help="The text's encoding.")
memory = click.option(
    "--memory", type=parse_size, default="1G", metavar="SIZE", help="How much memory to work in."
)
order = click.option("--order", type=int, help="The n-grams' length.  [default: the store's]")


_READING = {
    "field": click.option("--field", help="The field or column with the text."),
    "format": click.option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help="As for ingest, if not guessed.",
    ),
    "encoding": click.option("--encoding", help="The text's encoding.  [default: utf-8]"),
    "strip": click.option("--strip", type=click.Choice(MARKUPS), help="Markup inside the field."),
    "skip_ids": flag("--skip-ids", "Leave out the id that starts each line."),
    "sentences": click.option(
        "--sentences", type=click.Choice(SENTENCE_RULES), help="Whether each line is a sentence."
    ),
    "include": repeatable("--include", metavar="GLOB", help="Of a folder, read only such files."),
    "exclude": repeatable("--exclude", metavar="GLOB", help="Skip such files and folders."),
}


def _refuse_text_for_file(file: str | None) -> None:
    """Several words with nothing of a path or a pattern about them are the text itself."""
    if file and " " in file and not re.search(r"[/\\*[]|\.\w", file) and not glob.glob(file):  # noqa: PTH207
        raise InputError(
            f"There is no file named {file!r}. To give the text itself, send it to standard input "
            "and write - for the file, as in `echo TEXT | ngramstore "
            f"{click.get_current_context().info_name} DB -`."
        )


def text_input(function: Command) -> Command:
    """Add ingest's options for reading text, and pass on those that were given as `reading`.

    They are keyword arguments of `read_lines`.
    """

    @together(*_READING.values())
    @wraps(function)
    def command(*positional: Any, **arguments: Any) -> None:
        given = {name: value for name in _READING if (value := arguments.pop(name))}
        _refuse_text_for_file(arguments.get("file"))
        function(*positional, reading=given, **arguments)

    return command  # type: ignore[no-any-return]


def command(function: Command) -> click.Command:
    """Make a command that takes DB first, and --json. It needs a line in `app._JOBS` too."""
    return click.command()(database(as_json(function)))


# For a command that prints rows or figures.
rows_command = together(command, as_csv)
