"""The manual's examples run, and print what it says. Each page runs in order, in one folder."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import ngramstore
from ngramstore.cli.app import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(example):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", example, re.MULTILINE):
        environment = {**os.environ, "PATH": path}
        done = subprocess.run(command, shell=True, capture_output=True, text=True, env=environment)
        shown = done.stdout + done.stderr
        assert doctest.OutputChecker().check_output(expected, shown, FLAGS), (command, shown)


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="the examples use a POSIX shell")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples(page):
    names = {}
    for language, example in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "console":
            run_console(example)
        else:
            test = doctest.DocTestParser().get_doctest(example, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


def test_every_command_option_and_public_name_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES if page.name != "reference.md")
    commands = [f"ngramstore {name} " for name in app.commands]
    options = [name for command in app.commands.values() for p in command.params for name in p.opts]
    wanted = [*commands, *(name for name in options if name.startswith("--")), *ngramstore.__all__]
    assert [name for name in wanted if name not in manual] == []
