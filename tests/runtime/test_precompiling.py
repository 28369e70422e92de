"""After `precompile`, what users do needs no compiler, wherever they may write."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, python, write, zipf_corpus

pytestmark = pytest.mark.slow

USES = """
import numba, ngramstore
from ngramstore import FrozenModel, KneserNey, Store, WittenBell, mix
from ngramstore.compat import kenlm

with numba.core.event.install_recorder("numba:run_pass") as passes:
    for order, tokenizer in [(2, "words"), (4, "whitespace"), (6, "chars")]:
        with Store.create(f"{order}.db", order=order, tokenizer=tokenizer) as store:
            store.ingest_files("text.txt")
            store.ingest([["é", "w"]])
            if tokenizer != "chars":
                store.export_counts(f"{order}.counts")
                Store.create(":memory:", order=order).import_counts(f"{order}.counts")
            ngramstore.ClassBased(store, classes=5).score("w1 w2")
            mixed = mix([KneserNey(store), WittenBell(store)])
            models = [KneserNey(store).freeze(min_counts=2), mixed.freeze(compact=True)]
        for model in models:
            model.save("m.frozen")
            for model in (model, FrozenModel.load("m.frozen")):
                model.score("w1 w2. W3"), model.score("w1 w2"), model.score(["w"])
                model.score_many(["w1, w2"] * 50), model.explain("w1"), model.generate(seed=1)
                model.predict("w"), model.advance(model.start(), "w")
                model.to_arpa("m.arpa", max_ngrams=400)
        FrozenModel.from_arpa("m.arpa").evaluate(["w1"])
        decoder, state = kenlm.Model("m.frozen"), kenlm.State()
        decoder.BeginSentenceWrite(state)
        decoder.BaseScore(state, "w", kenlm.State())
print(sorted({event.data["qualname"] for _, event in passes.buffer}))
"""


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The environment of a container, and the report of the command that built it."""
    folder = tmp_path_factory.mktemp("image")
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-m", "ngramstore", "precompile", "--no-portable", "--json"]
    report = json.loads(subprocess.check_output(command, env=environment))
    # A copy of the package with no machine code in it, so that only the command's is found.
    left_out = shutil.ignore_patterns("__pycache__")
    for source, target in [("store", ""), ("migrations", "migrations"), ("queries", "queries")]:
        shutil.copytree(ROOT / source, folder / "ngramstore" / target, ignore=left_out)
    for kept in map(Path, report["folders"]):
        package, module = kept.name.rpartition("_")[0], next(kept.iterdir()).name.partition(".")[0]
        (source,) = (folder / "ngramstore").rglob(f"{package}/{module}.py")
        shutil.copytree(kept, source.with_name("__pycache__"))
    return folder, report


def test_every_kernel_in_the_source_is_compiled(image):
    """If this fails for a new kernel, call it from `_work_out` in store/api/precompiling.py."""
    sources = (path.read_text("utf-8") for path in (ROOT / "store").rglob("*.py"))
    uses = re.findall(r"^\s*@compiled|njit\b", "\n".join(sources), re.MULTILINE)
    assert uses.count("njit") == 2, "only runtime/jit.py may call numba.njit"
    assert (image[1]["kernels"], image[1]["missed"]) == (len(uses) - 2, [])


def without_root_powers(command):
    if os.name != "posix" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("needs permissions that hold")
    return ["setpriv", "--bounding-set=-dac_override", *command] if os.geteuid() == 0 else command


@pytest.fixture
def read_only(image):
    folders = [path for path in [image[0], *image[0].rglob("*")] if path.is_dir()]
    for path in folders:
        path.chmod(0o555)
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    yield {**inherited, "PYTHONPATH": str(image[0]), "XDG_CACHE_HOME": str(image[0])}
    for path in folders:
        path.chmod(0o755)


def test_nothing_is_compiled_afterwards_though_no_cache_is_writable(read_only):
    write("text.txt", "\n".join(map(" ".join, zipf_corpus(1, 1000))))
    check = "import os; assert ngramstore.__file__.startswith(os.environ['PYTHONPATH'])"
    command = without_root_powers(python(USES + check))
    assert subprocess.check_output(command, env=read_only, text=True) == "[]\n"


def test_code_that_cannot_be_kept_is_an_error(image, read_only):
    (kernel,) = (image[0] / "ngramstore").rglob("encoder._expand.*")
    whole = kernel.read_bytes()
    kernel.write_bytes(b"")
    command = without_root_powers(
        [sys.executable, "-m", "ngramstore", "precompile", "--no-portable"]
    )
    done = subprocess.run(command, env=read_only, capture_output=True, text=True)
    kernel.write_bytes(whole)
    assert done.returncode == 1
    assert "NUMBA_CACHE_DIR" in done.stderr
