"""Train one model for each fold, on the events of the other folds."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from evsel.arrays import Floats, Integers, Mask
from evsel.config.classifiers import Classifier, NegativeWeights
from evsel.errors import EvselError
from evsel.learn.models import build
from evsel.learn.scoring import FoldModels
from evsel.learn.turns import Turns
from evsel.learn.weights import balanced, without_signs
from evsel.parallel import in_threads

__all__ = ["FoldModels", "TrainingSet", "train"]


@dataclass(frozen=True)
class TrainingSet:
    """The events of the signal region that a classifier learns from."""

    features: list[str]
    x: Floats
    """float32, of shape (n_features, n_rows). NaN is a missing value."""
    is_signal: Mask
    weight: Floats
    """Signed expected counts."""
    sample: Integers
    """The number of the sample that each row is from."""
    fold: Integers
    n_folds: int
    sample_names: list[str] | None = None
    """The name of each sample number, for the notes."""


@dataclass(frozen=True)
class _Fitted:
    pipeline: Pipeline
    left_out: list[int]


def train(
    data: TrainingSet, classifier: Classifier, *, negative_weights: NegativeWeights, seed: int, cores: int
) -> FoldModels:
    """Fit the model of each fold on the other folds.

    Neither the number of cores nor the overall scale of the weights changes any score. The
    classifier's own `negative_weights`, if it has one, replaces the argument.
    """
    rule = classifier.negative_weights or negative_weights
    pipeline = build(classifier, data.features, seed=seed)
    turns = Turns(cores)

    def fit(fold: int) -> _Fitted:
        return _fit_fold(data, fold, clone(pipeline), rule=rule, seed=seed, turns=turns)

    # Threaded linear algebra sums in an order that depends on the machine.
    with threadpool_limits(1, user_api="blas"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        fitted = _in_waves(fit, data.n_folds, cores)
    notes = [*_notes(data, fitted), *sorted({f"The library warned: {_reason(w.message)}" for w in caught})]
    return FoldModels(list(data.features), [fold.pipeline for fold in fitted], notes)


def _in_waves(fit: Callable[[int], _Fitted], n_folds: int, cores: int) -> list[_Fitted]:
    """Run a fold on each core, and let the folds that would be left over take turns with the last ones."""
    n_alone = max(n_folds // cores - 1, 0) * cores
    alone = in_threads(fit, range(n_alone), cores=cores)
    return alone + in_threads(fit, range(n_alone, n_folds), cores=n_folds)


def _fit_fold(
    data: TrainingSet, fold: int, pipeline: Pipeline, *, rule: NegativeWeights, seed: int, turns: Turns
) -> _Fitted:
    with turns:
        weight, left_out = without_signs(
            data.x, data.weight, data.sample, data.fold != fold, rule=rule, seed=seed
        )
        rows = np.flatnonzero(weight)
        x, is_signal = data.x.take(rows, axis=1), data.is_signal[rows]
    try:
        _fit(pipeline, x, is_signal, balanced(weight[rows], is_signal), turns)
    except EvselError as error:
        raise EvselError(
            f"the events outside fold {fold} hold {error}; loosen the selection or add simulated events"
        ) from None
    except ValueError as error:
        raise EvselError(f"the model cannot be trained with these params: {_reason(error)}") from error
    return _Fitted(pipeline, left_out)


def _fit(pipeline: Pipeline, x: Floats, is_signal: Mask, weight: Floats, turns: Turns) -> None:
    weighted = [name for name, step in pipeline.steps if has_fit_parameter(step, "sample_weight")]
    options = {f"{name}__sample_weight": weight for name in weighted}
    if has_fit_parameter(pipeline[-1], "turns"):
        pipeline.fit(x.T, is_signal, model__turns=turns, **options)
    else:
        with turns:
            pipeline.fit(x.T, is_signal, **options)


def _notes(data: TrainingSet, fitted: list[_Fitted]) -> Iterator[str]:
    # The folds' notes differ only in their last digits, unless one fold is just past a limit.
    yield from max((getattr(fold.pipeline[-1], "notes_", []) for fold in fitted), key=len)
    for number, count in sorted(Counter(number for fold in fitted for number in fold.left_out).items()):
        name = repr(data.sample_names[number]) if data.sample_names else f"number {number}"
        yield (
            f"The sample {name} was left out of the training of {count} of the {data.n_folds} models, "
            "as its signed yield in their training events is not positive."
        )


def _reason(problem: Exception | str) -> str:
    """A library's message on one line, without XGBoost's time, source file and stack trace."""
    text = str(problem).partition("Stack trace:")[0]
    return " ".join(re.sub(r"\[[\d:]+\] (WARNING: )?\S+:\d+: ", "", text).split())
