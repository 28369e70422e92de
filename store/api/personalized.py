"""`Personalized`: a model for each user, in one call."""

import os
from typing import Any

from ..database.settings import tokenizer_options
from ..database.write.retokenize import retokenize_if_blank
from ..errors import OptionError
from ..files.paths import PathLike
from ..models.joint import comparable
from ..models.personalized import PersonalModel
from .model import Model
from .models import KneserNey
from .store import Store


class Personalized(PersonalModel, Model):
    """A base model that learns from one person. Ingest what they write into `model.store`.

    Their text starts with next to no weight, and earns more as it grows. After a word that
    only they have used, it has at least half. `complete` and the corrector offer such a word only
    from its second use.

    Args:
        base: The model that everybody shares.
        personal_store: The person's store, or its path, where it is made if it is missing. One that
            has no text yet takes the base's tokenizer.
        pace: How many times over each personal token counts towards the weight. `tune` fits it.

    >>> mine = Personalized(model, ":memory:")
    >>> report = mine.store.ingest(["the weasel ran", "a weasel sat"])
    >>> mine.complete("the w")[0].text
    'weasel'
    """

    def __init__(self, base: Model, personal_store: Store | PathLike, *, pace: float = 1.0) -> None:
        if not isinstance(base, Model):
            raise OptionError(f"The base must be a model, not {base!r}. Try KneserNey(store).")
        comparable([base], "a personalised model")
        options = tokenizer_options(base.tokenizer) if base._knows_tokenizer else {}
        if isinstance(personal_store, Store):
            self.store = personal_store
        elif not isinstance(personal_store, str | os.PathLike):
            raise OptionError(
                f"Cannot use {personal_store!r} as the personal store. Give a Store or a path."
            )
        elif os.path.exists(personal_store):  # noqa: PTH110 (Path's can raise)
            self.store = Store.open(personal_store)
        else:
            self.store = Store.create(personal_store, exist_ok=True, **options)
        if options:
            retokenize_if_blank(self.store._database, base.tokenizer)
        super().__init__(base, KneserNey(self.store), pace)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that, with the base and the store, make this model again."""
        return {"pace": self.pace}

    def __repr__(self) -> str:
        return f"Personalized({self.models[0]!r}, {self.store!r}, pace={self.pace!r})"
