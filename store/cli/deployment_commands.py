"""`precompile`, which readies an installation."""

from dataclasses import asdict

import click

from ..api import precompiling
from .options import as_json
from .output import print_result


@click.command()
@as_json
@click.option(
    "--portable/--no-portable",
    default=True,
    help="Also compile for other processors than this machine's.",
)
def precompile(portable: bool) -> None:
    """No later process then waits for the compiler, even if it can write nowhere.

    Example: ngramstore precompile
    """
    report = precompiling.precompile(portable)
    lines = [f"Compiled {report.kernels - len(report.missed)} kernels into:", *report.folders]
    lines += [f"Left for its first use: {name}" for name in report.missed]
    print_result(asdict(report), lines)
