"""A random forest, grown by XGBoost.

A regression tree on labels of 0 and 1 chooses its cuts by the Gini impurity and holds the share of
signal in each leaf. The mean over such trees is the probability that scikit-learn's forest gives.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import xgboost
from numpy.random import Generator

from evsel.arrays import Floats, Mask
from evsel.learn import sampling
from evsel.learn.dense import dense_rows, with_missing_lowest
from evsel.learn.ensemble import Document, TreeEnsemble, joined
from evsel.learn.turns import Turns
from evsel.parallel import in_threads

BAG_SHARE = 0.632
"""The share of distinct events in a bootstrap sample."""

LARGEST_BAG = 60_000
MOST_LEAVES = 6000
"""By default, bigger bags get bigger leaves, so that a tree has no more than about this many."""

FEW_EVENTS = 30_000
SIZE, SIZE_FOR_FEW = (100, 16), (200, 24)
"""The default number and depth of the trees. On few events, larger ones make up for the coarse bins."""

TREES_PER_BATCH = 10
EVENTS_PER_BIN = 8
"""Each batch takes its bin edges from a few events of its own. The edges then differ between batches,
and the forest as a whole cuts far more finely than one tree."""


class Forest(TreeEnsemble):
    """A random forest. Parameters are named as in scikit-learn; see `evsel.config.models.ForestParams`.

    Each tree sees its own `max_samples` events, drawn without replacement. A missing value counts as
    lower than any other.
    """

    def __init__(
        self,
        *,
        n_estimators: int | None = None,
        max_depth: int | None = None,
        min_samples_leaf: float | None = None,
        max_features: str | float = "sqrt",
        max_leaf_nodes: int | None = None,
        max_samples: float | None = None,
        max_bin: int = 32,
        device: str = "cpu",
        row_sampling: bool = True,
        random_state: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.max_samples = max_samples
        self.max_bin = max_bin
        self.device = device
        self.row_sampling = row_sampling
        self.random_state = random_state

    def _grow(self, x: Floats, is_signal: Mask, weight: Floats, turns: Turns) -> bytes:
        n_bag = self._bag_size(len(weight))
        n_pool = n_bag / BAG_SHARE
        chance = sampling.chances(weight, n_pool) if n_pool < 0.99 * len(weight) else np.ones(len(weight))
        n_estimators, depth = SIZE_FOR_FEW if len(weight) < FEW_EVENTS else SIZE
        n_estimators = self.n_estimators or n_estimators
        params = self._params(len(x), n_bag, depth) | {"subsample": min(n_bag / float(chance.sum()), 1)}
        sizes = np.diff([*range(0, n_estimators, TREES_PER_BATCH), n_estimators]).tolist()

        def grow(batch: tuple[int, Generator]) -> Document:
            n_trees, random = batch
            # XGBoost divides the learning rate among the trees of a round.
            own = {"num_parallel_tree": n_trees, "learning_rate": n_trees / n_estimators}
            with turns:
                matrix = self._pool(x, is_signal, weight, chance, random)
                return _grow_batch(params | own | {"seed": int(random.integers(2**31))}, matrix)

        streams = np.random.default_rng(self.random_state).spawn(len(sizes))
        return joined(in_threads(grow, list(zip(sizes, streams, strict=True)), cores=turns.cores))

    def _bag_size(self, n_rows: int) -> int:
        if self.max_samples is not None:
            return min(_count(self.max_samples, n_rows), n_rows)
        if not self.row_sampling or BAG_SHARE * n_rows <= LARGEST_BAG:
            return _count(BAG_SHARE, n_rows)
        self.notes_.append(
            f"Row sampling: each tree was grown on {LARGEST_BAG:,} of the training events, drawn by their "
            "weight. `row_sampling: false` under `params` gives each tree the usual 63 %."
        )
        return LARGEST_BAG

    def _params(self, n_features: int, n_bag: int, depth: int) -> dict[str, Any]:
        if isinstance(self.max_features, str):
            n_tried = round({"sqrt": math.sqrt, "log2": math.log2}[self.max_features](n_features))
        else:
            n_tried = _count(self.max_features, n_features)
        leaf = self.min_samples_leaf or max(2, n_bag // MOST_LEAVES)
        depth = 0 if self.max_leaf_nodes else depth
        return {
            "objective": "reg:squarederror",
            "base_score": 0.5,
            "reg_lambda": 0,
            # Only a node of one class has no cut that gains, but rounding errors would seem to.
            "gamma": 1e-3,
            "min_child_weight": _count(leaf, n_bag),
            # XGBoost rounds the number of features down, and takes at least one.
            "colsample_bynode": min((n_tried + 0.5) / n_features, 1),
            "max_depth": depth if self.max_depth is None else self.max_depth,
            "max_leaves": self.max_leaf_nodes or 0,
            "grow_policy": "lossguide" if self.max_leaf_nodes else "depthwise",
            "max_bin": self.max_bin,
            "device": self.device,
            "nthread": 1,
        }

    def _pool(
        self, x: Floats, is_signal: Mask, weight: Floats, chance: Floats, random: Generator
    ) -> xgboost.DMatrix:
        """The events from which the trees of one batch take their bags, at a mean weight of 1."""
        rows = sampling.draw(chance, np.arange(len(weight)), random)
        values, weight = (
            dense_rows(x, rows),
            weight[rows].astype(np.float64) / chance[rows],
        )
        few = random.choice(len(rows), EVENTS_PER_BIN * self.max_bin, p=weight / weight.sum())
        options: dict[str, Any] = {"max_bin": self.max_bin, "nthread": 1}
        bins = xgboost.QuantileDMatrix(values[few], **options)
        return xgboost.QuantileDMatrix(
            values, is_signal[rows], weight=weight / weight.mean(), ref=bins, **options
        )


def _grow_batch(params: dict[str, Any], matrix: xgboost.DMatrix) -> Document:
    booster = xgboost.Booster(params, [matrix])
    booster.update(matrix, 0)
    return with_missing_lowest(booster)


def _count(size: float, whole: int) -> int:
    """An integer is a number, and a float a share of the whole, as in scikit-learn."""
    return int(size) if isinstance(size, int | np.integer) else max(int(size * whole), 1)
