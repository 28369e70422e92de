"""The command group, and the one place where errors become messages."""

import sys
import warnings

import click

from ..errors import NgramStoreError
from . import (
    analysis_commands,
    frozen_commands,
    model_commands,
    sql_commands,
    store_commands,
    task_commands,
    tuning_commands,
)
from .output import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ngramstore")
def app() -> None:
    """Keep n-gram counts in a SQLite file, and ask it for probabilities."""


for module in (
    store_commands,
    model_commands,
    tuning_commands,
    task_commands,
    frozen_commands,
    sql_commands,
    analysis_commands,
):
    for command in module.COMMANDS:
        app.add_command(command)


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
