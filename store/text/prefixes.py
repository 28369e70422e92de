"""Finding words by their start, among words that are sorted by code point."""


def prefix_range(prefix: str) -> tuple[str, str]:
    """The lowest and the highest string that starts with it."""
    return prefix, prefix + "\U0010ffff" * 2
