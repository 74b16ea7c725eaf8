"""The ratio of two densities from events with signed weights, by boosted trees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import xgboost

from evsel.arrays import Floats, Mask
from evsel.stats.roc import class_shares

LARGEST_RATIO = 10.0
"""Ratios are kept between this and its inverse."""

_ROUNDS = 60
_PARAMS = {
    "tree_method": "hist",
    "max_depth": 3,
    "max_bin": 64,
    "learning_rate": 0.15,
    "max_delta_step": 1.0,
    "base_score": 0.0,
    "nthread": 1,
    # Weights count effective events, so these are the fewest in a leaf and the least chi-squared of a split.
    "min_child_weight": 15.0,
    "gamma": 2.0,
}


@dataclass(frozen=True)
class DensityRatio:
    """Gives the factor that brings each event of the original density to the wanted one."""

    booster: xgboost.Booster

    def __call__(self, x: Floats) -> Floats:
        """`x` has one row for each variable."""
        return _ratio(self.booster.inplace_predict(np.ascontiguousarray(x.T), predict_type="margin"))


def fit_density_ratio(x: Floats, is_original: Mask, weight: Floats) -> DensityRatio:
    """Minimise the sum of w r over the original events less that of w log r over the wanted ones.

    The loss is linear in the weights, so they may be negative, and is least where r is the ratio of the two
    densities. Both sides are scaled to one total, which must be positive: only shapes are learnt.
    """
    weight = class_shares(is_original, weight)
    weight = weight / np.square(weight).sum()
    # XGBoost needs curvatures that are not negative; the mean sign gives theirs the right total.
    mean_sign = weight[is_original].sum() / np.abs(weight[is_original]).sum()

    def slopes(margin: Floats, _: xgboost.DMatrix) -> tuple[Floats, Floats]:
        ratio = _ratio(margin)
        # With the true curvature, events whose ratio falls would soon be too few for a leaf of their own.
        curvature = np.abs(weight) * is_original * np.maximum(ratio, 1) * mean_sign
        return weight * np.where(is_original, ratio, -1), curvature

    matrix = xgboost.DMatrix(x.T, nthread=1)
    return DensityRatio(xgboost.train(_PARAMS, matrix, _ROUNDS, obj=slopes))


def _ratio(margin: Floats) -> Floats:
    return np.asarray(np.exp(np.clip(margin, -np.log(LARGEST_RATIO), np.log(LARGEST_RATIO))))
