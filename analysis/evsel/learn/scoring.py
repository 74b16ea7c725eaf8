"""The trained models of all folds, and the scores that they give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit, softmax

from evsel.arrays import Array, Floats, Integers
from evsel.errors import EvselError, listing
from evsel.parallel import in_threads

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

PIECE = 16384
"""The most rows that are copied at once, so that the copy stays in the cache."""


@dataclass(frozen=True)
class Outputs:
    """The classes of a model; a calibration has none."""

    classes: list[str] = field(default_factory=list)
    is_signal: list[bool] = field(default_factory=list)
    priors: list[float] = field(default_factory=list)
    """The factor on each class's probability, which undoes the balancing within signal and background."""

    @property
    def is_binary(self) -> bool:
        """Whether the score is simply the probability of the second of two classes."""
        return self.is_signal == [False, True]

    def score(self, pipeline: Pipeline, x: Floats) -> Floats:
        """The chance of being signal, or a calibration's value, for `x` of shape (n_features, n_rows)."""
        x, model = transformed(pipeline, x), pipeline[-1]
        if not self.classes:
            return np.asarray(model.predict(x.T), np.float32)
        if self.is_binary and hasattr(model, "score_columns"):
            return np.asarray(model.score_columns(x))
        return self.signal_chance(probabilities_of(model, x.T))

    def signal_chance(self, probabilities: Floats) -> Floats:
        """The score from the probability of each class."""
        weighted = probabilities * (self.priors or 1.0)
        return np.asarray(
            weighted[:, self.is_signal].sum(axis=1) / (weighted.sum(axis=1) + 1e-300), np.float32
        )


def probabilities_of(model: Any, X: Array) -> Floats:
    """A classifier's probabilities. A mere decision function is mapped to [0, 1], uncalibrated."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    margin = model.decision_function(X)
    return np.asarray(softmax(margin, axis=1) if margin.ndim == 2 else expit(np.outer(margin, [-1, 1])))


def transformed(pipeline: Pipeline, x: Floats) -> Floats:
    """The model's own input; both have one row for each column."""
    for _, transformer in pipeline.steps[:-1]:
        x = transformer.transform(x.T).T
    return x


def column_names(pipeline: Pipeline, features: Sequence[str]) -> list[str]:
    """The names of the model's own inputs."""
    for _, transformer in pipeline.steps[:-1]:
        features = list(transformer.get_feature_names_out(features))
    return list(features)


@dataclass(frozen=True)
class FoldModels:
    """One fitted pipeline for each fold. That of fold k has seen no event of fold k."""

    features: list[str]
    """In the order of the pipelines' columns."""
    pipelines: list[Pipeline]
    notes: list[str]
    """Sentences on what was chosen automatically."""
    outputs: Outputs
    decorrelate: list[str] = field(default_factory=list)
    flatteners: list[Any] = field(default_factory=list)
    """With `decorrelate`, a `Flattener` for each fold."""

    @property
    def inputs(self) -> list[str]:
        """The columns that `score` needs."""
        return list(dict.fromkeys([*self.features, *self.decorrelate]))

    def score(self, columns: Mapping[str, Floats], fold: Integers, *, cores: int = 1) -> Floats:
        """Score each row with the model of its own fold.

        Parameters
        ----------
        columns
            The `inputs` by name, with NaN for missing values. Other columns are ignored.
        fold
            The fold of each row.

        Returns
        -------
        Floats
            float32; for a classifier in [0, 1]. Threads may call this at once.
        """
        scores = np.empty(len(fold), np.float32)

        def fill(number: int, rows: Integers, x: Floats) -> None:
            scores[rows] = self.outputs.score(self.pipelines[number], x)
            if self.flatteners:
                variables = np.array(
                    [np.asarray(columns[name])[rows] for name in self.decorrelate], np.float32
                )
                scores[rows] = self.flatteners[number].transform(scores[rows], variables)

        self._in_pieces(fill, columns, fold, cores)
        if not np.isfinite(scores).all():
            raise EvselError("the model gives some events no finite score; check its params and the features")
        return scores

    def probabilities(self, columns: Mapping[str, Floats], fold: Integers, *, cores: int = 1) -> Floats:
        """Like `score`, but with a column for each of `outputs.classes`, as they weighed in training."""
        result = np.empty((len(fold), len(self.outputs.classes)))

        def fill(number: int, rows: Integers, x: Floats) -> None:
            result[rows] = probabilities_of(
                self.pipelines[number][-1], transformed(self.pipelines[number], x).T
            )

        self._in_pieces(fill, columns, fold, cores)
        return result

    def _in_pieces(
        self,
        fill: Callable[[int, Integers, Floats], None],
        columns: Mapping[str, Floats],
        fold: Integers,
        cores: int,
    ) -> None:
        self._check(columns, fold)
        ordered = [np.asarray(columns[name]) for name in self.features]
        folds = enumerate(np.flatnonzero(fold == number) for number in range(len(self.pipelines)))
        pieces = [(n, own[first : first + PIECE]) for n, own in folds for first in range(0, len(own), PIECE)]
        in_threads(
            lambda piece: fill(*piece, np.array([column[piece[1]] for column in ordered], np.float32)),
            pieces,
            cores=cores,
        )

    def _check(self, columns: Mapping[str, Floats], fold: Integers) -> None:
        if missing := [repr(name) for name in self.inputs if name not in columns]:
            raise EvselError(
                f"the model was trained on {listing(missing)}, which the input lacks; "
                f"it has {listing(map(repr, columns), 12) or 'no columns'}"
            )
        for name in self.inputs:
            if (shape := np.shape(columns[name])) != (len(fold),):
                raise EvselError(f"the column {name!r} has the shape {shape}, not {(len(fold),)}")
        if len(fold) and not 0 <= fold.min() <= fold.max() < len(self.pipelines):
            raise EvselError(
                f"the models are for folds 0 to {len(self.pipelines) - 1}, "
                f"but the events have folds {fold.min()} to {fold.max()}"
            )
