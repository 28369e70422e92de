"""The list of commands, and the one place where errors become messages."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from inspect import cleandoc

import click
from click.shell_completion import CompletionItem

from ..errors import NgramStoreError
from .completion import SCRIPTS
from .repeats import refuse_repeats
from .tables import printable
from .usage_hints import usage_hints

# Each job's heading, the module that holds its commands, and the sentence that opens each one's
# help. With these, --help and the Tab key can list the commands without loading any.
_JOBS = {
    ("Add text to a store", "ingest_commands"): {
        "ingest": "Count files, folders, URLs or standard input.",
        "sync": "Keep a store in step with a folder.",
        "import": "Add counts that another tool made.",
    },
    ("Manage what a store holds", "source_commands"): {
        "sources": "List the files and other sources that were counted.",
        "remove": "Take sources out, as if they were never ingested.",
        "forget": "Erase a word everywhere.",
        "metadata": "Change the metadata of documents.",
        "merge": "Add other stores to a store.",
        "derive": "Make a new store from another, without the files.",
    },
    ("Search the text", "search_commands"): {
        "count": "Print how often an n-gram occurs.",
        "before": "List the words that come before a phrase.",
        "after": "List the words that come after a phrase.",
        "concordance": "Show each occurrence of a phrase in its context.",
        "collocates": "List the words that occur near a phrase.",
        "frequency": "Count a phrase in each source, document or group.",
        "trend": "Follow phrases by year or any other field, or plot them.",
        "dispersion": "Measure how evenly phrases are spread, or plot it.",
    },
    ("Study the text", "analysis_commands"): {
        "top": "List the most frequent n-grams.",
        "similar": "List the words that are used like a given one.",
        "collocations": "List the pairs or triples of words that go together.",
        "keywords": "List the words or phrases that mark one text out from another.",
        "uncertain": "List the contexts whose next word is hardest to guess.",
        "stats": "Print tokens, types, hapaxes and the top words' coverage.",
        "plot": "Draw a chart of a store or a model.",
    },
    ("Find shared passages", "overlap_commands"): {
        "overlap": "Find what other texts share with the store's.",
        "duplicates": "Find what the store's documents share with each other.",
    },
    ("Ask in SQL", "sql_commands"): {
        "sql": "Run a query that only reads.",
        "publish": "Show a model's probabilities to any SQLite client.",
        "unpublish": "Drop a published model's views.",
        "index": "Keep counts by year, author or another field.",
    },
    ("Score text", "scoring_commands"): {
        "prob": "Print the probability of a word after a context.",
        "score": "Print a log10 score for each line of a file.",
        "select": "Keep the records that are most like a model's text.",
        "perplexity": "Measure how well a model predicts a file.",
        "explain": "Show what a sentence's probability is made of.",
        "good-turing": "Print Good-Turing counts and Katz's discounts.",
    },
    ("Predict", "prediction_commands"): {
        "predict": "List the likeliest next words.",
        "complete": "Suggest how to finish what is being typed.",
        "generate": "Print sentences sampled from a model.",
        "rank": "Rescore lists of candidate sentences.",
    },
    ("Check spelling", "spelling_command"): {
        "correct": "Print a file with its spelling corrected.",
    },
    ("Choose a model", "tuning_commands"): {
        "split": "Split a file into parts for training and testing.",
        "tune": "Fit a model's parameters to held-out text.",
        "compare": "Compare estimators and orders by perplexity.",
        "models": "List or delete the models saved in a store.",
    },
    ("Write a model to a file", "export_commands"): {
        "freeze": "Write a read-only model that scores fast.",
        "export": "Write an ARPA file, or a store's counts.",
        "mix": "Merge several models into one file.",
        "lexicon": "Write each word with its spelling, for a speech decoder.",
    },
    ("Serve apps and browsers", "serve_command"): {
        "serve": "Answer over HTTP, with a page to explore the store.",
    },
    ("Deploy", "deployment_commands"): {
        "precompile": "Compile the inner loops now, as for a container image.",
    },
    ("Look after a store", "maintenance_commands"): {
        "info": "Print the settings and sizes of a store or model file.",
        "check": "Verify a store or model, or repair a store.",
        "backup": "Copy a store, even while it is being written.",
        "restore": "Put a backup in place of a store, even while it is in use.",
        "journal": "Show or set the journal mode that a store rests in.",
        "compact": "Give free space back to the disk.",
    },
}
_SUMMARIES = {name: summary for job in _JOBS.values() for name, summary in job.items()}
_MAY_NEED_NO_STORE = ("scoring_commands", "prediction_commands", "deployment_commands")


@cache
def _load(name: str) -> click.Command:
    module = {name: module for (_, module), job in _JOBS.items() for name in job}[name]
    if module not in _MAY_NEED_NO_STORE:
        # From further down a chain of imports this took up to 25 ms longer.
        import_module("..api.store", __package__)
    defined = vars(import_module(f".{module}", __package__)).values()
    (command,) = (one for one in defined if isinstance(one, click.Command) and one.name == name)
    command.help = f"{_SUMMARIES[name]}\n\n{cleandoc(command.help or '')}"
    return command


class _Commands(Mapping[str, click.Command]):
    """Imports a command's module when the command is first wanted."""

    def __getitem__(self, name: str) -> click.Command:
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_SUMMARIES)

    def __len__(self) -> int:
        return len(_SUMMARIES)


class _ByJob(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "help" and not ctx.resilient_parsing:
            if not args[1:]:
                click.echo(ctx.get_help())
                ctx.exit()
            args = [args[1], "--help"]
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            refuse_repeats(command, arguments, ctx)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> object:
        with usage_hints():
            return super().invoke(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _SUMMARIES))
        for (job, _), summaries in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), text) for name, text in summaries.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = (name for name in _SUMMARIES if name.startswith(incomplete))
        commands = [CompletionItem(name, help=_SUMMARIES[name]) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)


def _print_completion(ctx: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell and not ctx.resilient_parsing:
        click.echo(SCRIPTS[shell])
        ctx.exit()


@click.group(
    cls=_ByJob,
    commands=_Commands(),
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
    epilog="`ngramstore COMMAND --help` gives a command's options and an example.",
)
@click.version_option(package_name="ngramstore")
@click.option(
    "--completion",
    type=click.Choice(list(SCRIPTS)),
    callback=_print_completion,
    help="Print the script that turns on completion.",
)
def app(completion: None) -> None:
    """Keep n-gram counts in a SQLite file, and ask it for probabilities."""


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


def run() -> None:
    """Run the command that `sys.argv` names, and exit with its status."""
    warnings.showwarning = _show_warning
    try:
        # On Windows click would expand * in every argument, even in `--exclude "*.log"` or in SQL.
        app(prog_name="ngramstore", windows_expand_args=False)
    except NgramStoreError as error:
        message = str(error)
    except MemoryError:
        message = "Out of memory. Close other programs, or give ingest a smaller --memory."
    except OSError as error:
        message = f"{error.strerror or error}. Check the disk, and where the output goes."
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(1)
