"""Telling a caller how far a long job has come."""

from collections.abc import Callable

# Told a stage's name and the share of it that is done, or None where that cannot be known.
Progress = Callable[[str, float | None], None]


def silent(stage: str, share: float | None) -> None:
    """The `Progress` that shows nothing."""
