"""A random forest."""

from __future__ import annotations

import xgboost

from evsel.arrays import Floats, Mask
from evsel.learn.ensemble import TreeEnsemble, model_of
from evsel.learn.turns import Turns


class Forest(TreeEnsemble):
    """A random forest that XGBoost grows."""

    def __init__(self, *, n_estimators: int = 100, max_depth: int = 12, random_state: int = 0) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.random_state = random_state

    def _grow(self, x: Floats, is_signal: Mask, weight: Floats, turns: Turns) -> bytes:
        params = {"num_parallel_tree": self.n_estimators, "max_depth": self.max_depth, "learning_rate": 1}
        params |= {"reg_lambda": 0, "min_child_weight": 5, "nthread": 1, "seed": self.random_state}
        shares = {"subsample": 0.632, "colsample_bynode": len(x) ** -0.5, "base_score": 0.5}
        with turns:
            matrix = xgboost.DMatrix(x.T, is_signal, weight=weight, nthread=1)
            return model_of(xgboost.train(params | shares, matrix, 1))
