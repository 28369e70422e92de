"""Evaluating several models on one text, over one vocabulary."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..text.marks import Text
from .base import BaseModel, held_out_tokens
from .batches import batches
from .evaluation import Evaluation, Totals
from .joint import JointVocabulary, comparable, unknown_to_all
from .reading import ReadScope


@dataclass(frozen=True)
class Comparison(Evaluation):
    """One model's `Evaluation` beside others. Here a word is unknown only if no model has it.

    Attributes:
        name: The row's name.
        order: The model's order.
        own_unknown_rate: The share of the tokens that this model lacks.
        model: The model, tuned if there was held-out text.
    """

    name: str
    order: int
    own_unknown_rate: float
    model: BaseModel


def compare_models(
    named: list[tuple[str, BaseModel]],
    test: Iterable[Text],
    dev: Iterable[Text] | None,
    untuned: set[BaseModel],
) -> list[Comparison]:
    """All the models share one fetch of each batch."""
    models = [model for _, model in named]
    models = comparable(models, "a comparison")
    tokenizer = models[0].tokenizer
    held_out = None if dev is None else held_out_tokens(tokenizer, dev)
    totals = [Totals(model.order) for model in models]
    lacking = [0] * len(models)
    with ReadScope() as reading:
        if held_out:
            models = [
                model if model in untuned else model._fitted(reading, held_out) for model in models
            ]
        scorers = JointVocabulary().widen([model._scorer(reading) for model in models])
        for batch in batches(tokenizer, test, max(model.order for model in models)):
            parts = [scorer.batch(batch.tokens) for scorer in scorers]
            unknown = unknown_to_all(parts)
            for place, scores in enumerate(parts):
                totals[place].add_batch(batch.tokens, scores._replace(unknown=unknown))
                lacking[place] += int(scores.unknown.sum())
    rows = []
    for (name, _), model, total, own in zip(named, models, totals, lacking, strict=True):
        found = total.evaluation()
        rate = own / found.tokens
        rows.append(
            Comparison(
                **vars(found), name=name, order=model.order, own_unknown_rate=rate, model=model
            )
        )
    return rows
