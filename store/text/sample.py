"""The start of the text, for advice on how to read it."""

_SAMPLE_BYTES = 1 << 15


class Sample:
    def __init__(self) -> None:
        self.start = b""

    def add(self, passage: bytes) -> None:
        self.start += passage[: _SAMPLE_BYTES - len(self.start)]
