"""The command group, and the one place where errors become messages."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

from ..errors import NgramStoreError
from .output import printable

# A module is imported only if none before it has the command. The first three need no model.
_MODULES = ("ingest", "source", "analysis", "store", "model", "tuning", "task", "frozen", "sql")


class _Commands(Mapping[str, click.Command]):
    def _each(self) -> Iterator[click.Command]:
        for name in _MODULES:
            yield from import_module(f".{name}_commands", __package__).COMMANDS

    def __getitem__(self, name: str) -> click.Command:
        for command in self._each():
            if command.name == name:
                return command
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (str(command.name) for command in self._each())

    def __len__(self) -> int:
        return sum(1 for _ in self._each())


@click.group(
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="ngramstore")
def app() -> None:
    """Keep n-gram counts in a SQLite file, and ask it for probabilities."""


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


def run() -> None:
    warnings.showwarning = _show_warning
    try:
        app(prog_name="ngramstore")
    except NgramStoreError as error:
        message = str(error)
    except MemoryError:
        message = "Out of memory. Close other programs, or give ingest a smaller --memory."
    except OSError as error:
        message = f"{error.strerror or error}. Check the disk, and where the output goes."
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(1)
