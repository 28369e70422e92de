"""Refusing an option that is given twice, where click would keep only its last value."""

from collections import defaultdict
from copy import copy

import click


def refuse_repeats(command: click.Command, arguments: list[str], parent: click.Context) -> None:
    """An option that may be repeated as `KEY=VALUE` takes one value for each key."""
    given = _all_values(command, arguments, parent)
    for option in command.params:
        if not isinstance(option, click.Option):
            continue
        name = "/".join([max(option.opts, key=len), *option.secondary_opts])
        values = defaultdict(list)
        for value in dict.fromkeys(given.get(option.name or "", ())):
            if not option.multiple:
                values[name].append(value)
            elif "=" in (option.metavar or ""):
                key, _, setting = str(value).partition("=")
                values[f"{name} {key.lstrip(':').replace('-', '_')}"].append(setting)
        for subject, several in values.items():
            if len(set(several)) > 1:
                raise click.UsageError(
                    f"{subject} takes one value, but was given {' and '.join(map(repr, several))}. "
                    "Give it once, or run the command once for each.",
                    click.Context(command, parent, command.name),
                )


def _all_values(
    command: click.Command, arguments: list[str], parent: click.Context
) -> dict[str, list[object]]:
    """Parse the arguments as if every option could be repeated."""
    twin = click.Command(command.name, params=list(map(copy, command.params)))
    for option in twin.params:
        option.multiple = isinstance(option, click.Option)
    lenient = click.Context(twin, parent, resilient_parsing=True)
    return twin.make_parser(lenient).parse_args(list(arguments))[0]
