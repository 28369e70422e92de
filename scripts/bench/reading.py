"""A folder of web pages, on all cores and on one."""

import html
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Row

from ngramstore.runtime.memory import cores

LINES_A_PAGE = 200


def write_pages(lines: list[str], folder: Path) -> None:
    """Real pages have several times more markup than text."""
    folder.mkdir()
    for start in range(0, len(lines), LINES_A_PAGE):
        paragraphs = (
            " ".join(f'<span class="word">{html.escape(word)}</span>' for word in line.split())
            for line in lines[start : start + LINES_A_PAGE]
        )
        body = "".join(f"<div><p>{paragraph}</p></div>\n" for paragraph in paragraphs)
        (folder / f"{start}.html").write_text(f"<!DOCTYPE html><body>{body}", "utf-8")


def reading(bench: Bench) -> Iterator[Row]:
    pages, store = bench.folder / "pages", bench.folder / "pages.db"
    write_pages(bench.lines("brown.train") * 2, pages)
    command = [sys.executable, "-m", "ngramstore", "ingest", store, pages]
    bench.time_ingest("brown", 1)  # Fills numba's cache.
    ours = bench.median(lambda: bench.time_command(store, command))
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(every)})
    try:
        alone = bench.median(lambda: bench.time_command(store, command))
    finally:
        os.sched_setaffinity(0, every)
    yield Row(f"ingest a folder of HTML, {cores()} cores", ours, "ours, on one core", alone, 1.3)
