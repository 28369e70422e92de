"""Write figures.json, with what KenLM's `lmplz` and `query` make of train.txt and test.txt.

Usage: python make_figures.py FOLDER_OF_KENLM_PROGRAMS

The kept figures are from KenLM 0.3.0. The text is sentences from this project's manual. `lmplz`
runs without --discount_fallback, so it fails unless every discount is really estimated. The text
ends with a word that occurs once, since KenLM otherwise puts one n-gram of each lower order into
the counts of counts by its raw count.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def run(program, *arguments, text):
    command = [Path(sys.argv[1], program), *map(str, arguments)]
    with (HERE / text).open() as lines:
        return subprocess.run(command, stdin=lines, capture_output=True, text=True, check=True)


def figures(order, arpa):
    log = run("lmplz", "-o", order, "-S", "50M", "--arpa", arpa, text="train.txt").stderr
    printed = run("query", arpa, text="test.txt").stdout
    discounts = re.findall(r"D1=(\S+) D2=(\S+) D3\+=(\S+)", log)
    perplexity, known = map(float, re.findall(r"Perplexity .*:\s(\S+)", printed))
    return {
        "order": order,
        "discounts": [list(map(float, row)) for row in discounts],
        "perplexity": perplexity,
        "perplexity_known": known,
        "scores": list(map(float, re.findall(r"Total: (\S+)", printed))),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows = [json.dumps(figures(order, Path(folder, "m.arpa"))) for order in (2, 3, 4)]
    (HERE / "figures.json").write_text("[\n" + ",\n".join(rows) + "\n]\n")
