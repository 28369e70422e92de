"""Adding a remedy where click says only that a command has too few or too many arguments."""

from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def usage_hints() -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        help = " ".join(((error.ctx and error.ctx.command.help) or "").split())
        lines = [error.format_message()]
        if isinstance(error, click.MissingParameter):
            if "for standard input" in help:
                lines.append("To read standard input, give - as the file.")
        elif error.message.startswith("Got unexpected extra argument"):
            lines.append("Put quotes round a phrase, a pattern with * or a name with spaces.")
        else:
            raise
        _, heading, example = help.partition("Example: ")
        raise click.UsageError("\n".join([*lines, heading + example]).strip(), error.ctx) from None
