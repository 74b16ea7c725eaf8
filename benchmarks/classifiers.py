"""The classifiers against their libraries' defaults, TMVA and hep_ml: the same folds, in CPU seconds.

EVSEL_DATA=... python -m benchmarks.classifiers [STUDY ...] [--root-python PATH]
"""

from __future__ import annotations

import argparse
import contextlib
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from evsel.arrays import Floats, Mask
from evsel.config.classifiers import Classifier
from evsel.config.models import KINDS
from evsel.learn.dataset import TrainingSet
from evsel.learn.fitting import Task
from evsel.learn.training import train
from evsel.learn.turns import Turns
from evsel.learn.weights import balanced, without_signs
from evsel.stats.comparison import Bootstrap, auc_difference
from evsel.stats.roc import area
from evsel.steps import events as reading
from evsel.steps.inputs import open_events
from evsel.steps.plan import checked_settings, make_plan
from evsel.steps.training_sets import classifier_set, fold_rule

HERE = Path(__file__).resolve().parent
STUDIES = ("cms_htautau", "magic", "dalitz", "coverage")
PEERS = {
    "xgboost:XGBClassifier": "boosting",
    "lightgbm:LGBMClassifier": "boosting",
    "sklearn.ensemble:RandomForestClassifier": "forest",
}
EFFICIENCIES = (0.5, 0.6, 0.7, 0.8, 0.9)

Outcome = tuple[Floats, float]
"""Out-of-fold scores, and the CPU seconds of the training."""


def events_of(study: str) -> TrainingSet:
    """What the first classifier of a config trains on."""
    plan = make_plan(checked_settings(HERE.parent / "configs" / f"{study}.yaml"))
    reading.run(plan, cores=1)
    events = open_events(plan)
    events.fold_rule = fold_rule(events)
    return classifier_set(events, next(iter(plan.classifiers)))


def ours(data: TrainingSet, **settings: Any) -> Outcome:
    """Any classifier that the settings can name."""
    start = time.process_time()
    models = train(Task(data, Classifier(**settings), "drop", 1, Turns(1)))
    seconds = time.process_time() - start
    return models.score(data.columns, data.fold), seconds


def by_fold(data: TrainingSet, fit: Callable[[Mask, Floats, Mask], Outcome]) -> Outcome:
    """Give `fit` each fold's training rows, the weights that evsel trains with, and the rows to score."""
    scores, seconds = np.empty(len(data.weight)), 0.0
    for fold in range(data.n_folds):
        weight, _ = without_signs(data.x, data.weight, data.sample, data.trains(fold), rule="drop", seed=1)
        rows, own = weight > 0, data.fold == fold
        weight = balanced(weight[rows], data.is_signal[rows].view(np.uint8), ["background", "signal"])
        scores[own], spent = fit(rows, weight, own)
        seconds += spent
    return scores, seconds


def tmva(data: TrainingSet, python: Path) -> Outcome:
    """TMVA takes no NaN, and -999 would waste its 20 cuts, so a missing value lies just below the others."""
    low, high = np.nanmin(data.x, axis=1), np.nanmax(data.x, axis=1)
    x = np.where(np.isnan(data.x.T), low - 0.06 * (high - low), data.x.T)

    def fit(rows: Mask, weight: Floats, own: Mask) -> Outcome:
        np.savez("fold.npz", train=x[rows], is_signal=data.is_signal[rows], weight=weight, test=x[own])
        subprocess.run([python, "-P", HERE / "peers" / "tmva_folds.py", "fold.npz"], check=True)
        with np.load("scores.npz") as file:
            return file["scores"], float(file["seconds"])

    return by_fold(data, fit)


def compare_models(data: TrainingSet, root_python: Path | None) -> Iterator[str]:
    """A row for each model and each peer, the peers with evsel's lead over them."""
    outcomes, against = {model: ours(data, model=model) for model in [*KINDS, *PEERS]}, dict(PEERS)
    if root_python:
        outcomes["TMVA BDTG"], against["TMVA BDTG"] = tmva(data, root_python), "boosting"
    for name, (score, seconds) in outcomes.items():
        auc, error = area(score, data.is_signal, data.weight)
        row = f"{name}: AUC {auc:.4f} ± {error:.4f}, {seconds:.1f} s"
        if name in against:
            lead = auc_difference(outcomes[against[name]][0], score, data.is_signal, data.weight)
            row += f"; {against[name]} leads by {lead.value:+.4f} ± {lead.error:.4f}" if lead else ""
        yield row


def compare_flatness(data: TrainingSet) -> Iterator[str]:
    """`decorrelate` against hep_ml's uniform boosting, on trees of depth 4."""
    import pandas as pd
    from hep_ml import gradientboosting, losses, uboost
    from sklearn.tree import DecisionTreeClassifier

    flat, frame = list(data.spectators), pd.DataFrame(data.columns).astype(float)
    shared = {"uniform_features": flat, "uniform_label": 1}
    boosted = {"n_estimators": 150, "max_depth": 4, "subsample": 0.6, "train_features": data.features}
    peers: dict[str, Callable[[], Any]] = {
        "hep_ml, flatness loss": lambda: gradientboosting.UGradientBoostingClassifier(
            losses.KnnFlatnessLossFunction(fl_coefficient=3.0, power=1.3, **shared), random_state=1, **boosted
        ),
        "hep_ml, uBoost": lambda: uboost.uBoostClassifier(
            base_estimator=DecisionTreeClassifier(max_depth=4),
            n_estimators=40,
            efficiency_steps=20,
            train_features=data.features,
            random_state=1,
            **shared,
        ),
    }

    def peer(make: Callable[[], Any]) -> Outcome:
        def fit(rows: Mask, weight: Floats, own: Mask) -> Outcome:
            start = time.process_time()
            model = make().fit(frame[rows], data.is_signal[rows].astype(int), sample_weight=weight)
            seconds = time.process_time() - start
            return model.predict_proba(frame[own])[:, 1], seconds

        return by_fold(data, fit)

    def row(name: str, score: Floats, seconds: float) -> str:
        auc = area(score, data.is_signal, data.weight)[0]
        return f"{name}: AUC {auc:.4f}, unevenness {unevenness(data, score):.4f}, {seconds:.1f} s"

    yield row("noise", np.random.default_rng(0).random(len(data.weight)), 0)
    yield row("boosting", *ours(replace(data, spectators={}), model="boosting"))
    yield row("boosting, decorrelated", *ours(data, model="boosting", decorrelate=flat, flat_in="signal"))
    wider = replace(data, features=[*data.features, *flat], x=np.vstack([data.x, *data.spectators.values()]))
    yield row(
        "the same, masses as features", *ours(wider, model="boosting", decorrelate=flat, flat_in="signal")
    )
    for name, make in peers.items():
        yield row(name, *peer(make))


def unevenness(data: TrainingSet, score: Floats) -> float:
    """hep_ml's own measure: the spread of the signal's efficiency over 10 x 10 bins, at five cuts."""
    import pandas as pd
    from hep_ml.metrics import BinBasedSDE

    measure = BinBasedSDE(list(data.spectators), uniform_label=1, n_bins=10, target_rcp=list(EFFICIENCIES))
    label = data.is_signal.astype(int)
    measure.fit(pd.DataFrame(data.spectators), label, data.weight)
    return float(measure(label, np.column_stack([1 - score, score]), data.weight))


def coverage(n_toys: int = 200, n_events: int = 3000) -> Iterator[str]:
    """How often the paired interval covers zero, for models trained on two equally good features."""
    random, is_signal = np.random.default_rng(1), np.arange(n_events) < n_events // 3
    bootstrap = Bootstrap(n_events)
    for model, params in {"logistic": {}, "boosting": {"n_estimators": 30, "max_depth": 2}}.items():
        covered = 0
        for _ in range(n_toys):
            x, weight = random.normal(is_signal, 1, (2, n_events)), random.lognormal(0, 0.5, n_events)
            fold, sample = random.integers(3, size=n_events), is_signal.astype(int)
            data = TrainingSet(["a", "b"], x.astype(np.float32), is_signal, weight, sample, fold, 3)
            scores = [ours(data.with_features([name]), model=model, params=params)[0] for name in "ab"]
            first, second = (bootstrap.auc(score, is_signal, weight) for score in scores)
            covered += bool((difference := first.less(second)) and difference.sign == 0)
        yield f"{model}: {covered} of {n_toys} toys"


def rows_of(study: str, root_python: Path | None) -> Iterator[str]:
    """The results of one study."""
    if study == "coverage":
        return coverage()
    data = events_of(study)
    return compare_flatness(data) if study == "dalitz" else compare_models(data, root_python)


def main() -> None:
    """Print the rows of each study."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"of {', '.join(STUDIES)}; default: all")
    parser.add_argument("--root-python", type=Path, help="an interpreter with ROOT; without it, no TMVA row")
    options = parser.parse_args()
    python = options.root_python and options.root_python.absolute()
    warnings.simplefilter("ignore", FutureWarning)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), threadpool_limits(1):
        for study in options.studies or STUDIES:
            for row in rows_of(study, python):
                print(f"{study}: {row}", flush=True)


if __name__ == "__main__":
    main()
