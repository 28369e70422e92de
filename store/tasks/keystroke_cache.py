"""What one keystroke has worked out, kept for the next while the counts stay the same."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ..database.read.remembered import for_revision
from ..models.reading import Snapshot
from ..runtime.cache import BoundedCache

T = TypeVar("T")

_ABOUT_STORE = partial(BoundedCache[Hashable, Any], 30_000)
_ABOUT_MODEL = partial(BoundedCache[Hashable, Any], 64)


class Memory(NamedTuple):
    """Answers about an owner, which is a model or a store."""

    answers: dict[Hashable, Any]

    def recall(self, question: Callable[..., T], about: Any, *arguments: Hashable) -> T:
        """`question(about, *arguments)`, where `about` is the owner as it is being read now."""
        if (key := (question, *arguments)) not in self.answers:
            self.answers[key] = question(about, *arguments)
        answer: T = self.answers[key]
        return answer


def memory_of(store: Snapshot) -> Memory:
    return Memory(for_revision(store.origin, store.stamp, _ABOUT_STORE).entries())


def memory_of_model(model: object, stores: Iterable[Snapshot]) -> Memory:
    stamps = tuple(store.stamp for store in stores)
    return Memory(for_revision(model, stamps, _ABOUT_MODEL).entries())
