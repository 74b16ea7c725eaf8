"""Exported models, used as a framework would: with their own library and `selection.json` alone."""

import hashlib
import json
from bisect import bisect_right

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import uproot
import xgboost

from evsel.steps.exports.contents import export_sections
from evsel.steps.plan import checked_settings, make_plan
from harness import sample

FEATURES = ["x", "y", "mode"]
SMALL = {"n_estimators": 8, "max_depth": 3}
NET = {"hidden_layer_sizes": [4, 3], "max_iter": 5}
CLASSIFIERS = {
    "bdt": {"model": "boosting", "params": SMALL},
    "forest": {"model": "forest", "params": SMALL},
    "tree": {"model": "tree"},
    "cuts": {"model": "cuts"},
    "mlp": {"model": "mlp", "params": NET},
    "poly": {"model": "logistic", "preprocess": {"polynomial": 3, "select": 9, "pca": 5}},
    "bdt3": {"model": "boosting", "params": SMALL, "classes": "process"},
    "tree3": {"model": "tree", "classes": "process"},
    "mlp3": {"model": "mlp", "params": NET | {"activation": "tanh"}, "classes": "process"},
    "knn": {"model": "knn"},
}


def mix(z):
    z = (z + 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def place(rule, parts):
    """The rule as docs/using-results.md gives it."""
    key = 0
    for part in parts:
        key = mix(key ^ part % 2**64)
    return (mix(key ^ mix(rule["seed"])) >> 11) / 2**53


def folds(rule, rows, ids):
    edges = [rule["edges_of_sample"].get(name, rule["edges"]) for name in rows.source]
    return [bisect_right(own, place(rule, parts)) for own, parts in zip(edges, ids, strict=True)]


def settings(study, classifiers, **more):
    rng, samples, n = np.random.default_rng(1), {}, 500
    for name, role, centre in [
        ("s", "signal", 1.5),
        ("b", "background", 0),
        ("c", "background", -1),
        ("d", "data", 0),
    ]:
        y = np.where(rng.random(n) < 0.2 + centre / 10, np.nan, rng.normal(centre / 2, 1, n))
        ids = {"run": np.full(n, -3), "event": rng.integers(0, 2**64, n, np.uint64)}
        file = study.tree(f"{name}.root", x=rng.normal(centre, 1, n), y=y, mode=rng.integers(0, 3, n), **ids)
        samples[name] = sample(role, file)
    shared = {"samples": samples, "features": FEATURES, "categorical": "mode", "blind": "none", "folds": 2}
    return shared | {"classifiers": classifiers, **more}


@pytest.fixture
def exported(study):
    """Write only the exports of a run, since drawing takes longer than all else."""

    def run(**given):
        result = study.run(**given)
        plan = make_plan(checked_settings(study.config))
        sections = list(export_sections(plan, result))
        for name, write in (item for section in sections for item in section.exports.items()):
            write(study.folder / name)
        return sections[-1].blocks

    return run


def predict(kind, path, x):
    if kind == "xgboost":
        return xgboost.Booster(model_file=path).inplace_predict(x)
    return onnxruntime.InferenceSession(path).run(["score"], {"features": x})[0]


def test_the_exports_alone_give_each_events_fold_score_and_decision(study, exported):
    given = settings(study, CLASSIFIERS, event_id=["run", "event"], export=["events", "xgboost", "onnx"])
    sentences = exported(**given)
    events = pd.read_parquet(study.folder / "events")
    written = {kind: {path.name for path in (study.folder / kind).iterdir()} for kind in ("xgboost", "onnx")}
    assert written == {"xgboost": {"bdt", "forest"}, "onnx": set(CLASSIFIERS) - {"knn"}}
    assert "knn cannot be exported as onnx: evsel has no ONNX form of Neighbours." in sentences
    for kind, name in ((kind, name) for kind, names in written.items() for name in names):
        selection = json.loads((study.folder / kind / name / "selection.json").read_text())
        rule = selection["folds"]
        fold = np.array(folds(rule, events, events[rule["event_id"]].to_numpy().tolist()))
        assert np.array_equal(fold, events.fold)
        assert place(rule, rule["example"]["id"]) == rule["example"]["place"]
        x = np.ascontiguousarray(events[selection["features"]])
        scores = [predict(kind, study.folder / kind / name / model, x) for model in selection["models"]]
        score = np.choose(fold, scores).astype(float)
        assert score == pytest.approx(events[f"score_{name}"].to_numpy(), abs=2e-6)  # single precision
        passes = score + selection["margin"] >= np.take(selection["thresholds"], fold)
        assert np.array_equal(passes, events[f"passes_{name}"])


def test_without_an_event_id_the_fold_follows_from_the_uuid_and_the_entry(study, exported):
    exported(**settings(study, {"lr": {"model": "logistic"}}, holdout=0.2, export=["events", "onnx"]))
    events = pd.read_parquet(study.folder / "events")
    texts = {file: f'["{uproot.open(file).file.uuid.hex}","Events"]' for file in set(events.file)}
    numbers = {file: int(hashlib.sha256(text.encode()).hexdigest()[:16], 16) for file, text in texts.items()}
    rule = json.loads((study.folder / "onnx/lr/selection.json").read_text())["folds"]
    ids = [(numbers[file], entry) for file, entry in zip(events.file, events.entry, strict=True)]
    assert folds(rule, events, ids) == events.fold.tolist()
    assert set(events.fold) == {0, 1, 2}


@pytest.mark.parametrize(
    ("classifier", "kind", "reason"),
    [
        ({"model": "logistic"}, "xgboost", "only boosting and forest"),
        ({"model": "logistic", "decorrelate": "y"}, "onnx", "the map of 'decorrelate'"),
        ({"model": "sklearn.naive_bayes:GaussianNB"}, "onnx", "evsel has no ONNX form of GaussianNB"),
    ],
)
def test_a_classifier_in_use_that_has_no_such_form_is_refused(study, classifier, kind, reason):
    message = study.error(report=True, **settings(study, {"own": classifier}, export=kind))
    assert f"export: own cannot be exported as {kind}: {reason}" in message
    assert not (study.folder / "results").exists()
