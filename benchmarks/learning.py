"""Boosting, the forest and the tree scorer against their libraries: one fold, one thread, CPU time."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from evsel.arrays import Floats, Mask
from evsel.learn.boosting import Boosting
from evsel.learn.ensemble import TreeEnsemble
from evsel.learn.forest import Forest
from evsel.learn.weights import balanced

STANDARD = {"n_estimators": 300, "max_depth": 4, "learning_rate": 0.1}
N_FEATURES = 17

Outcome = TypeVar("Outcome")
Row = dict[str, Any]


@dataclass(frozen=True)
class Events:
    """Weighted events; `x` has the shape (n_features, n_rows)."""

    x: Floats
    is_signal: Mask
    weight: Floats

    @property
    def by_row(self) -> Floats:
        """`x` in the layout that the libraries are fastest on."""
        return np.ascontiguousarray(self.x.T)


def generate(n: int, seed: int) -> Events:
    """A signal and three backgrounds of unlike weights, with tails, a peak, a count and missing values."""
    law, random = np.random.default_rng(0), np.random.default_rng(seed)
    sample = np.sort(random.choice(4, n, p=[0.25, 0.4, 0.3, 0.05]))
    is_signal = sample == 0
    mean, width = law.normal(0, 0.22, (N_FEATURES, 4)), law.lognormal(0, 0.1, (N_FEATURES, 4))
    x = random.normal(mean[:, sample], width[:, sample])
    x[0] = np.where(is_signal & (random.random(n) < 0.5), random.normal(0.3, 0.2, n), x[0])
    x[1] += 0.5 * is_signal * x[2] * np.tanh(x[3])
    x[:7] = 50 * np.exp(x[:7] / 2)
    x[7] = np.clip(np.round(x[7] + 3), 0, None)
    x[8:11, x[7] < 3] = np.nan
    weight = np.array([0.001, 0.1, 0.3, 1.0])[sample] * random.lognormal(0, 0.25, n)
    return Events(
        x.astype(np.float32), is_signal, balanced(weight, is_signal.view(np.uint8), ["background", "signal"])
    )


def measure() -> list[Row]:
    """Rows with the keys measure, evsel_s, peer_s, ratio and note."""
    Boosting({"n_estimators": 1}).fit([[0], [1]], [0, 1]).predict([[0]])  # Loads the cached kernels.
    return list(_rows())


def _rows() -> Iterator[Row]:
    many, few = generate(1_000_000, seed=1), generate(100_000, seed=2)
    standard, peer = Boosting(STANDARD), xgboost.XGBClassifier(**STANDARD, tree_method="hist", n_jobs=1)
    yield _training("boosting, against XGBoost", standard, peer, generate(560_000, seed=3), many)
    yield _scoring("300 trees of depth 4", standard, many)
    fitted = generate(100_000, seed=4)
    deeper = Boosting({**STANDARD, "max_depth": 6}).fit(fitted.x.T, fitted.is_signal, fitted.weight)
    yield _scoring("300 trees of depth 6", deeper, few)
    forest = Forest()
    yield _training(
        "forest, against scikit-learn", forest, RandomForestClassifier(random_state=0), fitted, few
    )
    yield _scoring("a forest of 100 trees", forest, few)


def _training(title: str, ours: TreeEnsemble, peer: Any, fitted: Events, tested: Events) -> Row:
    by_row = fitted.by_row
    ours_s, _ = _timed(lambda: ours.fit(fitted.x.T, fitted.is_signal, fitted.weight))
    peer_s, _ = _timed(lambda: peer.fit(by_row, fitted.is_signal, sample_weight=fitted.weight))
    note = f"{len(by_row):,} events; {_quality(ours, tested)} against {_quality(peer, tested)}"
    return _row(f"training: {title}", ours_s, peer_s, note)


def _scoring(title: str, model: TreeEnsemble, events: Events) -> Row:
    booster, by_row = model.get_booster(), events.by_row
    ours_s, ours = _timed(lambda: model.score_columns(events.x))
    peer_s, theirs = _timed(lambda: booster.inplace_predict(by_row))
    note = f"{len(by_row):,} events; scores differ by at most {np.abs(ours - theirs).max():.0e}"
    return _row(f"scoring: {title}, against `inplace_predict`", ours_s, peer_s, note)


def _quality(model: Any, events: Events) -> str:
    """The AUC, and the best S/sqrt(B), relative to no cut, that leaves 100 background events."""
    score = model.predict_proba(events.by_row)[:, 1]
    order = np.argsort(-score)
    is_signal, share = events.is_signal[order], events.weight[order] / events.weight.sum(dtype=float) * 2
    allowed = np.cumsum(~is_signal) >= 100
    gain = np.cumsum(share * is_signal)[allowed] / np.sqrt(np.cumsum(share * ~is_signal)[allowed])
    auc = roc_auc_score(events.is_signal, score, sample_weight=events.weight)
    return f"AUC {auc:.4f} and S/sqrt(B) x {gain.max():.3f}"


def _timed(work: Callable[[], Outcome]) -> tuple[float, Outcome]:
    start = time.process_time()
    outcome = work()
    return time.process_time() - start, outcome


def _row(title: str, evsel_s: float, peer_s: float, note: str) -> Row:
    return {"measure": title, "evsel_s": evsel_s, "peer_s": peer_s, "ratio": peer_s / evsel_s, "note": note}


if __name__ == "__main__":
    for row in measure():
        print("{measure}: {evsel_s:.2f} s against {peer_s:.2f} s, {ratio:.1f}x; {note}".format(**row))
