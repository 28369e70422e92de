"""The start of the text, for advice on how to read it."""

_SAMPLE_BYTES = 1 << 15


class Sample:
    """Keeps the first bytes of all that is added, as `start`."""

    def __init__(self) -> None:
        self.start = b""

    def add(self, passage: bytes) -> None:
        """Take as much of a passage as there is room for."""
        self.start += passage[: _SAMPLE_BYTES - len(self.start)]
