"""The scores of an XGBoost model. Neither scikit-learn nor, for plain trees, XGBoost is imported for them."""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, logit

from evsel.arrays import Floats
from evsel.learn import ubjson
from evsel.learn.trees import TreeSum, UnsupportedTreeError

if TYPE_CHECKING:
    import xgboost


class TreeModel:
    """A model in the UBJ format, laid out for scoring. Each `x` has the shape (n_features, n_rows)."""

    def __init__(self, model: bytes) -> None:
        learner = ubjson.decode(model)["learner"]
        booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
        self.n_features = int(sizes["num_feature"])
        self._model, self._is_logistic = model, learner["objective"]["name"] == "binary:logistic"
        base_score = float(sizes["base_score"].strip("[]"))
        self._start = logit(base_score) if self._is_logistic else base_score
        self._trees: TreeSum | None = None
        if booster["name"] == "gbtree":
            with suppress(UnsupportedTreeError):
                self._trees = TreeSum.of(booster["model"]["trees"], self.n_features)

    def sums(self, x: Floats) -> Floats:
        """The sum of the leaves that each row reaches; for a calibration, the prediction."""
        if self._trees is None:
            return score_with_xgboost(self._model, x)
        total = np.full(x.shape[1], self._start, np.float32)
        self._trees.add_to(total, x)
        return total

    def score_columns(self, x: Floats) -> Floats:
        """The probability of signal."""
        total = self.sums(x)
        return np.asarray(expit(total) if self._is_logistic and self._trees else np.clip(total, 0, 1))

    def staged_scores(self, x: Floats, n_stages: int) -> dict[int, Floats]:
        """The scores after some numbers of trees; none unless they are boosted and simply add up."""
        if self._trees is None or not self._is_logistic:
            return {}
        total, scores = np.full(x.shape[1], self._start, np.float32), {}
        stops = np.unique(np.linspace(0, 1, n_stages + 1) ** 2 * len(self._trees.tops) // 1).astype(int)
        for first, stop in pairwise(stops.tolist()):
            self._trees.part(first, stop).add_to(total, x)
            scores[stop] = expit(total)
        return scores


def score_with_xgboost(model: bytes, x: Floats) -> Floats:
    """XGBoost's own prediction, which is slower than `TreeSum` but serves every kind of booster."""
    import xgboost

    return np.asarray(booster_of(model).predict(xgboost.DMatrix(x.T, nthread=1)), np.float32)


def booster_of(model: bytes) -> xgboost.Booster:
    """The model in plain XGBoost, on one thread."""
    import xgboost

    return xgboost.Booster({"nthread": 1}, model_file=bytearray(model))
