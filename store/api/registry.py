"""Users' own estimators, by name: registered in this process, or installed as entry points."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, TypeVar, overload

from ..errors import OptionError
from ..estimators.estimator import Estimator
from .models import BUILT_IN

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

E = TypeVar("E", bound=Estimator)

_registered: dict[str, type[Estimator]] = {}


@overload
def register_estimator(name: str) -> Callable[[type[E]], type[E]]: ...
@overload
def register_estimator(name: str, estimator: type[E]) -> type[E]: ...
def register_estimator(
    name: str, estimator: type[E] | None = None
) -> type[E] | Callable[[type[E]], type[E]]:
    """Give your own `Estimator` a name that works wherever a model's name does.

    Args:
        name: Its name, in this process. Registering a name again replaces the earlier class.
        estimator: The class, which is made a frozen dataclass if it is not one. Leave it out to
            use this function as a decorator.

    >>> @register_estimator("dirichlet")
    ... class Dirichlet(Estimator):
    ...     mu: float = 2.0
    ...
    ...     def alpha_gamma(self, count, context):
    ...         return count / (context.total + self.mu), self.mu / (context.total + self.mu)
    >>> round(load_model(store, "dirichlet", mu=1.0).prob("cat", "the"), 3)
    0.535
    """
    if not isinstance(name, str) or not name or name in BUILT_IN:
        raise OptionError(
            f"Cannot register an estimator as {name!r}. Give a name that is not built in, as in "
            '@register_estimator("mine").'
        )
    if estimator is None:
        return lambda decorated: register_estimator(name, decorated)
    if not (isinstance(estimator, type) and issubclass(estimator, Estimator)):
        raise OptionError(f"Cannot register {estimator!r}. Give a subclass of Estimator.")
    for base in reversed(estimator.__mro__):
        if issubclass(base, Estimator) and "__dataclass_fields__" not in vars(base):
            dataclass(frozen=True)(base)
    # The arguments of `load_model`, and what a field would hide.
    taken = {"store", "name", *dir(Estimator)}
    if clashes := taken.intersection(field.name for field in fields(estimator)):
        raise OptionError(
            f"{estimator.__name__} cannot have a parameter called {min(clashes)}. Rename it, or if "
            "it sets an attribute of Estimator, leave out its annotation."
        )
    _registered[name] = estimator
    return estimator


@cache
def _installed() -> "EntryPoints":
    from importlib.metadata import entry_points  # Slow, so only for a name found nowhere else.

    return entry_points(group="ngramstore.estimators")


def estimator_names() -> list[str]:
    return sorted({*_registered, *_installed().names} - set(BUILT_IN))


def find_estimator(name: str) -> type[Estimator] | None:
    if name not in _registered and name in _installed().names:
        try:
            register_estimator(name, _installed()[name].load())
        except Exception as error:
            raise OptionError(
                f"Cannot load the installed estimator {name} from {_installed()[name].value} "
                f"({error}). Mend or reinstall its package."
            ) from error
    return _registered.get(name)
