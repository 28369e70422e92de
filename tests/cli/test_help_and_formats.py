import csv
import io
import json
import os
import shlex
import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner
from support import write

import ngramstore.cli
from ngramstore import KneserNey, Store
from ngramstore.cli import options
from ngramstore.cli.app import app, run

FORMULA = "=cmd|calc"


def ask(line, status=0, **settings):
    done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False, **settings)
    assert done.exit_code == status, done.output
    return done.stderr if status else done.stdout


def csv_rows(line):
    return list(csv.DictReader(io.StringIO(ask(line))))


@pytest.fixture
def filled(store):
    store.ingest(
        [f"the cat {FORMULA}", "the cat sat", "the kitten sat"] * 5, source="@a", corpus="x"
    )
    store.ingest(["the dog ran"], source="b")
    write("t.txt", "the cat sat\nthe kiten sat\n")
    write("nbest.tsv", f"1\t0\tthe cat\n1\t0\t{FORMULA}\n")
    return store


def test_help_lists_every_command_under_its_job_on_one_whole_line():
    modules = (f"ngramstore.cli.{found.name}" for found in iter_modules(ngramstore.cli.__path__))
    defined = {one.name for name in modules for one in vars(import_module(name)).values()
               if type(one) is click.Command}  # fmt: skip
    assert defined == set(app.commands)
    shown = ask("--help", terminal_width=78)
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    for name, command in app.commands.items():
        assert f"{name} {command.help.splitlines()[0]}" in lines
    assert lines[lines.index("Add text to a store:") + 1].startswith("ingest ")
    assert max(map(len, shown.splitlines())) < 80


@pytest.mark.slow
@pytest.mark.parametrize("name", app.commands)
def test_a_command_explains_its_options_and_has_an_example_that_parses(name):
    command = app.commands[name]
    assert [p.name for p in command.params if isinstance(p, click.Option) and not p.help] == []
    example = command.help.partition(f"Example: ngramstore {name} ")[2].partition(" > ")[0]
    command.make_context(name, shlex.split(example))
    assert "--json" in ask(f"{name} --help")


def test_help_loads_no_command():
    command = [sys.executable, "-X", "importtime", "-m", "ngramstore", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert "numpy" not in imports
    assert "sqlalchemy" not in imports


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        *("top s.db -n 2", "before s.db cat", "after s.db cat", "collocations s.db"),
        *("collocates s.db cat", "keywords s.db --corpus x", "concordance s.db cat"),
        *("frequency s.db cat", "uncertain s.db", "sql s.db 'SELECT * FROM bigrams'"),
        *("sources s.db", "predict s.db cat", "complete s.db 'the '", "correct s.db t.txt"),
        *("rank s.db nbest.tsv", "compare s.db t.txt --model katz", "count s.db 'the cat'"),
        *("info s.db", "prob s.db cat", "perplexity s.db t.txt"),
    ],
)
def test_csv_holds_what_json_does(filled, line):
    def text(value):
        if value and isinstance(value, list) and isinstance(value[0], list):
            return "|".join(word for word, _ in value)
        if isinstance(value, list):
            return " ".join(map(str, value))
        return "" if value is None else str(value)

    found = json.loads(ask(f"{line} --json"))
    records = found if isinstance(found, list) else [found]
    expected = [{name: text(value) for name, value in record.items()} for record in records]
    assert expected
    assert csv_rows(f"{line} --raw-csv") == expected
    for safe, record in zip(csv_rows(f"{line} --csv"), expected, strict=True):
        assert safe == {k: "'" * v.startswith(("=", "@")) + v for k, v in record.items()}


@pytest.mark.slow
def test_csv_of_results_that_json_nests(filled):
    model = KneserNey(filled)
    scores = [float(row["score"]) for row in csv_rows("score s.db t.txt --csv")]
    assert scores == pytest.approx([model.score("the cat sat"), model.score("the kiten sat")])
    terms = [row for row in csv_rows(f"explain s.db 'cat {FORMULA}' --csv") if row["place"] == "2"]
    assert {row["token"] for row in terms} == {f"'{FORMULA}"}
    assert sum(float(row["share"]) for row in terms) == pytest.approx(model.prob(FORMULA, "cat"))
    assert csv_rows("good-turing s.db --csv")[0]["ngrams"] == "3"
    assert csv_rows("stats s.db --csv")[0]["coverage_7"] == "1.0"
    sentences = ask("generate s.db -n 3 --seed 1").splitlines()
    rows = csv_rows("generate s.db -n 3 --seed 1 --raw-csv")
    assert [row["sentence"] for row in rows] == sentences
    tuned = csv_rows("tune s.db t.txt --model laplace --save =mine --csv")
    assert [row["tuning"] for row in tuned] == ["before", "after"]
    assert csv_rows("models s.db --csv") == [{"name": "'=mine"}]
    assert [row["lines"] for row in csv_rows("split t.txt --shares 50/50 --csv")] == ["1", "1"]


def test_csv_with_no_rows_has_its_header(store_t):
    assert ask("models s.db --csv").split() == ["name"]
    assert ask("sources s.db --csv").startswith("name,corpus,")


@pytest.mark.parametrize("flags", ["--csv --json", "--json --raw-csv", "--raw-csv --csv"])
def test_two_formats_are_refused_before_any_work(flags):
    write("t.txt", "a\nb\n")
    assert "only one of" in ask(f"split t.txt {flags}", status=2)
    assert not os.path.lexists("t.train.txt")


@pytest.fixture
def windows(monkeypatch):
    """Run a command as it runs there: no shell has expanded it, and click knows that."""
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(options, "ON_WINDOWS", True)
    monkeypatch.setattr("warnings.showwarning", None)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["ngramstore", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            run()
        assert stopped.value.code == 0

    return command


@pytest.mark.slow
def test_on_windows_only_paths_are_expanded(windows, store, capsys, monkeypatch, tmp_path):
    for name in ("a.txt", "b.txt", "a.log", "b.log", "docs/c.txt", "docs/c.log"):
        write(name, f"in {name}")
    windows('ingest s.db docs *.txt --exclude "*.log"')
    assert sorted(source.name for source in store.sources()) == ["a.txt", "b.txt", "docs/c.txt"]
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    capsys.readouterr()
    windows("top ~/s.db * -k 1")
    windows("sql s.db 'SELECT ?' $HOME")
    assert capsys.readouterr().out.split() == ["ngram", "count", "in", "3", "?", "$HOME"]
    store.ingest(["a note"], source="?.txt")
    windows("remove s.db ?.txt")
    assert len(store.sources()) == 3
    windows("remove s.db *.txt")
    assert [source.name for source in store.sources()] == ["docs/c.txt"]


@pytest.mark.slow
def test_commands_that_take_several_files_expand_patterns(windows, store, capsys):
    for name in ("part1", "part2", "part[1]"):
        with Store.create(f"{name}.db", order=2, tokenizer="whitespace") as part:
            part.ingest([f"in {name}"], source=name)
            part.export_counts(f"{name}.counts")
    write("t.txt", "in part1")
    windows("merge s.db part?.db part[1].db")
    assert store.count("in") == 3
    capsys.readouterr()
    windows("compare part?.db t.txt --model kneser-ney --order 2 --json")
    windows("mix out.arpa part?.db --json")
    windows("import new.db part?.counts --json")
    compared, mixed, imported = map(json.loads, capsys.readouterr().out.splitlines())
    assert len(compared) == len(mixed["weights"]) == len(imported["added"]) == 2
