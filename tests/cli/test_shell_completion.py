"""The Tab key, pressed in real shells on a pseudo-terminal."""

import os
import select
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support import write

from ngramstore.cli.app import app

SHELLS = {
    "bash": (["--norc"], 'eval "$(ngramstore --completion bash)"'),
    "zsh": (["-f"], 'autoload -Uz compinit; compinit -uD; eval "$(ngramstore --completion zsh)"'),
    "fish": (["--no-config", "--private"], "ngramstore --completion fish | source"),
}
COMPLETED = {
    "conco": "concordance",
    "top ne": "top news.db",
    "ingest news.db --excl": "ingest news.db --exclude",
    "ingest news.db news.db my": "ingest news.db news.db my notes.txt",
    "collocations news.db --measure p": "collocations news.db --measure pmi",
    "collocations news.db --measure=p": "collocations news.db --measure=pmi",
    "top news.db --stop-words=ne": "top news.db --stop-words=news.db",
    "count news.db ne": "count news.db ne",
}


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    flags, setup = SHELLS[shell]
    write("news.db", ""), write("my notes.txt", "")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "HOME": str(tmp_path), "TERM": "vt100"}
    environment |= {"EDITOR": "emacs", "VISUAL": "emacs"}
    keyboard, terminal = os.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)

    def enter(keys):
        """Type a line, and wait until it has run."""
        os.write(keyboard, f"{keys}; echo END''ED\r".encode())
        shown = b""
        while b"ENDED" not in shown:
            assert select.select([keyboard], [], [], 60)[0], shown
            shown += os.read(keyboard, 4096)

    # Opening the terminal in a new session makes it the shell's own, which fish insists on.
    launch = ["sh", "-c", f'exec "$@" <{os.ttyname(terminal)}', "sh", shell, *flags, "-i"]
    with subprocess.Popen(launch, env=environment, start_new_session=True, **streams) as process:
        try:
            enter(setup)
            for typed in COMPLETED:
                # Ctrl-A and Ctrl-E go to the line's ends, to echo it in place of running it.
                enter(f"ngramstore {typed}\t\x01echo \x05 >> out")
        finally:
            process.kill()
            os.close(keyboard), os.close(terminal)
    lines = Path("out").read_text().splitlines()
    assert lines == [f"ngramstore {line}" for line in COMPLETED.values()]


def offered(line):
    environment = {"_NGRAMSTORE_COMPLETE": "line_complete", "TYPED": f"ngramstore {line}"}
    done = CliRunner().invoke(app, prog_name="ngramstore", env=environment)
    return [line.split("\t")[0] for line in done.output.splitlines() if line]


def test_candidates():
    assert offered("") == list(app.commands)
    assert offered("plot s.db z") == ["zipf"]
    assert offered("compare s.db --model witten") == ["witten-bell", "witten-bell-backoff"]
    assert offered("correct s.db --accept missing.txt --js") == ["--json"]


@pytest.mark.parametrize("name", app.commands)
def test_every_file_is_completed_as_one(name):
    assert offered(f"{name} ") == ["/"] * (name != "precompile")  # Which takes no file.
    for parameter in app.commands[name].params:
        if parameter.metavar == "FILE" or parameter.name in ("out", "file", "new", "dev", "test"):
            assert isinstance(parameter.type, click.Path)
