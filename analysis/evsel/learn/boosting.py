"""Boosted decision trees."""

from __future__ import annotations

from typing import Any

import xgboost

from evsel.arrays import Floats, Mask
from evsel.learn.ensemble import TreeEnsemble, model_of
from evsel.learn.turns import Turns


class Boosting(TreeEnsemble):
    """XGBoost."""

    def __init__(
        self, params: dict[str, Any] | None = None, *, row_sampling: bool = True, random_state: int = 0
    ) -> None:
        self.params = params
        self.row_sampling = row_sampling
        self.random_state = random_state

    def _grow(self, x: Floats, is_signal: Mask, weight: Floats, turns: Turns) -> bytes:
        params = {"n_estimators": 200, "max_depth": 5, "learning_rate": 0.1, **(self.params or {})}
        params |= {"objective": "binary:logistic", "nthread": 1, "seed": self.random_state}
        rounds = params.pop("n_estimators")
        with turns:
            matrix = xgboost.DMatrix(x.T, is_signal, weight=weight, nthread=1)
            return model_of(xgboost.train(params, matrix, rounds))
