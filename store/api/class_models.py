"""The public models over word classes."""

from collections.abc import Mapping
from typing import Any, Self

from ..models.classes.backoff import ClassBackoffModel
from ..models.classes.model import ClassModel
from ..runtime.memory import DEFAULT_MEMORY
from ..runtime.progress import Progress, silent
from .model import Model
from .models import order_in
from .store_file import StoreFile


class ClassBased(ClassModel, Model):
    """Predicts a word's class by Kneser-Ney, and then the word by its share of that class.

    The classes and their n-grams are those of the store as it is now. Words and their shares
    follow later ingests, and all is learnt again after `remove` or `forget`.

    Args:
        store: The store whose counts it reads.
        classes: How many classes to learn from the bigrams, up to 2,000. Or a mapping from words to
            the names of their classes, where a word that is left out is a class by itself.
        order: The longest n-grams of classes to use; by default the store's order.
        seed: The same seed and counts give the same classes.
        memory: About how many bytes to work in. The rest goes to temporary files.
        progress: Called with the name of each stage and the share of it that is done.

    >>> pets = ClassBased(store, {"cat": "pet", "dog": "pet"})
    >>> pets.prob("ran", "the dog") == pets.prob("ran", "the cat")
    True
    """

    def __init__(
        self,
        store: StoreFile,
        classes: int | Mapping[str, str | int] = 150,
        order: int | None = None,
        *,
        seed: int = 0,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> None:
        order = order_in(store, order)
        super().__init__(store._database, classes, order, seed, memory)
        self.store = store
        self._learn(progress)

    @classmethod
    def _saved(cls, store: StoreFile, key: str, options: dict[str, Any]) -> Self:
        model = cls._from_options(store._database, key, options)
        model.store = store
        model._learn(saved=True)
        return model

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that make this model again."""
        return {"classes": self.classes, "order": self.order, "seed": self.seed}

    def __repr__(self) -> str:
        return f"<ClassBased of {self.store!r}, {self.key}>"


class ClassBackoff(ClassBackoffModel, Model):
    """Kneser-Ney that backs off to class models in place of single words, and is mixed with them.

    `tune_best` chooses and fits one.

    Args:
        models: `ClassBased` models of one store.
        weights: For each of 36 kinds of context, each model's weight below Kneser-Ney and then
            each one's weight by itself. `tune` fits them.
        order: The longest n-grams of words to use; by default the store's order.

    >>> ClassBackoff([ClassBased(store, 3)]).tune(["the dog ran"]).predict("the", 1)[0][0]
    'cat'
    """

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that, with the class models, make this model again."""
        return {"weights": self._weights.tolist(), "order": self._words.order}
