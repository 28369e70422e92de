"""Telling people what a command did to a store."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import click

from ..reports import ImportReport, IngestReport, MergeReport, RemovalReport
from .output import plural, print_json, printable

_MOST_NAMES = 10


def print_report(
    report: IngestReport | MergeReport | RemovalReport,
    outcomes: Mapping[str, Sequence[str]],
    verb: str,
    *,
    as_json: bool,
) -> None:
    if as_json:
        print_json(asdict(report))
        return
    print_outcomes(outcomes, _MOST_NAMES)
    click.echo(f"{verb} {plural(report.sentences, 'sentence')}, {plural(report.tokens, 'token')}.")


def print_import(report: ImportReport, *, as_json: bool) -> None:
    if as_json:
        print_json(asdict(report))
        return
    outcomes = {
        "Skipped, already in and unchanged": report.unchanged,
        "Skipped, already in under another name": report.moved,
        "Skipped, no counts of its own": report.ignored,
        "Changed, so its earlier counts were replaced": report.replaced,
    }
    print_outcomes(outcomes, _MOST_NAMES)
    skipped = {
        "with a part-of-speech tag": report.tagged,
        "above the store's order": report.longer,
        "with a sentence mark inside": report.crossing,
        "with a word that this store drops": report.dropped,
    }
    for reason, rows in skipped.items():
        if rows:
            click.echo(f"Skipped {plural(rows, 'row')} {reason}.")
    click.echo(f"Imported {_by_order(report.rows) or 'no n-grams'}.")
    if implied := _by_order(report.implied):
        click.echo(f"Counts implied by longer n-grams: {implied}.")
    if not report.is_complete:
        click.echo(
            "Before using a model, import the files that hold those, or pass --derive-lower."
        )


def _by_order(sizes: list[int]) -> str:
    return ", ".join(plural(size, f"{n}-gram") for n, size in enumerate(sizes, 1) if size)


def print_outcomes(outcomes: Mapping[str, Sequence[str]], most: int | None = None) -> None:
    for outcome, names in outcomes.items():
        for name in names[:most]:
            click.echo(f"{outcome}: {printable(name)}")
        if most and len(names) > most:
            click.echo(f"{outcome}: {len(names) - most:,} more")
