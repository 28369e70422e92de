"""`mix`: several models as one frozen model."""

from collections.abc import Iterable, Sequence

from ..frozen.file import Provenance
from ..frozen.table import Table
from ..frozen.workspace import Workspace
from ..models import base as base
from ..models.mixture import MixedModel
from ..runtime.memory import DEFAULT_MEMORY
from ..text.marks import Text
from .model import FrozenModel, Model, workspace
from .models import Mixture


def mix(
    models: Iterable[Model],
    weights: Sequence[float] | None = None,
    dev: Iterable[Text] | None = None,
    *,
    memory: int = DEFAULT_MEMORY,
) -> FrozenModel:
    """Merge models into one backoff model. With `dev`, the weights are first tuned on that text."""
    mixture = Mixture(models, weights)
    if dev is not None:
        mixture = mixture.tune(dev)
    tokenizer = mixture.tokenizer if mixture.knows_tokenizer else None
    return FrozenModel(
        _table(mixture, workspace(mixture, memory)), Provenance(tokenizer, "Mixture")
    )


def _table(model: base.Model, space: Workspace) -> Table:
    from ..frozen.blending import blend  # It loads numba.

    if not isinstance(model, MixedModel):
        return model.tabulated(space)[0]
    parts, weights = model.parts_in_use()
    return blend([_table(part, space) for part in parts], weights, space)
