"""`configs/cms_htautau.yaml` as a script: uproot, scikit-learn, XGBoost and mplhep."""

from __future__ import annotations

from functools import partial

import numpy as np
import uproot
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.peers import boosting, drawing, results
from benchmarks.peers.job import N_FOLDS, Job, Outcome
from benchmarks.peers.tables import (
    NOMINAL,
    SIGNAL_REGION,
    Table,
    Tables,
    attach_scores,
    features_by_fold,
    join,
    training_set,
    yields,
)

REGIONS = ("signal", "same_sign", "w_enriched", "w_same_sign")
"""Each is followed by its same-sign twin."""

GEN_MATCH = {"ZTT": True, "ZLL": False}
QCD_FACTOR = 0.8
OTHER_BRANCHES = ["iso_1", "mt_1", "q_1", "q_2", "eta_1", "eta_2", "phi_1", "phi_2", "gen_match", "weight"]


def main(job: Job) -> None:
    """Run the analysis. The boosted trees come last, so that theirs are the scores that stay."""
    outcome = Outcome()
    with outcome.phase("select"):
        samples = {name: _read(job, name) for name, sample in job.samples.items() if sample.files}
        tables = {NOMINAL: samples | {"QCD": _qcd(job, samples)}}
        outcome.yields = yields(tables, REGIONS)
    forest = RandomForestClassifier(max_depth=12, min_samples_leaf=5, n_jobs=job.cores, random_state=1)
    trainers = {
        "logistic": partial(_fit, make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())),
        "forest": partial(_fit, make_pipeline(forest)),
        "bdt": partial(boosting.train_and_score, n_trees=200, max_depth=5),
    }
    drawings, rocs = [], {}
    for name, train_and_score in trainers.items():
        train_and_score(job, tables, outcome)
        with outcome.phase("cut"):
            results.conclude(job, tables, outcome)
            score = results.histograms(job, tables, SIGNAL_REGION, name)[-1]
            rocs[name], about_the_score = _performance(job, name, score)
            drawings += about_the_score
    with outcome.phase("plot"):
        drawings.append(partial(drawing.curves, "Background efficiency", "Signal efficiency", rocs))
        drawing.save_all(job, drawings + _distributions(job, tables))
    outcome.save(job)


def _read(job: Job, name: str) -> Table:
    sample = job.samples[name]
    files = dict.fromkeys(sample.files, "Events")
    events = uproot.concatenate(files, filter_name=[*job.variables, *OTHER_BRANCHES], library="np")
    delta_phi = np.pi - abs(abs(events["phi_1"] - events["phi_2"]) - np.pi)
    events["dr"] = np.hypot(events["eta_1"] - events["eta_2"], delta_phi)
    values = np.stack([events[variable] for variable in job.variables], axis=1, dtype=np.float32)
    values[values == -999] = np.nan
    mt, same_sign = events["mt_1"], events["q_1"] * events["q_2"] > 0
    weight = np.ones(len(mt)) if sample.role == "data" else events["weight"].astype(np.float64)
    keep = (events["iso_1"] < 0.1) & ((mt < 30) | (mt > 70))
    if name in GEN_MATCH:
        keep &= events["gen_match"] == GEN_MATCH[name]
    return Table(values, weight, np.arange(len(mt)) % N_FOLDS, 2 * (mt > 70) + same_sign)[keep]


def _qcd(job: Job, samples: dict[str, Table]) -> Table:
    """Same-sign data less simulation, moved to the opposite-sign regions."""
    parts = []
    for name in job.named("data", "background"):
        if name in samples:
            part = samples[name][samples[name].region % 2 == 1]
            part.weight *= QCD_FACTOR if job.samples[name].role == "data" else -QCD_FACTOR
            part.region -= 1
            parts.append(part)
    return join(parts)


def _fit(model: Pipeline, job: Job, tables: Tables, outcome: Outcome) -> None:
    with outcome.phase("scikit-learn"):
        events, label = training_set(job, tables)
        scores = []
        for fold, features in enumerate(features_by_fold(job, tables)):
            rows = events.fold != fold
            weights = {f"{model.steps[-1][0]}__sample_weight": events.weight[rows]}
            scores.append(
                model.fit(events.values[rows], label[rows], **weights).predict_proba(features)[:, 1]
            )
        attach_scores(tables, scores)


def _performance(
    job: Job, name: str, score: results.Histogram
) -> tuple[tuple[np.ndarray, np.ndarray], list[drawing.Drawing]]:
    """A classifier's ROC curve, and the plots of its score."""
    s, b = (
        np.cumsum(sum(score.stack[sample] for sample in job.named(role))[::-1])[::-1]
        for role in ("signal", "background")
    )
    cuts = score.edges[:-1]
    fractions = {"Efficiency": (cuts, s / s[0]), "Purity": (cuts, s / (s + b))}
    return (s / s[0], b / b[0]), [
        partial(drawing.shapes, score, job.named("signal")),
        partial(drawing.curves, f"Figure of merit, {name}", "Threshold", {name: (cuts, s / np.sqrt(abs(b)))}),
        partial(drawing.curves, f"Fraction, {name}", "Threshold", fractions),
    ]


def _distributions(job: Job, tables: Tables) -> list[drawing.Drawing]:
    by_region = [results.histograms(job, tables, index, region) for index, region in enumerate(REGIONS)]
    drawings = [partial(drawing.stacked, histogram) for region in by_region for histogram in region]
    drawings += [partial(drawing.shapes, h, job.named("signal")) for h in by_region[SIGNAL_REGION][:-1]]
    events, label = training_set(job, tables)
    for role, rows in {"signal": label, "background": ~label}.items():
        covariance = np.cov(np.nan_to_num(events.values[rows]).T, aweights=events.weight[rows])
        spread = np.sqrt(np.diag(covariance))
        drawings.append(
            partial(drawing.correlations, role, job.variables, covariance / np.outer(spread, spread))
        )
    return drawings


if __name__ == "__main__":
    main(Job.from_command_line())
