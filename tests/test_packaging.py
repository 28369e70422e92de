import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from support import ROOT, T, write

from ngramstore.errors import install_advice


def test_the_advice_for_an_extra_installs_just_its_libraries():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    readme = (ROOT / "README.md").read_text("utf-8")
    for extra in extras.keys() - {"dev"}:
        names = " ".join(re.match(r"[\w.-]+", library)[0] for library in extras[extra])
        assert f"`pip install {names}`" in install_advice(extra)
        assert f"| `{extra}` |" in readme


@pytest.mark.slow
def test_the_wheel_works_from_an_unrelated_folder(tmp_path):
    left_out = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=left_out)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    built = subprocess.run(build, check=True, capture_output=True)
    assert b"would be ignored" not in built.stdout + built.stderr
    site = tmp_path / "site 100%"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"ngramstore"}
    for folder, installed in {
        "store": "",
        "migrations": "migrations",
        "queries": "queries",
    }.items():
        files = [path.relative_to(source / folder) for path in (source / folder).rglob("*.*")]
        assert [
            name for name in files if not (site / "ngramstore" / installed / name).exists()
        ] == []
    code = f"""
import sys
import ngramstore
with ngramstore.Store.create("t.db") as store:
    store.ingest_files(["t.txt"])
    assert store.info().tokens == 4
ours = [module for name, module in sys.modules.items() if name.startswith("ngramstore")]
assert all(module.__file__.startswith({str(site)!r}) for module in ours)
"""
    write("t.txt", "\n".join(T))
    environment = {**os.environ, "PYTHONPATH": str(site)}
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)


def tour(*arguments):
    command = [sys.executable, ROOT / "scripts" / "tour.py", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode()


@pytest.mark.slow
def test_the_quickstart_shows_the_three_uses(cli):
    text = "Él said the weather.\r\nIn the weather report\r\n\r\nthe weather turned.\r\nThe end"
    shown = tour(write("my t.txt", text.encode("latin-1")), "--encoding", "latin-1")
    assert re.findall(r'"the weather" occurs (\d)', shown) == ["2", "3"]
    assert "3  the weather" in shown
    assert "In  [the weather]  report" in shown
    assert re.search(r"complete\('said the we'\)\s+weather ", shown)
    assert re.search(r"correct\('said the waether'\)\s+said the weather\s", shown)
    suggested = re.findall(r"^ +ngramstore (.*?)\r?$", shown.partition("try next")[2], re.MULTILINE)
    assert "turned" in "".join(cli(*shlex.split(line)) for line in suggested)


@pytest.mark.slow
@pytest.mark.parametrize("content", [None, "word", "¡!\n¿?", "\x07 hello 世界"])
def test_the_quickstart_on_other_texts(content):
    shown = tour() if content is None else tour(write("t.txt", content))
    assert "What to try next" in shown
    assert "\x07" not in shown
