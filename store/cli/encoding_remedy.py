"""The command that takes in files of another encoding, ready to be pasted."""

import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click
from click.core import ParameterSource

from ..errors import InputError
from ..files.discovery import find_inputs
from ..files.paths import STANDARD_INPUT, label
from ..files.refusals import UndecodableError
from ..files.urls import is_url
from . import options

# These choose files, or are a sync's own. The others are repeated, since they may make the store.
_LEFT_OUT = ("encoding", "include", "exclude", "dry_run", "force")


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
        found = {f.label: f.path for f in find_inputs(paths, given["include"], given["exclude"])}
        by_encoding: dict[str, list[str]] = {}
        for file in error.files:
            by_encoding.setdefault(file.likely_encoding, []).append(found.get(file.name, file.name))
        name = context.command.name or ""
        if len(error.files) == len(found) and len(by_encoding) == 1:
            again = _options(context, ("encoding",))
            commands = [_line(name, database, paths, [*again, "--encoding", *by_encoding])]
        elif given["encoding"]:  # Given again, it would outrank the one that they remember.
            raise
        else:
            kept = _options(context, _LEFT_OUT)
            commands = [
                _line("ingest", database, files, [*kept, "--encoding", encoding])
                for encoding, files in by_encoding.items()
            ]
            commands.append(_line(name, database, paths, _options(context, ())))
        raise InputError(
            f"{error.causes} An encoding is never guessed. If it is {' or '.join(by_encoding)}, "
            f"run this; if not, put the right one after --encoding:\n{' && '.join(commands)}"
        ) from None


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
