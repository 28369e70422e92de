"""A store's settings and sizes."""

from dataclasses import asdict, dataclass

from ..database.handle import Database
from .named import run_query


@dataclass(frozen=True)
class StoreInfo:
    """What `Store.info` gives. The fields up to `drop` are the options of `Store.create`.

    Attributes:
        fixed_vocabulary: Whether the store was given a list of words, and counts others as `<unk>`.
        sentences: How many sentences were counted.
        tokens: How many tokens those have, without the sentence marks.
        words: How many distinct words the store knows, without the marks.
        sources: How many files and other named sources it holds.
        revision: A number that grows with each change.
        ngrams: The distinct n-grams of each order. `ngrams[0]` is for single words.
    """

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
    sentence_rule: str
    rules: tuple[str, ...]


def summarise(database: Database) -> StoreInfo:
    """Answer `Store.info`."""
    with database.reading() as connection:
        ((sentences, tokens, words, sources, revision),) = run_query(connection, "sizes")
        ngrams = dict(run_query(connection, "orders"))
    settings = asdict(database.settings)
    settings["sentence_rule"] = settings.pop("sentences")
    del settings["subwords"]
    return StoreInfo(
        **settings,
        sentences=sentences,
        tokens=tokens,
        words=words,
        sources=sources,
        revision=revision,
        ngrams=[ngrams.get(n, 0) for n in range(1, database.settings.order + 1)],
    )
