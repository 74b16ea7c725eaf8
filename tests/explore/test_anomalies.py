import csv

import awkward as ak
import numpy as np
import pytest
from scipy import stats

from evsel.api import analyse
from evsel.explore.anomalies import rates_per_run
from evsel.toys.demo import expected_events
from evsel.toys.nanoaod import record, write_nanoaod
from harness import ROOT, sample

METHODS = ["isolation_forest", "lof", "dbscan_noise"]


def test_a_corrupted_run_tops_the_table_of_the_default_analysis(study):
    """In run 3003 the calorimeter's gain is ten times too high."""
    rng = np.random.default_rng(1)
    for run, n, gain in [(3001, 15_000, 1), (3002, 15_000, 1), (3003, 60, 10)]:
        (basket,) = record(expected_events(), n, rng, run=run)
        basket["Jet"] = ak.with_field(basket["Jet"], gain * basket["Jet"].pt, "pt")
        write_nanoaod(study.folder / f"run_{run}.root", [basket], identity="planted")
    (study.folder / "data.yaml").write_text("data: {role: data, files: run_*.root}")
    only_data = dict.fromkeys(["toys", "classifiers", "use", "systematics"]) | {"samples": "data.yaml"}
    explore = {"region": "untagged", "top": 8, "methods": METHODS}
    result = analyse(ROOT / "configs/default.yaml", only_data | {"explore": explore}, report=False)
    for name in METHODS:
        found = result.explorations[name].anomalies
        assert [(each.origin.id["run"], each.origin.file) for each in found.ranked[:5]] == [
            (3003, "run_3003.root")
        ] * 5, name
        assert found.ranked[0].oddities[0].feature in ("ht", "m_bb", "pt_bb")
        assert [run.run for run in found.runs if run.p_value < 0.001] == [3003]
    assert sum("events of run 3003" in warning for warning in result.warnings) == len(METHODS)


def test_an_event_outside_the_subsample_is_found_with_its_exact_id(study):
    x, y = np.random.default_rng(1).normal(0, 1, (2, 3000))
    x[1234], y[1234] = 9, np.nan
    ids = {"event": 2**60 + np.arange(3000), "time": np.arange(3000) + 0.5}
    samples = {"data": sample("data", study.tree("a.root", x=x, y=y, **ids))}
    explore = {"features": ["x", "y"], "methods": {"lof": {"max_events": 100}}}
    result = study.run(samples=samples, event_id=list(ids), explore=explore, report=True)
    first = result.explorations["lof"].anomalies.ranked[0]
    assert first.origin.id == {"event": 2**60 + 1234, "time": 1234.5}
    # The quartiles of 3,000 give the width to 2 %.
    assert first.oddities[0].deviation == pytest.approx(9, rel=0.07)
    row = next(
        csv.DictReader(
            (study.folder / "results/test/tables/explore_lof_anomalies.csv").read_text().splitlines()
        )
    )
    assert row["id_event"] == str(2**60 + 1234) and "y is missing" in row["oddities"]


def test_without_an_id_the_file_and_the_entry_name_an_event(study):
    x = np.random.default_rng(1).normal(0, 1, (2, 200))
    x[1, 77] = 20
    files = [study.tree(f"{era}/tree.root", x=own) for era, own in zip("BC", x, strict=True)]
    settings = {"samples": {"data": sample("data", *files)}, "preselection": {"some": "x > 0"}}
    found = study.run(**settings, explore={"features": ["x"], "methods": "lof"}).explorations["lof"]
    origin = found.anomalies.ranked[0].origin
    assert (origin.file, origin.entry) == ("C/tree.root", 77)


def test_rates_per_run_follow_fishers_exact_test():
    run, is_flagged = np.repeat([7, 8, 7, 8], [6, 4, 14, 176]), np.arange(200) < 10
    first, second = rates_per_run(run, is_flagged)
    assert (first.run, first.n_events, first.n_flagged, first.rate.value) == (7, 20, 6, 0.3)
    assert first.p_value == pytest.approx(2 * stats.fisher_exact([[6, 14], [4, 176]], "greater").pvalue)
    assert second.p_value == 1


@pytest.mark.parametrize("method", ["isolation_forest", "lof"])
def test_an_anomaly_score_is_cut_like_any_other_and_never_sees_the_signal(study, method):
    settings = study.gaussians(n_signal=500, n_background=2000, n_data=100) | {"folds": 2}
    params = {"method": method, "n_estimators": 30, "n_neighbors": 100}
    settings["classifiers"] = {"odd": {"model": "anomaly", "params": params}}
    rng, scores = np.random.default_rng(2), []
    for centre in (3, -3):
        x, y = rng.normal([[centre], [0]], 1, (2, 500))
        study.tree("sig.root", x=x, y=y, event=np.arange(500))
        result = study.run(**settings).classifiers["odd"]
        # The true density gives 1 - exp(-3^2 / 4) / 2 = 0.947 +- 0.006, and an estimate of it a little less.
        assert 0.89 < result.roc.auc < 0.965
        assert result.selected.background_efficiency.value < 0.2 < result.selected.efficiency.value
        scores.append(study.events().view("bkg", "signal").score("odd"))
    np.testing.assert_allclose(*scores, atol=1e-6)
