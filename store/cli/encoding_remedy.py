"""The command that takes in files of another encoding, ready to be pasted."""

import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click
from click.core import ParameterSource

from ..corpus.readers.documents import Document
from ..corpus.readers.options import USES, ReadOptions
from ..errors import InputError
from ..files.discovery import Input, find_inputs
from ..files.paths import STANDARD_INPUT, label
from ..files.refusals import UndecodableError
from ..files.urls import is_url
from . import options
from .tables import printable

# These choose files, or are a sync's own. The others are repeated, since they may make the store.
_LEFT_OUT = ("encoding", "include", "exclude", "label_folders", "dry_run", "force")


@contextmanager
def encoding_remedy(database: str, paths: Sequence[str]) -> Iterator[None]:
    """Have an error over encodings end in a command: those files first, then all of them again."""
    context = click.get_current_context()
    try:
        yield
    except UndecodableError as error:
        given = context.params
        # A URL may hold a password, and a pipe cannot be read again.
        if given.get("dry_run") or any(is_url(path) or path == STANDARD_INPUT for path in paths):
            raise
        found = {one.label: one for one in find_inputs(paths, given["include"], given["exclude"])}
        by_encoding: dict[str, list[Input]] = {}
        for file in error.files:
            by_encoding.setdefault(file.likely_encoding, []).append(found[file.name])
        name = context.command.name or ""
        if len(error.files) == len(found) and len(by_encoding) == 1:
            again = _options(context, ("encoding",))
            commands = [_line(name, database, paths, [*again, "--encoding", *by_encoding])]
        elif given["encoding"]:  # Given again, it would outrank the one that they remember.
            raise
        else:
            commands = [_ingest(context, database, *group) for group in by_encoding.items()]
            commands.append(_line(name, database, paths, _options(context, ())))
        lines = [
            f"{error.causes} An encoding is never guessed. If it is {' or '.join(by_encoding)}, "
            "run this; if not, put the right one after --encoding:",
            " && ".join(commands),
        ]
        raise click.ClickException("\n".join(map(printable, lines))) from None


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
