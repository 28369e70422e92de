"""Arguments and options that commands share."""

import re
from collections.abc import Callable
from datetime import timedelta

import click

Command = Callable[..., None]

database = click.argument("database", metavar="DB")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
encoding = click.option(
    "--encoding", default="utf-8", help="The text's encoding.  [default: utf-8]"
)


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", text.upper())
    if not match:
        raise ValueError(f"{text!r} is not a size. Write it as 500M or 2G.")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def parse_age(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(s|min|h|d|w|y)", text.lower())
    if not match:
        raise ValueError(f"{text!r} is not an age. Write it as 90s, 10min, 12h, 30d, 8w or 1y.")
    seconds = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_557_600}
    return timedelta(seconds=float(match[1]) * seconds[match[2]])


memory = click.option("--memory", type=parse_size, default="1G", metavar="SIZE", show_default=True)
