"""Saved machine code is used again only if it is whole, and was made from today's source."""

import io
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import pytest
from support import ROOT, write

from ngramstore import KneserNey, Store

pytestmark = pytest.mark.slow

RELEASE = "5769569"

CALLEES = """
from typing import NamedTuple
import numpy as np
from ngramstore.runtime.jit import compiled, inlined
from .constants import SCALE

TABLE = np.array([0, 100])

class Pair(NamedTuple):
    low: int
    high: int

@inlined
def scaled(x): return x * SCALE

@compiled
def shifted(x): return x + 1000

@compiled
def looked_up(x): return TABLE[x]
"""
CALLERS = """
from ngramstore.runtime.jit import compiled
from . import callees
from .callees import Pair, looked_up, scaled

@compiled
def by_constant(x): return scaled(x)

@compiled
def by_module(x): return callees.shifted(x)

@compiled
def by_array(x): return looked_up(x)

@compiled
def by_field(pair): return pair.low

KERNELS = by_constant, by_module, by_array, by_field

def report():
    print(by_constant(1), by_module(1), by_array(1), by_field(Pair(1, 2)))
    print(sum(len(kernel.stats.cache_hits) for kernel in KERNELS))
"""
ANSWERS = "10 1001 100 1"


def python(*arguments, program=sys.executable):
    # Python's own cache would miss an edit that keeps a file's size, within a second.
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    environment = {**inherited, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": ""}
    environment["XDG_CACHE_HOME"] = str(Path("user cache").resolve())
    command = [program, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def run(before="", after=""):
    """The answers of the four kernels, and how many of them came from the cache."""
    answers, hits = python("-c", f"{before}\nfrom sums import callers\n{after}\ncallers.report()")
    return answers, int(hits)


def edit(path, old, new):
    source = Path(path).read_text("utf-8")
    assert old in source
    Path(path).write_text(source.replace(old, new), "utf-8")


@pytest.fixture
def kernels():
    for name, source in {"constants": "SCALE = 10", "callees": CALLEES, "callers": CALLERS}.items():
        write(f"sums/{name}.py", source)


def test_a_kernel_follows_all_that_it_uses_from_other_files(kernels):
    assert run() == (ANSWERS, 0)
    assert run() == (ANSWERS, 4)
    edit("sums/constants.py", "10", "20")
    edit("sums/callees.py", "x + 1000", "x + 2000")
    edit("sums/callees.py", "[0, 100]", "[0, 200]")
    edit("sums/callees.py", "low: int\n    high: int", "high: int\n    low: int")
    assert run() == ("20 2001 200 2", 0)


def test_an_upgrade_under_a_running_program_leaves_nothing_stale(kernels):
    assert run(after="open('sums/constants.py', 'w').write('SCALE = 20')") == (ANSWERS, 0)
    assert run() == ("20 1001 100 1", 3)


def test_code_for_any_processor_serves_this_one(kernels):
    assert run("import os; os.environ['NUMBA_CPU_NAME'] = 'generic'") == (ANSWERS, 0)
    assert run() == (ANSWERS, 4)


def test_a_package_can_move_with_its_kernels(kernels, monkeypatch):
    run()
    shutil.copytree("sums", "elsewhere/sums")
    monkeypatch.chdir("elsewhere")
    assert run() == (ANSWERS, 4)


def test_a_kernel_that_has_not_run_is_named(kernels):
    code = """
from sums.callers import *
from ngramstore.runtime.jit import unused_kernels
by_module(1), by_constant(1), by_array(1)
print(*unused_kernels("sums"))
"""
    assert python("-c", code) == python("-c", code) == ["sums.callers.by_field"]
    with Path("sums/callers.py").open("a") as file:
        file.write("def directly(): return callees.shifted(1.5)")
    assert python("-c", code) == ["sums.callees.shifted sums.callers.by_field"]


def test_damaged_files_are_compiled_again_and_mended(kernels):
    run()
    emptied, cut, flipped, blocked = sorted(Path("sums/__pycache__").glob("callers.*"))
    emptied.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:1000])
    damaged = bytearray(flipped.read_bytes())
    damaged[600] ^= 1
    flipped.write_bytes(damaged)
    blocked.unlink()
    blocked.mkdir()
    assert run() == (ANSWERS, 0)
    assert run() == (ANSWERS, 4)


@pytest.mark.parametrize(
    ("change", "hits"),
    [
        ("del numba.core.compiler.CompileResult._reduce", 0),
        ("del numba.core.compiler.CompileResult._rebuild", 0),
        ("del numba.core.codegen.CPUCodegen.magic_tuple", 0),
        ("del numba.core.cpu._options_mixin._nrt", 4),
    ],
)
def test_a_numba_without_a_private_name_costs_only_time(kernels, change, hits):
    assert run(f"import numba; {change}") == (ANSWERS, 0)
    assert run(f"import numba; {change}") == (ANSWERS, hits)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_another_thread_compiles(kernels):
    fork = """
import os, signal, threading, numba
compiling = threading.Event()
class Listener(numba.core.event.Listener):
    def on_start(self, event): compiling.set()
    def on_end(self, event): pass
numba.core.event.register("numba:compile", Listener())
threading.Thread(target=callers.by_array, args=[1]).start()
compiling.wait()
if os.fork():
    os._exit(bool(os.wait()[1]))
signal.alarm(60)
"""
    assert run(after=fork)[0] == ANSWERS


TEXT = ["the cat sat down", "the cat ran", "the dog sat up"]
SCORING = f"""
import sys, ngramstore
assert ngramstore.__file__.startswith(sys.prefix)
with ngramstore.Store.create(":memory:") as store:
    store.ingest({TEXT})
    frozen = ngramstore.KneserNey(store).freeze()
for _ in range(2):  # The second call goes through a kernel that calls other files' kernels.
    print(frozen.score("the cat sat up"))
"""


class Environment:
    """A virtual environment that borrows its dependencies from this one."""

    def __init__(self, folder):
        venv.create(folder, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
        self.program, self.site = Path(paths["scripts"], "python"), Path(paths["purelib"])
        borrowed = [path for path in sys.path if path.endswith("-packages")]
        (self.site / "borrowed.pth").write_text("\n".join(borrowed))

    def install(self, source):
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
        python("-m", "pip", "install", "--no-compile", *offline, source, program=self.program)

    def scores(self):
        return list(map(float, python("-I", "-B", "-c", SCORING, program=self.program)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("upgrade")


@pytest.fixture(scope="module")
def environment(folder):
    return Environment(folder / "environment")


@pytest.fixture(scope="module")
def source(folder):
    left_out = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    return shutil.copytree(ROOT, folder / "source", ignore=left_out)


@pytest.fixture(scope="module")
def right():
    with Store.create(":memory:") as store:
        store.ingest(TEXT)
        return pytest.approx([KneserNey(store).score("the cat sat up")] * 2, rel=1e-6)


def test_installing_over_the_last_release(environment, source, right):
    command = ["git", "-C", ROOT, "archive", RELEASE]
    archive = shutil.which("git") and subprocess.run(command, capture_output=True).stdout
    if not archive:
        pytest.skip(f"commit {RELEASE} is absent")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall("release", filter="data")
    environment.install("./release")
    assert environment.scores() == right
    cached = list(environment.site.rglob("*.nbc"))
    environment.install(source)
    assert cached and all(path.exists() for path in cached)
    assert environment.scores() == right


def test_an_upgrade_that_changes_only_a_callee(environment, source, right):
    if not list(environment.site.rglob("*.kernel")):
        environment.install(source)
        assert environment.scores() == right
    # Every log probability and backoff is read through this function.
    with (environment.site / "ngramstore/frozen/lookup.py").open("a") as file:
        file.write("\n@inlined\ndef _float(cells, place): return np.float32(0)\n")
    assert environment.scores() == [0, 0]
