"""What to do about the files that an ingest refuses, as a command that is ready to be pasted."""

import glob
import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PurePath

import click
from click.core import ParameterSource

from ..corpus.readers.documents import Document
from ..corpus.readers.options import USES, ReadOptions
from ..errors import InputError
from ..files.discovery import Input, find_inputs, has_pipe
from ..files.paths import label
from ..files.refusals import UndecodableError
from ..files.urls import is_url
from . import options
from .tables import printable

# These choose files, or are a sync's own. The others are repeated, since they may make the store.
_LEFT_OUT = ("encoding", "include", "exclude", "label_folders", "dry_run", "force")


@contextmanager
def file_remedies(database: str, paths: Sequence[str]) -> Iterator[None]:
    """Have an error over files give a line for each cause, and end in a command that works."""
    try:
        yield
    except InputError as error:
        context = click.get_current_context()
        given = context.params
        undecodable = error.files if isinstance(error, UndecodableError) else []
        # A URL may hold a password, and a pipe cannot be read again.
        if not (undecodable or error.file_errors) or any(map(is_url, paths)) or has_pipe(paths):
            raise
        found = {one.label: one for one in find_inputs(paths, given["include"], given["exclude"])}
        others = [str(one) for one in error.file_errors if not isinstance(one, UndecodableError)]
        lines = _causes(others, found)
        if undecodable:
            lines.append(UndecodableError(undecodable).causes)
        if error.file_errors:
            heading = (
                f"{len(error.file_errors):,} files cannot be ingested, so nothing was counted."
            )
            lines = [heading, *(f"- {line}" for line in lines)]

        by_encoding: dict[str, list[Input]] = {}
        for file in undecodable:
            by_encoding.setdefault(file.likely_encoding, []).append(found[file.name])
        refused = {_subject(message, found) for message in others}
        if commands := _commands(context, database, paths, found, by_encoding, refused):
            advice = "To count the rest without them, run:"
            if by_encoding:
                advice = (
                    f"An encoding is never guessed. If it is {' or '.join(by_encoding)}, run this"
                    f"{', which leaves out the other files above' * bool(refused)}; if not, put "
                    "the right one after --encoding:"
                )
            lines += [advice, " && ".join(commands)]
        elif by_encoding:
            lines[-1] = "- " * bool(error.file_errors) + str(UndecodableError(undecodable))
        raise click.ClickException("\n".join(map(printable, lines))) from None


def _subject(message: str, found: dict[str, Input]) -> str:
    """The file whose name starts a message, or an empty string."""
    starts = (message[: end.start()] for end in re.finditer("[ ,:]", message))
    return max((start for start in starts if start in found), key=len, default="")


def _causes(messages: list[str], found: dict[str, Input]) -> list[str]:
    """Files that fail in the same words share a line."""
    by_cause: dict[str, list[str]] = {}
    for message in messages:
        name = _subject(message, found)
        by_cause.setdefault(message.removeprefix(name), []).append(name)
    return [
        first + cause + f" The same goes for {', '.join(rest)}." * bool(rest)
        for cause, (first, *rest) in by_cause.items()
    ]


def _commands(
    context: click.Context,
    database: str,
    paths: Sequence[str],
    found: dict[str, Input],
    by_encoding: dict[str, list[Input]],
    refused: set[str],
) -> list[str]:
    """The files of other encodings first, then all but the refused ones. Empty if none would do."""
    given, name = context.params, context.command.name or ""
    if given.get("dry_run") or "" in refused or len(refused) == len(found):
        return []
    if len(by_encoding) == 1 and sum(map(len, by_encoding.values())) == len(found):
        again = _options(context, ("encoding",))
        return [_line(name, database, paths, [*again, "--encoding", *by_encoding])]
    if by_encoding and given["encoding"]:  # Given again, it would outrank what they remember.
        return []
    patterns = _patterns(found, refused)
    left = find_inputs(paths, given["include"], [*given["exclude"], *patterns])
    if {file.label for file in left} != found.keys() - refused:
        return []
    excluded = [word for pattern in patterns for word in ("--exclude", pattern)]
    return [
        *(_ingest(context, database, *group) for group in by_encoding.items()),
        _line(name, database, paths, [*_options(context, ()), *excluded]),
    ]


def _patterns(found: dict[str, Input], refused: set[str]) -> list[str]:
    """For each refused file, its suffix if no other file has that, or else its name or path."""
    others = [PurePath(found[name].path.lower()) for name in found.keys() - refused]
    taken = {one.suffix for one in others} | {one.name for one in others} | {""}
    patterns = set()
    for name in refused:
        path = PurePath(found[name].path)
        if path.suffix.lower() not in taken:
            patterns.add(f"*{glob.escape(path.suffix.lower())}")
        else:
            is_unique = path.name.lower() not in taken
            patterns.add(glob.escape(path.name if is_unique else found[name].below or name))
    return sorted(patterns)


def _ingest(context: click.Context, database: str, encoding: str, files: list[Input]) -> str:
    """The command for these files alone. An option that applies to none would be refused."""
    given = context.params
    reading = ReadOptions("latin-1", given["format"], given["field"], skip_ids=given["skip_ids"])
    formats = set()
    for file in files:
        with suppress(InputError):
            formats.add(Document(file.content(), reading).format)
    unused = [name for name, meant in USES.items() if formats and formats.isdisjoint(meant)]
    kept = _options(context, [*_LEFT_OUT, *unused])
    return _line("ingest", database, [file.path for file in files], [*kept, "--encoding", encoding])


def _options(context: click.Context, left_out: Sequence[str]) -> list[str]:
    """The options that were typed."""
    typed = []
    for option in context.command.params:
        name = option.name or ""
        is_typed = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if isinstance(option, click.Option) and is_typed and name not in left_out:
            value = context.params.get(name, True)
            if option.is_flag:
                typed.append(option.opts[0] if value else option.secondary_opts[0])
            else:
                typed += [
                    f"{option.opts[0]}={one}" for one in (value if option.multiple else [value])
                ]
    return typed


def _line(command: str, database: str, paths: Sequence[str], given: list[str]) -> str:
    names = (f"./{path}" if path.startswith("-") else path for path in (database, *paths))
    words = ["ngramstore", command, *map(label, names), *given]
    return subprocess.list2cmdline(words) if options.ON_WINDOWS else shlex.join(words)
