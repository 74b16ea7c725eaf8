"""Each check must speak up when its fault is planted, and stay silent otherwise."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from harness import LOGISTIC, command, count, sample

REGIONS = {"signal": "c < 0.5", "control": "c >= 0.5"}
ENDS = {"at_least": -np.inf, "below": np.inf}
ALL = {"importance": True, "learning_curve": True, "data_classifier": True}


def clean(study):
    return study.gaussians() | {"regions": REGIONS, "cut": {"criterion": "efficiency", "value": 0.6}}


def with_data(study, **columns):
    random = np.random.default_rng(5)
    usual = {"x": random.normal(size=4000), "y": random.normal(size=4000), "c": random.random(4000)}
    settings = clean(study)
    study.tree("data.root", event=np.arange(4000), **usual | {k: f(usual) for k, f in columns.items()})
    return settings


def warning(result, words):
    (text,) = (text for text in result.warnings if words in text)
    return text


def published(study):
    folder = study.folder / "results/test"
    return json.loads((folder / "summary.json").read_text()), (folder / "report.html").read_text(), folder


def test_a_sound_analysis_gets_every_check_and_no_warning(study):
    classifiers = {"bdt": {"model": "boosting", "params": {"n_estimators": 20, "max_depth": 2}}}
    classifiers |= {"$a$ <b>": {"model": "logistic", "features": ["y"]}, "box": {"model": "cuts"}}
    classifiers |= {"tree": {"model": "tree"}, "twin": classifiers["bdt"]}
    settings = clean(study) | {"classifiers": classifiers, "spectators": "c", "use": "bdt"}
    assert study.run(**settings).warnings == []
    trained = {path: path.stat().st_mtime_ns for path in study.folder.glob(".evsel/classifiers/*/*")}
    result = study.run(report=True, checks=ALL | {"classifiers": "$a$ <b>"}, **settings)
    assert trained and trained == {
        path: path.stat().st_mtime_ns for path in study.folder.glob(".evsel/classifiers/*/*")
    }
    assert result.warnings == []

    summary, page, folder = published(study)
    importance = summary["checks"]["importances"]["bdt"]
    # Without x nothing is left of an AUC of Phi(1.5 / sqrt 2).
    assert importance["auc_loss"]["x"][0] == pytest.approx(norm.cdf(1.5 / 2**0.5) - 0.5, abs=0.04)
    assert importance["droppable"] == ["y"]
    assert importance["shap"]["x"] > 5 * importance["shap"]["y"]
    assert summary["checks"]["separations"]["control"]["auc"] == pytest.approx(0.5, abs=0.04)
    plots = {"overtraining", "loss", "calibration", "importance", "shap", "learning_curve", "efficiency_c"}
    assert plots <= {path.stem for path in folder.glob("plots/checks/bdt/*.png")}
    assert {path.name for path in folder.glob("plots/checks/*/")} == {"bdt", "a_b"}
    assert "In AUC, bdt is better than $a$ &lt;b&gt;, by 0.3" in page
    assert "In AUC, bdt and twin are not distinguishable" in page
    assert "if x &lt;= " in page
    first, table = summary["rectangular_cuts"]["box"][0], pd.read_csv(folder / "tables/cuts_box.csv")
    assert table.at_least[0] == pytest.approx(first["cuts"][table.feature[0]]["at_least"], rel=1e-12)

    signal = study.events().view("sig", "signal")
    passes = np.ones(len(signal), bool)
    for box in summary["rectangular_cuts"]["box"]:
        for feature, cut in box["cuts"].items():
            low, high = (default if cut[key] is None else cut[key] for key, default in ENDS.items())
            inside = (signal.values(feature) >= low) & (signal.values(feature) < high)
            passes &= inside | (signal.fold() != box["fold"])
    assert 0 < passes.sum() == summary["classifiers"]["box"]["signal"]["n_events"] < len(passes)


def test_less_is_better_for_the_uncertainty_of_a_cross_section(study):
    classifiers = {"blind": {"model": "logistic", "features": ["y"]}} | LOGISTIC
    settings = study.gaussians() | {"classifiers": classifiers, "features": ["x"], "use": "best"}
    study.run(report=True, cut={"criterion": "cross_section"}, **settings)
    summary, page, _ = published(study)
    assert (summary["use"], summary["comparison"][0]["merit_verdict"]) == ("lr", "worse")
    assert "In Δσ/σ, lr is better than blind" in page


@pytest.mark.parametrize(
    ("classifier", "words"),
    [
        ({"model": "boosting", "params": {"n_estimators": 60, "learning_rate": 1}}, "held-out events rises"),
        ({"model": "tree", "params": {"max_depth": 40}}, "its AUC is 1.000 on training events"),
        ({"model": "forest", "params": {"n_estimators": 10, "max_bin": 256}}, None),
    ],
)
def test_overtraining_is_a_warning_where_it_costs(study, classifier, words):
    result = study.run(**study.gaussians() | {"classifiers": {"it": classifier}})
    assert result.classifiers["it"].training.diagnosis.overlays["signal"].p_value < 1e-3
    assert [words in text for text in result.warnings if "overtrained" in text] == [True] * bool(words)


def test_data_beyond_the_training_range(study):
    settings = with_data(study, y=lambda usual: np.where(np.arange(4000) % 10 == 0, 9, usual["y"]))
    result = study.run(**settings)
    entry = result.checks.outside["lr"][0]
    assert (entry.region, entry.feature, entry.data_share) == ("control", "y", pytest.approx(0.1, abs=0.02))
    assert "of the data in 'control'" in warning(result, "beyond the range")


def test_no_check_depends_on_blinded_data(study):
    before = study.run(checks=ALL, **with_data(study))
    spoilt = with_data(study, y=lambda usual: np.where(usual["c"] < 0.5, 9, usual["y"]))
    assert study.run(checks=ALL, **spoilt).checks == before.checks
    assert "of the data in 'signal'" in warning(study.run(blind="none", **spoilt), "beyond the range")


def test_a_region_that_lies_beyond_by_design_is_listed_without_a_warning(study):
    result = study.run(**clean(study) | {"features": ["x", "c"]})
    assert [(e.data_share, e.prediction_share) for e in result.checks.outside["lr"] if e.feature == "c"] == [
        (1, 1)
    ]
    assert result.warnings == []


def test_a_mismodelled_feature_ranks_first(study):
    result = study.run(**with_data(study, y=lambda usual: usual["y"] + 0.3))
    assert [entry.feature for entry in result.checks.mismodelled] == ["y", "x"]
    assert "the worst first: 'y'." in warning(result, "mismodels")


def test_only_the_data_classifier_sees_a_wrong_correlation(study):
    settings = with_data(study, y=lambda usual: 0.8 * usual["x"] + 0.6 * usual["y"])
    result = study.run(checks={"data_classifier": True}, **settings)
    assert not any("mismodels" in text for text in result.warnings)
    assert "'control'" in warning(result, "tells data from")


def test_sculpting_is_measured_and_flattened(study):
    classifiers = LOGISTIC | {"flat": {"model": "logistic", "decorrelate": "mass"}}
    settings = study.gaussians(n_background=20_000) | {"define": {"mass": "x + 2 * c"}, "spectators": "mass"}
    result = study.run(
        **settings | {"classifiers": classifiers}, cut={"criterion": "efficiency", "value": 0.5}
    )
    found = {entry.classifier: entry for entry in result.checks.flatness if entry.role == "background"}
    assert found["lr"].spread > 1
    assert found["flat"].spread < 0.1
    assert "decorrelate" in warning(result, "sculpts 'mass'")


def test_of_two_features_that_stand_in_for_each_other_one_is_kept(study):
    random, samples = np.random.default_rng(0), {}
    for role, shift in (("signal", 1), ("background", 0)):
        x, y = random.normal([[1.5 * shift], [0.35 * shift]], 1, (2, 2500))
        samples[role] = sample(role, study.tree(f"{role}.root", x=x, y=y, twin=y, again=y, more=y))
    settings = {"samples": samples, "features": ["x", "y", "twin", "again", "more"], "classifiers": LOGISTIC}
    found = study.run(checks={"importance": True}, **settings).checks.probes.importances["lr"]
    assert len(found.droppable) == 2
    assert found.without_them.value == pytest.approx(0, abs=1e-4)


def test_a_score_that_is_no_probability_matters_for_a_fixed_threshold(study):
    settings = study.gaussians()
    settings["samples"]["sig"] = sample("signal", "sig.root", **{"yield": 4000})
    settings["classifiers"] = {"stiff": {"model": "logistic", "balance": False, "params": {"C": 1e-4}}}
    assert not any("no probability" in text for text in study.run(**settings).warnings)
    assert warning(study.run(cut={"criterion": "threshold", "value": 0.5}, **settings), "no probability")


def test_a_holdout_that_differs_is_a_warning(study):
    settings = study.gaussians() | {"define": {"z": "where(c >= 0.75, y, x)"}, "features": ["z"]}
    result = study.run(folds={"by": "floor(4 * c)"}, holdout={"fold": 3}, **settings)
    held = result.classifiers["lr"].training.holdout
    assert (held.n_events, held.auc) == (pytest.approx(1500, abs=110), pytest.approx(0.5, abs=0.05))
    assert warning(result, "worse on the holdout")


def test_more_simulation_helps_neighbours_on_a_fine_pattern(study):
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 6, (2, 1200))
    is_signal = (x // 1 + y // 1) % 2 == 0
    samples = {
        role: sample(role, study.tree(f"{role}.root", x=x[own], y=y[own]))
        for role, own in (("signal", is_signal), ("background", ~is_signal))
    }
    settings = {"samples": samples, "features": ["x", "y"], "classifiers": {"knn": {"model": "knn"}}}
    assert warning(study.run(checks={"learning_curve": True}, **settings), "More simulation would help")


def test_an_unknown_classifier_under_checks_is_named(study):
    message = study.error(checks={"classifiers": "lrr"}, **study.gaussians())
    assert "did you mean 'lr'?" in message


def test_a_data_sideband_is_the_background_class(study):
    settings = study.gaussians() | {
        "regions": {"signal": "abs(c - 0.5) < 0.1", "side": "abs(c - 0.5) >= 0.1"}
    }
    settings["samples"]["bkg"] = {"role": "background", "from_regions": {"signal": "side"}, "factor": 0.25}
    found = study.run(checks=ALL, **settings).classifiers["lr"]
    assert found.training.n_background == pytest.approx(3200, abs=80)
    assert found.roc.auc == pytest.approx(norm.cdf(1.5 / 2**0.5), abs=0.03)


@pytest.mark.parametrize("n_events", [12, 60])
def test_few_events_leave_checks_out_and_break_nothing(study, n_events):
    settings = study.gaussians(n_signal=n_events, n_background=2 * n_events, n_data=n_events)
    classifiers = {name: {"model": name} for name in ("logistic", "tree", "cuts", "knn")}
    more = {
        "classifiers": classifiers,
        "regions": {"signal": "c < 0.8", "control": "c >= 0.8"},
        "use": "best",
    }
    result = study.run(report=True, checks=ALL, spectators="c", folds=2, **settings | more)
    # A fifth of twelve data events cannot give five to each of two folds.
    assert n_events > 12 or not result.checks.probes.separations
    assert "Checks" in published(study)[1]


def test_the_workflow_probes_a_class_from_beside_the_settings(study):
    (study.folder / "own_model.py").write_text(
        "from sklearn.linear_model import LogisticRegression\n\nclass Mine(LogisticRegression): ...\n"
    )
    settings = study.gaussians(n_signal=300, n_background=300, n_data=300)
    config = study.write(checks=ALL, **settings | {"classifiers": {"mine": {"model": "own_model:Mine"}}})
    done = command("evsel", "run", config, folder=study.folder)
    assert done.returncode == 0, done.stderr
    assert list(published(study)[0]["checks"]["importances"]["mine"]["auc_loss"]) == ["x", "y"]


def test_a_holdout_makes_no_coarse_score_look_overtrained(study):
    """Each model has its own few scores, so both sides of the test need the same mixture of models."""
    classifiers = {"stump": {"model": "tree", "params": {"max_depth": 1}}}
    result = study.run(**clean(study) | {"classifiers": classifiers, "folds": 2, "holdout": 0.3})
    overlays = result.classifiers["stump"].training.diagnosis.overlays
    assert min(overlay.p_value for overlay in overlays.values()) > 0.01


def test_the_costly_checks_see_the_weights_that_the_training_saw(study):
    settings = clean(study) | {"checks": {"importance": True}}
    x, y, c = np.random.default_rng(9).random((3, 2000))
    other = sample("background", study.tree("other.root", event=np.arange(2000), x=x, y=4 * y, c=c))
    settings["samples"]["bkg"]["yield"] = 500
    settings["samples"]["other"] = other
    plain = study.run(**settings)
    settings["samples"]["bkg"]["normalise_in"] = "control"
    scaled = study.run(**settings)
    assert count(scaled, "bkg").value > 3 * count(plain, "bkg").value
    assert scaled.checks.probes.importances == plain.checks.probes.importances
