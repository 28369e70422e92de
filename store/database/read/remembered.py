"""The one place where what was read from a store is kept, until the store changes."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

_kept: WeakKeyDictionary[object, tuple[Hashable, dict[object, Any]]] = WeakKeyDictionary()


def for_revision(owner: object, stamp: Hashable, kind: Callable[[], T]) -> T:
    """The one `kind` of cache for the revision with this stamp. Each kind bounds its own size.

    `owner` is a store, or a model with the stamps of all its stores.
    """
    entry = _kept.get(owner)
    if not entry or entry[0] != stamp:
        entry = _kept[owner] = stamp, {}
    caches = entry[1]
    found: T = caches[kind] if kind in caches else caches.setdefault(kind, kind())
    return found
