"""`score_file` and `select`, which pass a file of documents through a model."""

from typing import Any

from ..files.paths import PathLike
from ..tasks import filtering
from ..tasks.filtering import FilterReport
from .model import Model


def score_file(
    model: Model,
    path: PathLike,
    output: PathLike,
    *,
    prefix: str = "",
    workers: int | None = None,
    **reading: Any,
) -> FilterReport:
    """Copy a file's records, and add the four figures of `score_documents` to each.

    Args:
        model: The model to score by.
        path: JSON Lines, CSV, TSV, Parquet, or text with a document on each line.
        output: The file to write, in the same format. `-` is standard output.
        prefix: Put before the new fields' names, such as `lm_`.
        workers: How many processes score a long file; by default one for each core.
        reading: `field`, and the other options of `read_lines`.

    >>> from pathlib import Path
    >>> _ = Path("pets.csv").write_text("id,text\\n1,the cat sat\\n2,sat the the\\n")
    >>> score_file(model, "pets.csv", "scored.csv", field="text")
    FilterReport(read=2, written=2)
    """
    return filtering.score_file(model, path, output, prefix, workers, reading)


def select(
    model: Model,
    path: PathLike,
    output: PathLike,
    *,
    max_perplexity: float | None = None,
    best: float | None = None,
    against: Model | None = None,
    workers: int | None = None,
    **reading: Any,
) -> FilterReport:
    """Copy the records that are most like a model's text, unchanged and in their order.

    A record with no text is never kept.

    Args:
        model: A model of the kind of text that is wanted.
        path, output, workers, reading: As for `score_file`.
        max_perplexity: Keep no record whose perplexity under `model` is higher.
        best: Keep only the best: so many if it is an int, or this share of all if a float.
        against: A model of general text. Records are then ranked by the difference of the two
            cross-entropies (Moore-Lewis). Without `best`, those likelier under `model` are kept.

    >>> from pathlib import Path
    >>> _ = Path("lines.txt").write_text("the cat sat down\\nsat the the\\n")
    >>> select(model, "lines.txt", "kept.txt", best=1)
    FilterReport(read=2, written=1)
    """
    models = [model] if against is None else [model, against]
    return filtering.select(list(models), path, output, max_perplexity, best, workers, reading)
