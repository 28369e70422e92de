"""`prob`, `logprob` and `score` as functions in SQL."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from ..database.read.user_sql import Functions
from ..errors import InputError

if TYPE_CHECKING:
    from ..models.base import BaseModel

# How many texts each takes before the name of a model.
_TEXTS = {"prob": 2, "logprob": 2, "score": 1}


def model_functions(
    load: Callable[[str | BaseModel], BaseModel], default: str | BaseModel
) -> Functions:
    """A model is loaded when it is first used, so a query that needs none works on any store."""
    loaded = cache(load)

    def call(name: str, *arguments: object) -> float | None:
        size = _TEXTS[name]
        if not 1 <= len(arguments) <= size + 1 or bytes in map(type, arguments):
            raise InputError(
                f"Cannot call {name}() like that. Write prob(word, context), "
                "logprob(word, context) or score(text), each on text, then any model's name."
            )
        if None in arguments:
            return None
        model = loaded(str(arguments[size]) if len(arguments) > size else default)
        texts: list[str | list[str]] = list(map(str, arguments[:size]))
        # The store may hold words that its tokenizer would split.
        if name != "score" and len(model.tokenizer.tokens(texts[0])) > 1:
            texts[0] = [str(arguments[0])]
        result: float = getattr(model, name)(*texts)
        return result

    return {name: partial(call, name) for name in _TEXTS}
