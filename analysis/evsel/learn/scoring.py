"""The trained models of all folds, and the scores that they give."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from evsel.arrays import Floats, Integers
from evsel.errors import EvselError, listing

PIECE = 16384
"""The most rows that are copied at once, so that the copy stays in the cache."""


@dataclass(frozen=True)
class FoldModels:
    """One fitted pipeline for each fold. That of fold k has seen no event of fold k."""

    features: list[str]
    """In the order of the pipelines' columns."""
    pipelines: list[Pipeline]
    notes: list[str]
    """Sentences on what was chosen automatically."""

    def score(self, columns: Mapping[str, Floats], fold: Integers) -> Floats:
        """Score each row with the model of its own fold.

        Parameters
        ----------
        columns
            The features by name, with NaN for missing values. Other columns are ignored.
        fold
            The fold of each row.

        Returns
        -------
        Floats
            float32 in [0, 1]. No score depends on the other rows. Threads may call this at once.
        """
        ordered = self._in_order(columns, len(fold))
        if len(fold) and not 0 <= fold.min() <= fold.max() < len(self.pipelines):
            raise EvselError(
                f"the models are for folds 0 to {len(self.pipelines) - 1}, "
                f"but the events have folds {fold.min()} to {fold.max()}"
            )
        scores = np.empty(len(fold), np.float32)
        for number, pipeline in enumerate(self.pipelines):
            own = np.flatnonzero(fold == number)
            for first in range(0, len(own), PIECE):
                rows = own[first : first + PIECE]
                scores[rows] = _score(pipeline, np.array([column[rows] for column in ordered], np.float32))
        return scores

    def _in_order(self, columns: Mapping[str, Floats], n_rows: int) -> list[Floats]:
        if missing := [repr(name) for name in self.features if name not in columns]:
            raise EvselError(
                f"the model was trained on {listing(missing)}, which the input lacks; "
                f"it has {listing(map(repr, columns), 12) or 'no columns'}"
            )
        ordered = [np.asarray(columns[name]) for name in self.features]
        for name, column in zip(self.features, ordered, strict=True):
            if column.shape != (n_rows,):
                raise EvselError(f"the column {name!r} has the shape {column.shape}, not {(n_rows,)}")
        return ordered


def _score(pipeline: Pipeline, x: Floats) -> Floats:
    *transformers, model = (step for _, step in pipeline.steps)
    for transformer in transformers:
        x = transformer.transform(x.T).T
    return np.asarray(model.score_columns(x))
