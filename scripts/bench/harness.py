"""What the groups of benchmarks share: corpora, builds, timing and the result row."""

import gzip
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from peers import KENLM_BIN


class Row(NamedTuple):
    """Less is better on both sides. The target is met if peer / ours reaches it."""

    job: str
    ours: float
    peer_name: str
    peer: float
    target: float | None
    unit: str = "s"


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


def usage(command: list[object]) -> Usage:
    """Run a command and watch its memory, on Linux. Mapped files count as the disk's cache."""
    os.sync()
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        status = Path(f"/proc/{process.pid}/status")
        while process.poll() is None:
            if found := re.search(r"RssAnon:\s*(\d+)", status.read_text()):
                peak = max(peak, int(found[1]) * 1024)
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Usage(time.perf_counter() - start, peak)


@dataclass
class Bench:
    corpora: Path
    folder: Path
    repeat: int
    _kenlm_steps: dict[tuple[str, int], list[float]] = field(default_factory=dict)

    def text(self, name: str) -> Path:
        """A corpus such as `mixed.train`, decompressed so that neither side pays for that."""
        path = self.folder / f"{name}.txt"
        if not path.exists():
            path.write_bytes(gzip.decompress((self.corpora / f"{name}.txt.gz").read_bytes()))
        return path

    def lines(self, name: str) -> list[str]:
        return self.text(name).read_text("utf-8").splitlines()

    def median(self, measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(self.repeat))

    def store(self, corpus: str, order: int) -> Path:
        path = self.folder / f"{corpus}{order}.whitespace.db"
        if not path.exists():
            self.time_ingest(corpus, order)
        return path

    def store_copy(self, corpus: str, order: int) -> Path:
        copy = shutil.copyfile(self.store(corpus, order), self.folder / "copy.db")
        os.sync()
        return copy

    def time_ingest(self, corpus: str, order: int, tokenizer: str = "whitespace") -> float:
        path = self.folder / f"{corpus}{order}.{tokenizer}.db"
        command = [sys.executable, "-m", "ngramstore", "ingest", path, self.text(f"{corpus}.train")]
        return self.time_command(path, [*command, "--order", order, "--tokenizer", tokenizer])

    def kenlm(self, corpus: str, order: int) -> Path:
        self.kenlm_seconds(corpus, order)
        return self.folder / f"{corpus}{order}.bin"

    def kenlm_seconds(self, corpus: str, order: int) -> float:
        return sum(self.kenlm_steps(corpus, order))

    def kenlm_steps(self, corpus: str, order: int) -> list[float]:
        """The times of lmplz and of build_binary."""
        if (corpus, order) not in self._kenlm_steps:
            runs = zip(*(self.time_kenlm(corpus, order) for _ in range(self.repeat)), strict=True)
            self._kenlm_steps[corpus, order] = list(map(statistics.median, runs))
        return self._kenlm_steps[corpus, order]

    def time_kenlm(self, corpus: str, order: int) -> tuple[float, float]:
        arpa, binary = self.folder / "model.arpa", self.folder / f"{corpus}{order}.bin"
        estimate = [KENLM_BIN / "lmplz", "-S", "1G", "-o", order, "-T", self.folder]
        estimate += ["--text", self.text(f"{corpus}.train"), "--arpa", arpa]
        estimate += ["--discount_fallback"]  # Copies of a text have odd counts of counts.
        build = [KENLM_BIN / "build_binary", arpa, binary]
        return self.time_command(arpa, estimate), self.time_command(binary, build)

    def time_command(self, output: Path, command: list[object]) -> float:
        output.unlink(missing_ok=True)
        os.sync()  # Or one run would pay for flushing the last one's files.
        arguments = list(map(str, command))
        return seconds(lambda: subprocess.run(arguments, check=True, capture_output=True))
