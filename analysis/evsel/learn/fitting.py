"""Fit one pipeline to some of the training events."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evsel.arrays import Array, Floats, Mask
from evsel.config.classifiers import Classifier, Learning, NegativeWeights
from evsel.errors import EvselError
from evsel.learn.dataset import Classes, TrainingSet
from evsel.learn.libraries import reason
from evsel.learn.models import build
from evsel.learn.scoring import Outputs
from evsel.learn.turns import Turns
from evsel.learn.weights import balanced, without_signs


@dataclass(frozen=True)
class Fitted:
    """A pipeline, and the samples that it could not learn from."""

    pipeline: Pipeline
    left_out: list[int]


@dataclass(frozen=True)
class Task:
    """A model to be learnt from a set of events."""

    data: TrainingSet
    settings: Learning
    negative_weights: NegativeWeights
    """Unless the model has its own rule."""
    seed: int
    turns: Turns
    folders: tuple[str, ...] = ()

    @functools.cached_property
    def classes(self) -> Classes | None:
        """None for a calibration."""
        if not isinstance(self.settings, Classifier):
            return None
        return self.data.classes(by_process=self.settings.classes == "process")

    @property
    def is_balanced(self) -> bool:
        """Whether all classes weigh the same."""
        return isinstance(self.settings, Classifier) and self.settings.balance

    @functools.cached_property
    def outputs(self) -> Outputs:
        """How the classes' probabilities make the score."""
        if (classes := self.classes) is None:
            return Outputs()
        return Outputs(classes.names, classes.is_signal, classes.shares if self.is_balanced else [])

    def fit(self, among: Mask, settings: Learning | None = None) -> Fitted:
        """Fit to some rows, with the task's settings or with a candidate's."""
        data, settings, classes = self.data, settings or self.settings, self.classes
        names = classes.names if classes else ["event"]
        pipeline = build(
            settings,
            data.features,
            seed=self.seed,
            categorical=data.categorical,
            n_classes=len(names),
            folders=self.folders,
        )
        with self.turns:
            rule = settings.negative_weights or self.negative_weights
            weight, left_out = without_signs(
                data.x, data.weight, data.sample, among, rule=rule, seed=self.seed
            )
            rows = np.flatnonzero(weight)
            x, label = data.x.take(rows, axis=1), classes.label[rows] if classes else np.zeros(len(rows), int)
        try:
            weight = balanced(weight[rows], label, names, equal=self.is_balanced)
        except EvselError as error:
            outside = ", ".join(map(str, np.setdiff1d(np.arange(data.n_folds), data.fold[among])))
            where = f"the events outside fold {outside}" if outside else "the events"
            raise EvselError(f"{where} hold {error}; loosen the selection or add simulated events") from None
        try:
            self._fit(pipeline, x, label if data.target is None else data.target[rows], weight)
        except Exception as error:
            if settings.kind and not isinstance(error, ValueError):
                raise
            raise EvselError(f"the model cannot be trained with these params: {reason(error)}") from error
        return Fitted(pipeline, left_out)

    def _fit(self, pipeline: Pipeline, x: Floats, y: Array, weight: Floats) -> None:
        weighted = [name for name, step in pipeline.steps if has_fit_parameter(step, "sample_weight")]
        options = {f"{name}__sample_weight": weight for name in weighted}
        if has_fit_parameter(pipeline[-1], "turns"):
            pipeline.fit(x.T, y, model__turns=self.turns, **options)
        else:
            with self.turns:
                pipeline.fit(x.T, y, **options)
