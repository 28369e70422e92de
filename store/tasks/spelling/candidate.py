"""The record of one word that may have been meant."""

from typing import NamedTuple


class Alternative(NamedTuple):
    """A word, or two, that may have been meant. The last three fields are of the slip."""

    # As it would be written in the text, and as the model has it.
    text: str
    tokens: tuple[str, ...]
    # Its count, and its share of the stores' text.
    seen: int
    prior: float
    # The chance of the slip, by the corrector's channel.
    channel: float = 0.0
    # How much likelier the slip is from someone who is unsure of the spelling.
    habit: float = 0.0
    # The same for someone who takes one word for another.
    mix_up: float = 0.0

    @property
    def score(self) -> float:
        """Its chance with no context, from the writer who is likeliest to make the slip."""
        return self.prior + self.channel + max(self.habit, self.mix_up, 0)
