"""The SHA-256 of a text and of its first parts, in one pass."""

import hashlib
from collections.abc import Iterable


class Digest:
    """`prefixes` gains the digest of the first n bytes, for each n of `sizes` that is reached."""

    def __init__(self, sizes: Iterable[int] = ()) -> None:
        self._hash = hashlib.sha256()
        self._sizes = sorted(sizes, reverse=True)
        self.prefixes: dict[int, str] = {}
        self.size = 0
        self.is_finished = False

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def update(self, block: bytes | memoryview) -> None:
        """An empty block is the end of the text."""
        self.is_finished = not block
        while self._sizes and (cut := self._sizes[-1] - self.size) <= len(block):
            self._hash.update(block[:cut])
            block, self.size = memoryview(block)[cut:], self._sizes.pop()
            self.prefixes[self.size] = self.sha256
        self._hash.update(block)
        self.size += len(block)
