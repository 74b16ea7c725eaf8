"""The weighted ROC curve and the area under it."""

from __future__ import annotations

import math

import numpy as np

from evsel.arrays import Floats, Integers, Mask
from evsel.records.selection import Roc
from evsel.stats.candidates import by_event
from evsel.stats.scan import Ranked, Scored, running

_GRID = np.concatenate([[0.0, 0.002, 0.005], np.linspace(0.01, 1, 100)])


def roc(signal: Ranked, background: Ranked) -> Roc:
    """The curve of all folds together, and the spread of the single folds.

    The area is the weighted probability that a signal event outscores a background event, with ties
    counted half and the weights' signs kept. Its error is that of DeLong, DeLong and Clarke-Pearson
    (1988), weighted; it covers the finite test sample, not the randomness of the training.
    """
    beaten, beating = _neighbours(signal, background), _neighbours(background, signal)
    wins = 1 - _share_above(background.weight, beaten)
    auc = float((signal.weight * wins).sum() / signal.weight.sum())
    variance = 0.0
    for ranked, placement in [(signal, wins), (background, _share_above(signal.weight, beating))]:
        influence = ranked.weight * (placement - auc) / ranked.weight.sum()
        variance += float(np.square(by_event(influence, ranked.event)).sum())
    curve = _curve(signal.weight, background.weight, beaten[1])
    aucs, curves = [], []
    folds = [ranked.cell % ranked.shape[1] for ranked in (signal, background)]
    for fold in range(signal.shape[1]):
        rows = np.flatnonzero(folds[0] == fold)
        s, b = signal.weight[rows], background.weight * (folds[1] == fold)
        if s.sum() > 0 and b.sum() > 0:
            aucs.append(float((s * (1 - _share_above(b, beaten[:, rows]))).sum() / s.sum()))
            curves.append(_curve(s, b, beaten[1, rows]))
    low, high = np.min(curves or [curve], axis=0), np.max(curves or [curve], axis=0)
    return Roc(auc, math.sqrt(variance), aucs, _GRID.tolist(), curve.tolist(), low.tolist(), high.tolist())


def placements(score: Floats, is_signal: Mask, weight: Floats) -> Floats:
    """For each row, the weighted share of the other class against which the score ranks it rightly.

    Ties count half. The weighted mean over either class is the AUC.

    >>> placements(np.array([0.9, 0.4, 0.4, 0.1]), np.array([True, True, False, False]), np.ones(4)).tolist()
    [1.0, 0.75, 0.75, 1.0]
    """
    rows = np.flatnonzero(is_signal), np.flatnonzero(~is_signal)
    signal, background = (Ranked([Scored(score[r], weight[r], np.zeros(len(r), np.uint8))], 1) for r in rows)
    result = np.empty(len(score))
    result[rows[0][signal.order]] = 1 - _share_above(background.weight, _neighbours(signal, background))
    result[rows[1][background.order]] = _share_above(signal.weight, _neighbours(background, signal))
    return result


def area(score: Floats, is_signal: Mask, weight: Floats) -> tuple[float, float]:
    """The AUC and its error, as in `roc`, for independent rows."""
    placed = placements(score, is_signal, weight)
    auc = float(np.average(placed[is_signal], weights=weight[is_signal]))
    return auc, math.sqrt(np.square(class_shares(is_signal, weight) * (placed - auc)).sum())


def class_shares(is_signal: Mask, weight: Floats) -> Floats:
    """Each weight over the sum of its class."""
    return np.asarray(weight / np.where(is_signal, weight[is_signal].sum(), weight[~is_signal].sum()))


def _neighbours(ours: Ranked, theirs: Ranked) -> Integers:
    """For each of our events, how many of theirs score higher, and how many at least as high."""
    rising, wanted = -theirs.score, -ours.score
    return np.stack(
        [np.searchsorted(rising, wanted, side="left"), np.searchsorted(rising, wanted, side="right")]
    )


def _share_above(weights: Floats, neighbours: Integers) -> Floats:
    return np.asarray(running(weights, neighbours).mean(axis=0) / weights.sum())


def _curve(signal: Floats, background: Floats, n_background: Integers) -> Floats:
    """The background efficiency of the tightest cut that reaches each signal efficiency of the grid."""
    reached = np.maximum.accumulate(np.cumsum(signal) / signal.sum())
    last = np.searchsorted(reached, _GRID - 1e-12).clip(max=len(signal) - 1)
    return np.where(_GRID > 0, running(background, n_background[last]) / background.sum(), 0.0)
