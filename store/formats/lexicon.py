"""A lexicon for a speech decoder: each word, and the tokens that spell it."""

from collections.abc import Iterable

from ..errors import OptionError
from ..files.outputs import compressing
from ..files.paths import PathLike
from ..models.base import BaseModel
from ..text.marks import MARK_SPELLINGS
from .trimming import access_to


def write_lexicon(
    model: BaseModel, path: PathLike, letters: Iterable[str] | None, word_end: str
) -> int:
    if model.tokenizer.name in ("chars", "subwords"):
        raise OptionError(
            f"This model's tokens are {model.tokenizer.name}, so it has no words to list. Use a "
            "lexicon-free decoder, or a model of words."
        )
    known = None if letters is None else set(letters) - {word_end}

    def letter(own: str) -> str | None:
        if known is None:
            return None if own.isspace() or own == word_end else own
        forms = own, own.upper(), own.lower()
        return next((form for form in forms if form in known and not form.isspace()), None)

    words = sorted(set(model.vocabulary) - MARK_SPELLINGS.keys())
    spellings = {word: list(map(letter, word)) for word in words}
    lines = [
        f"{word}\t{' '.join(filter(None, [*spelling, word_end]))}\n"
        for word, spelling in spellings.items()
        if all(spelling)
    ]
    if not lines:
        raise OptionError(
            "None of the model's words can be spelled with these letters. Give the acoustic "
            "model's labels, and a model of its language."
        )
    with compressing(path, access=access_to(model)) as file:
        file.write("".join(lines).encode())
    return len(lines)
