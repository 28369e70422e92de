"""Commands that run SQL on a store, or prepare it for other SQLite clients."""

import click

from ..api.analysis import DEFAULT_MODEL, view_name
from ..api.public import Model, Store, read_lines
from . import options
from .model_options import store_model_command
from .output import print_json
from .rows import print_rows, row_formats


def _named_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"write {text!r} as NAME=VALUE")
    return name.removeprefix(":"), value


@store_model_command()
@click.argument("query")
@click.argument("values", metavar="[VALUE]...", nargs=-1)
@click.option(
    "--param",
    "named",
    type=_named_value,
    multiple=True,
    metavar="NAME=VALUE",
    help="The text for :NAME in the query.",
)
@row_formats
def sql(
    store: Store,
    model: Model,
    query: str,
    values: tuple[str, ...],
    named: tuple[tuple[str, str], ...],
    form: str,
) -> None:
    """Run a QUERY that only reads (- is standard input), with a VALUE as text for each ?.

    It may call prob(word, context), logprob(word, context) and score(text).

    Example: ngramstore sql news.db "select * from bigrams where w1 = ?" new
    """
    if values and named:
        raise click.UsageError("Give either values for ? or --param, not both.")
    if query == "-":
        query = "\n".join(read_lines(query))
    with store.stream(query, dict(named) or values, model=model) as found:
        print_rows(found.columns, found.rows, form)


def _report(as_json: bool, fields: dict[str, object], message: str) -> None:
    if as_json:
        print_json(fields)
    else:
        click.echo(message)


@store_model_command(writes_with="name")
@click.option("--name", default="", help="What to call the view.  [default: as the model]")
def publish(store: Store, model: Model, name: str, as_json: bool) -> None:
    """Create views of a model's probabilities that any SQLite client can read.

    Example: ngramstore publish news.db --model kneser-ney
    """
    name = name or view_name(click.get_current_context().params["model"] or DEFAULT_MODEL)
    lookups, seen = store.publish(model, name)
    message = f"Published {lookups} for lookups, and {seen} for browsing."
    _report(as_json, {"views": [lookups, seen]}, message)


@click.command()
@options.database
@click.argument("name")
@options.as_json
def unpublish(database: str, name: str, as_json: bool) -> None:
    """Drop a published model's views.

    Example: ngramstore unpublish news.db kneser_ney
    """
    with Store.open(database) as store:
        store.unpublish(name)
    _report(as_json, {"unpublished": view_name(name)}, f"Dropped {view_name(name)}.")


@click.command()
@options.database
@click.option("--drop", is_flag=True, help="Remove the index.")
@options.as_json
def index(database: str, drop: bool, as_json: bool) -> None:
    """Index n-grams by their last words, for `before` and patterns such as "* york".

    Example: ngramstore index news.db
    """
    with Store.open(database) as store:
        store.index(drop=drop)
    _report(as_json, {"indexed": not drop}, "Dropped the index." if drop else "Indexed.")


COMMANDS = (sql, publish, unpublish, index)
