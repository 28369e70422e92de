"""`serve`, which answers over HTTP."""

import sys
from importlib.util import find_spec
from typing import Any

import click

from ..errors import OptionError, install_advice
from ..server.settings import Limits, Settings
from .model_options import model_choice
from .options import Decorator, command, flag, parse_size, repeatable
from .output import print_result

_EXTRA = ("docstring_parser", "pydantic", "starlette", "uvicorn")


def _size(option: str, name: str, help: str) -> Decorator:
    default = f"{getattr(Limits, name) >> 20}M"
    return click.option(option, name, type=parse_size, default=default, metavar="SIZE", help=help)


@command
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free one.")
@flag("--writable", "Also take text and documents in, and remove them.")
@click.option("--host", default="127.0.0.1", help="Any other than loopback needs a token.")
@click.option(
    "--token", envvar="NGRAMSTORE_TOKEN", show_envvar=True, help="What clients must send."
)
@repeatable("--allow-origin", metavar="ORIGIN", help="Let this site's pages in. May be repeated.")
@repeatable("--allow-host", metavar="NAME", help="Answer to this name too. May be repeated.")
@click.option(
    "--timeout",
    "seconds",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=Limits.seconds,
    metavar="SECONDS",
    help="Stop a request that takes longer.",
)
@_size("--max-body", "body_bytes", "The largest request.")
@_size("--max-reply", "reply_bytes", "The largest reply.")
@click.option(
    "--max-rows", "rows", type=click.IntRange(1), default=Limits.rows, help="The most in a reply."
)
@_size("--memory", "memory_bytes", "The most for each process that reads.")
@model_choice
def serve(
    database: str,
    choice: dict[str, Any],
    port: int,
    writable: bool,
    host: str,
    token: str | None,
    allow_origin: tuple[str, ...] | None,
    allow_host: tuple[str, ...] | None,
    **limits: Any,
) -> None:
    """DB may be a frozen model. --model is for the requests that name none. Ctrl-C stops it.

    Example: ngramstore serve news.db --port 8000
    """
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise OptionError(f"Serving needs {missing[0]}. {install_advice('serve')}")
    from ..server import running
    from ..server.access import Access

    def announce(url: str) -> None:
        print_result({"url": url}, f"Serving {database} at {url}")
        sys.stdout.flush()

    access = Access(host, token, allow_origin or (), allow_host or ())
    choice = {name: value for name, value in choice.items() if (name, value) != ("order", None)}
    running.serve(Settings(database, choice, writable, Limits(**limits)), access, port, announce)
