"""What one keystroke has worked out, kept for the next while the counts stay the same."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from ..models.reading import Snapshot
from ..runtime.cache import BoundedCache

T = TypeVar("T")

_kept: WeakKeyDictionary[object, tuple[list[int], BoundedCache[Hashable, Any]]]
_kept = WeakKeyDictionary()


class Memory:
    """Answers about `owner`, a model or a store, that hold until one of `stores` changes."""

    def __init__(self, owner: object, stores: Iterable[Snapshot], most: int) -> None:
        stamps, kept = [store.stamp for store in stores], _kept.get(owner)
        if not kept or kept[0] != stamps:
            kept = _kept[owner] = stamps, BoundedCache(most)
        self.answers = kept[1].entries()

    def recall(self, question: Callable[..., T], about: Any, *arguments: Hashable) -> T:
        """`question(about, *arguments)`, where `about` is the owner as it is being read now."""
        if (key := (question, *arguments)) not in self.answers:
            self.answers[key] = question(about, *arguments)
        answer: T = self.answers[key]
        return answer


def memory_of(store: Snapshot) -> Memory:
    return Memory(store.origin, [store], 30_000)
