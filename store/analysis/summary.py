"""A store's settings and sizes."""

from dataclasses import asdict, dataclass

from ..database.handle import Database
from .named import run_query


@dataclass(frozen=True)
class StoreInfo:
    """`ngrams[n - 1]` is the number of distinct n-grams."""

    order: int
    tokenizer: str
    lowercase: bool
    keep_text: bool
    pattern: str | None
    language: str | None
    map_digits: bool
    drop: tuple[str, ...]
    fixed_vocabulary: bool
    sentences: int
    tokens: int
    words: int
    sources: int
    revision: int
    ngrams: list[int]


def summarise(database: Database) -> StoreInfo:
    with database.reading() as connection:
        ((sentences, tokens, words, sources, revision),) = run_query(connection, "sizes")
        ngrams = dict(run_query(connection, "orders"))
    return StoreInfo(
        **asdict(database.settings),
        sentences=sentences,
        tokens=tokens,
        words=words,
        sources=sources,
        revision=revision,
        ngrams=[ngrams.get(n, 0) for n in range(1, database.settings.order + 1)],
    )
