"""Boosted decision trees: XGBoost's learner, with defaults that follow the number of events.

With many events, the rounds are run in stages. Each stage draws the events that matter most to the
model so far, weights them by the inverse of their chance, and lets XGBoost boost on from their present
margins. The stages' trees together are one ordinary XGBoost model.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost
from scipy.special import logit

from evsel.arrays import Array, Floats, Integers, Mask
from evsel.learn import sampling
from evsel.learn.contract import held_back
from evsel.learn.dense import dense_rows, with_missing_lowest
from evsel.learn.ensemble import Document, TreeEnsemble, document_of, joined, model_of, trees_of
from evsel.learn.trees import Tree, TreeSum
from evsel.learn.turns import Turns
from evsel.stats.metrics import effective_size

Params = dict[str, Any]

AMOUNTS = {1000: 6, 50_000: 20, 500_000: 24, 5_000_000: 40}
"""The default of rounds x learning rate, by the effective number of events."""

SAMPLING_FROM = 170_000
"""The fewest events that are ever sampled; see `_sample_size`."""

USUAL_IMPORTANCE = 0.6
"""The events' mean `sampling.importance` at an AUC near 0.9. It is 1 at an AUC of 0.5."""

SMALLEST_SHARE = 0.1
LARGEST_SHARE = 0.5
SAMPLED_BINS = 128
SAMPLED_BINS_FOR_VALUES = 512
"""A calibration resolves no more than a bin's width."""

STAGES = ((1.0, 0.15), (2.0, 0.3), (5.0, 0.5), (22.0, 1.0))
"""The length of each stage as rounds x learning rate, and its share of the full sample size; the last
repeats. At first the gradients change fast, and are so large that few events measure them well. Late stages
are long, since binning a sample costs as much as thirty rounds on it."""

ROUNDS_PER_TURN = 10
HELD_BACK = 0.15
"""The share of the training events that early stopping watches."""


class Boosting(TreeEnsemble):
    """Gradient-boosted trees on the log loss.

    Parameters
    ----------
    params
        XGBoost's parameters by their scikit-learn names. They replace those of `with_defaults`.
    row_sampling
        Whether to train on samples of the events where there are many.
    random_state
        Seeds all draws.
    """

    def __init__(
        self, params: Params | None = None, *, row_sampling: bool = True, random_state: int = 0
    ) -> None:
        self.params = params
        self.row_sampling = row_sampling
        self.random_state = random_state

    def _grow(self, x: Floats, y: Array, weight: Floats, turns: Turns) -> bytes:
        given = self.params or {}
        params = with_defaults(given, weight)
        if chosen := [f"{key} {value}" for key, value in params.items() if key not in given]:
            self.notes_.append(f"Defaults for this number of training events: {', '.join(chosen)}.")
        params = {"objective": "binary:logistic", "nthread": 1, "seed": self.random_state, **params}
        share = _sample_size(params, len(weight), USUAL_IMPORTANCE) / len(weight)
        if not (self.row_sampling and share <= LARGEST_SHARE and _can_sample(params)):
            return _boost_on_all(params, x, y, weight, turns)
        params.setdefault("max_bin", SAMPLED_BINS if y.dtype == bool else SAMPLED_BINS_FOR_VALUES)
        documents, sizes = zip(*_boost_on_samples(params, x, y, weight, turns), strict=True)
        self.notes_.append(
            f"Row sampling: each tree was grown on up to about {max(sizes) / len(weight):.0%} of the "
            f"training events, drawn by their gradient and reweighted, with {params['max_bin']} bins a "
            f"feature{' and missing values as the lowest' * (y.dtype == bool)}. `row_sampling: false` under "
            "`params` trains plain XGBoost on all events."
        )
        return joined(documents)


def with_defaults(given: Params, weight: Floats) -> Params:
    """Fill in what is not given, from the effective number of events, (sum w)^2 / sum w^2.

    Few events bear only a little boosting, counted as rounds x learning rate, and gain from
    subsampling. If one of the two factors is given, the other keeps their product.

    >>> with_defaults({}, np.ones(500))
    {'n_estimators': 200, 'learning_rate': 0.03, 'max_depth': 5, 'subsample': 0.7}
    """
    n_effective = effective_size(np.asarray(weight, np.float64))
    amount = float(np.interp(np.log(n_effective), np.log(list(AMOUNTS)), list(AMOUNTS.values())))
    if "learning_rate" in given:
        rounds = round(np.clip(amount / given["learning_rate"], 20, 1000))
    else:
        rounds = max(200, 10 * round(amount))
    rounds = given.get("n_estimators", rounds)
    defaults = {"n_estimators": rounds, "learning_rate": float(f"{min(amount / rounds, 0.3):.2g}")}
    if given.get("booster") == "gblinear":
        return defaults | {"learning_rate": 0.5, "updater": "coord_descent"} | given
    shape = {"max_depth": 5, "subsample": 0.7} if n_effective < 50_000 else {"max_depth": 6}
    return defaults | shape | given


def _can_sample(params: Params) -> bool:
    """Stages need trees that simply add up, a fixed number of rounds, and bins that they can share.

    A monotone constraint would also bind the missing values, which stages put at one end.
    """
    return (
        params.get("booster", "gbtree") == "gbtree"
        and params.get("tree_method", "hist") in ("hist", "auto")
        and params.get("device", "cpu") == "cpu"
        and "early_stopping_rounds" not in params
        and not params.get("monotone_constraints")
    )


def _native(params: Params) -> Params:
    return {
        key: value for key, value in params.items() if key not in ("n_estimators", "early_stopping_rounds")
    }


def _boost(booster: xgboost.Booster, matrix: xgboost.DMatrix, rounds: range, turns: Turns) -> None:
    for first in range(0, len(rounds), ROUNDS_PER_TURN):
        with turns:
            for number in rounds[first : first + ROUNDS_PER_TURN]:
                booster.update(matrix, number)


def _boost_on_all(params: Params, x: Floats, y: Array, weight: Floats, turns: Turns) -> bytes:
    if "early_stopping_rounds" in params:
        with turns:
            return _boost_until_no_gain(params, x, y, weight)
    with turns:
        matrix = xgboost.DMatrix(x.T, y, weight=weight, nthread=1)
    booster = xgboost.Booster(_native(params), [matrix])
    _boost(booster, matrix, range(params["n_estimators"]), turns)
    return model_of(booster)


def _boost_until_no_gain(params: Params, x: Floats, y: Array, weight: Floats) -> bytes:
    groups = y if y.dtype == bool else np.zeros(len(weight), bool)
    held = held_back(groups, HELD_BACK, np.random.default_rng(params["seed"]))
    if len(np.unique(groups[held])) < len(np.unique(groups)):
        raise ValueError("there are too few events to hold some back for early_stopping_rounds")
    fitted, watched = (
        xgboost.DMatrix(x.T[rows], y[rows], weight=weight[rows], nthread=1) for rows in (~held, held)
    )
    booster = xgboost.train(
        _native(params),
        fitted,
        params["n_estimators"],
        evals=[(watched, "held")],
        early_stopping_rounds=params["early_stopping_rounds"],
        verbose_eval=False,
    )
    return model_of(booster if params.get("booster") == "gblinear" else booster[: booster.best_iteration + 1])


@dataclass(frozen=True)
class _Classes:
    """How stages learn whether each event is signal."""

    is_signal: Mask
    margin_of = staticmethod(logit)
    rows = staticmethod(dense_rows)
    document = staticmethod(with_missing_lowest)

    def importance(self, margin: Floats, weight: Floats) -> tuple[Floats, float]:
        importance = sampling.importance(margin, self.is_signal, weight)
        return importance, float(importance.sum() / weight.sum())

    def pulls_up(self, _: Floats) -> Mask:
        return self.is_signal


@dataclass(frozen=True)
class _Values:
    """How stages learn a calibration's target."""

    target: Floats
    margin_of = staticmethod(float)
    document = staticmethod(document_of)

    def rows(self, x: Floats, rows: Integers) -> Floats:
        """Missing values stay so; in a bin with the lowest ones, those would get their prediction."""
        return x.take(rows, axis=1).T

    def importance(self, margin: Floats, weight: Floats) -> tuple[Floats, float]:
        return sampling.importance_of_value(margin, self.target, weight), USUAL_IMPORTANCE

    def pulls_up(self, margin: Floats) -> Mask:
        return self.target > margin


def _boost_on_samples(
    params: Params, x: Floats, y: Array, weight: Floats, turns: Turns
) -> Iterator[tuple[Document, int]]:
    """Give the model of each stage, and the number of events that it was grown on."""
    random, goal = np.random.default_rng(params["seed"]), _Classes(y) if y.dtype == bool else _Values(y)
    params = {"base_score": float(np.average(y, weights=weight.astype(np.float64))), **params}
    margin = np.full(len(weight), goal.margin_of(params["base_score"]), np.float32)
    trees: list[Tree] = []
    bins = None
    for rounds, share in _stages(params):
        with turns:
            importance, mean = goal.importance(margin, weight)
            chance = sampling.chances(importance, share * _sample_size(params, len(weight), mean))
            rows = sampling.draw(chance, sampling.by_similarity(x, goal.pulls_up(margin), trees), random)
            matrix = xgboost.QuantileDMatrix(
                goal.rows(x, rows),
                y[rows],
                weight=weight[rows] / chance[rows],
                base_margin=margin[rows],
                ref=bins,
                max_bin=params["max_bin"],
                nthread=1,
            )
            bins = bins or matrix
        booster = xgboost.Booster(_native(params) | {"seed": int(random.integers(2**31))}, [matrix])
        _boost(booster, matrix, rounds, turns)
        with turns:
            document = goal.document(booster)
            trees = trees_of(document)
            if rounds.stop < params["n_estimators"]:
                TreeSum.of(trees, len(x)).add_to(margin, x)
        yield document, len(rows)


def _sample_size(params: Params, n_rows: int, mean_importance: float) -> float:
    """The size m of a sample whose added variance, 1/m - 1/n, costs a few 1e-4 of AUC.

    That variance grows with the square of the mean importance, so classes that overlap need more
    events. Larger steps and larger trees pick up more of the noise; their scaling is empirical, from
    16 to 256 leaves and learning rates of 0.1 and 0.3.
    """
    n_leaves = min(2 ** min(params.get("max_depth") or 30, 30), params.get("max_leaves") or 2**30)
    flexibility = max(params["learning_rate"] / 0.1, 1) * max(n_leaves / 16, 1) ** 0.5
    needed = SAMPLING_FROM * flexibility * (mean_importance / USUAL_IMPORTANCE) ** 2
    return float(max(n_rows * needed / (n_rows + needed), SMALLEST_SHARE * n_rows))


def _stages(params: Params) -> Iterator[tuple[range, float]]:
    """The rounds of each stage, and its share of the sample size."""
    first, number = 0, 0
    while first < params["n_estimators"]:
        length, share = STAGES[min(number, len(STAGES) - 1)]
        stop = min(first + max(round(length / params["learning_rate"]), 1), params["n_estimators"])
        yield range(first, stop), share
        first, number = stop, number + 1
