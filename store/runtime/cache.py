"""A cache of bounded size that threads can share without a lock."""

from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class BoundedCache(Generic[Key, Value]):
    def __init__(self, most: int) -> None:
        self._most = most
        self._entries: dict[Key, Value] = {}

    def entries(self) -> dict[Key, Value]:
        """A dict to read and add to. A full one is replaced, so whoever holds it loses nothing."""
        if len(self._entries) > self._most:
            self._entries = {}
        return self._entries
