"""N-gram counts in one SQLite file, with language model probabilities on demand."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.4.0"

if TYPE_CHECKING:
    from .api.public import *  # noqa: F403
else:
    # Loaded on first use, so that the command can tune the process before numpy starts.
    def __getattr__(name):
        api = import_module(".api.public", __name__)
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(api, name)

    def __dir__():
        return [*__getattr__("__all__"), "__version__"]
