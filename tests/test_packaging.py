import os
import shutil
import subprocess
import sys
import zipfile

from support import ROOT, T, write


def test_the_wheel_works_from_an_unrelated_folder(tmp_path):
    left_out = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=left_out)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    site = tmp_path / "site 100%"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"ngramstore"}
    for module in (ROOT / "store").rglob("*.py"):
        assert (site / "ngramstore" / module.relative_to(ROOT / "store")).exists()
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


def test_the_quickstart_tour():
    tour = [sys.executable, ROOT / "scripts" / "tour.py"]
    lines = subprocess.run(tour, check=True, capture_output=True, text=True).stdout.splitlines()
    before, after = (line.split("=")[-1] for line in lines if "P(" in line)
    assert float(before) != float(after)
    for content in ("word", "¡!\n¿?"):
        subprocess.run([*tour, write("t.txt", content)], check=True, capture_output=True)
