"""Every model on public data, from a change of one line. `benchmarks/classifiers.py` adds TMVA and hep_ml."""

import pytest

from evsel.api import analyse
from evsel.config.models import KINDS
from harness import ROOT

LIBRARIES = {"boosting": "xgboost:XGBClassifier", "lightgbm": "lightgbm:LGBMClassifier"}


@pytest.mark.parametrize(("config", "least"), [("cms_htautau", 0.7), ("magic", 0.82)])
def test_every_model_runs_and_boosting_is_no_worse_than_its_library(study, real_data, config, least):
    models = {name: {"model": name} for name in [*KINDS, *LIBRARIES.values()]}
    # The forest's defaults have a test of their own, and these two are slow.
    models["forest"]["params"], models["mlp"]["params"] = {"n_estimators": 20}, {"max_iter": 5}
    result = analyse(ROOT / f"configs/{config}.yaml", {"classifiers": models, "folds": 2}, report=False)
    aucs = {name: each.roc.auc for name, each in result.classifiers.items()}
    del aucs["anomaly"]  # It sees no signal, and may well find it ordinary.
    assert min(aucs.values()) > least
    (pair,) = (p for p in result.pairs if (p.first, p.second) == ("boosting", LIBRARIES["boosting"]))
    assert pair.auc.sign >= 0


def test_decorrelation_flattens_the_dalitz_plot(study, real_data):
    small = {"params": {"n_estimators": 30, "max_depth": 4}}
    result = analyse(
        ROOT / "configs/dalitz.yaml", {"classifiers": {"flat": small, "plain": small}}, report=False
    )
    spreads = {(e.classifier, e.spectator): e.spread for e in result.checks.flatness if e.role == "signal"}
    for mass in ("M2AB", "M2AC"):
        assert spreads["flat", mass] < 0.01 < 0.04 < spreads["plain", mass]
    assert result.classifiers["flat"].roc.auc > 0.9
