"""A results folder opened from Python, against the files and the summary."""

import json
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import uproot
import yaml
from hepdata_validator.full_submission_validator import FullSubmissionValidator

import evsel
from evsel.errors import EvselError
from harness import Study

BIG = 2**53 + 1
GBM = "lightgbm:LGBMClassifier"
ODD = "=fakes"


def settings(study):
    found = study.gaussians(n_signal=600, n_background=1500, n_data=1500)
    found["samples"][ODD] = {
        "role": "background",
        "from_regions": {"signal": "side"},
        "factor": 0.1,
        "subtract": [],
    }
    return found | {
        "event_id": [f"event + {BIG}"],
        "features": ["x"],
        "classifiers": found["classifiers"] | {"gbm": {"model": GBM, "params": {"n_estimators": 3}}},
        "regions": {"signal": "c < 0.5", "side": "c >= 0.5"},
        "variables": {"x": {"bins": [-1, 0, 1, 3], "unit": "GeV"}},
        "plots": {"formats": ["png"]},
        "folds": 3,
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One run whose events are in the cache, and one that exports them."""
    study = Study(tmp_path_factory.mktemp("load"))
    with chdir(study.folder):
        given = settings(study)
        study.run(report=True, **given)
        study.run(report=True, **given, name="exported", export=["events", "hepdata"])
    return study.folder


def test_the_weights_of_the_events_add_up_to_the_yields(run):
    results = evsel.load(run / "results/test")
    events = results.events
    for region, stages in results.summary["regions"].items():
        for stage, rows in (("before", events), ("after", events[events.passes])):
            for name, count in stages[stage].items():
                weights = rows.weight[(rows.region == region) & (rows["sample"] == name)]
                assert weights.sum() == pytest.approx(count["yield"] if count else 0)
    assert set(events.region[events.source == "data"][events["sample"] == "data"]) == {"side"}
    assert set(events.source[events["sample"] == ODD]) == {"data"}


def test_each_row_names_its_entry_and_keeps_its_exact_id(run):
    events = evsel.load(run / "results/test").events
    for file, rows in events.groupby("file", observed=True):
        x = uproot.open(run / file)["Events/x"].array(library="np")
        assert np.array_equal(rows.x, x[rows.entry].astype(np.float32))
        assert rows[f"event + {BIG}"].tolist() == [entry + BIG for entry in rows.entry]


def test_the_models_give_the_scores_of_the_events(run):
    with pytest.raises(EvselError, match=r"holds .*lightgbm.*, which evsel does not trust"):
        _ = evsel.load(run / "results/test").models
    results = evsel.load(run / "results/test", trust=GBM)
    events = results.events
    assert np.array_equal(results.models["gbm"].score(events, events.fold), events.score_gbm)
    assert np.array_equal(results.models["lr"].score(events, events.fold), events.score)
    assert np.array_equal(events.score >= np.take(results.cuts["lr"].thresholds, events.fold), events.passes)


def test_exported_events_need_no_cache_and_no_new_training(run, tmp_path):
    for name in ("test", "exported"):
        shutil.copytree(run / "results" / name, tmp_path / name)
    pd.testing.assert_frame_equal(
        evsel.load(tmp_path / "exported").events, evsel.load(run / "results/test").events
    )
    with pytest.raises(EvselError, match=r"cache is gone; .*export: \[events\]"):
        _ = evsel.load(tmp_path / "test").events
    assert len(list(run.glob(".evsel/classifiers/*"))) == 2


def test_histograms_hold_the_counts_of_the_files(run):
    histograms = evsel.load(run / "results/test").histograms
    for name, weight in (("data", 1), ("sig", 100 / 600)):
        x, c = uproot.open(run / f"{name}.root")["Events"].arrays(["x", "c"], library="np", how=tuple)
        counts = np.histogram(x[c >= 0.5], [-99, 0, 1, 99])[0]
        histogram = histograms["side/x"][name]
        assert histogram.values() == pytest.approx(counts * weight)
        assert histogram.variances() == pytest.approx(counts * weight**2)
    assert (histogram.axes[0].edges.tolist(), histogram.axes[0].label) == ([-1, 0, 1, 3], "x [GeV]")
    assert "data" not in histograms["signal/x"]


def test_every_plot_has_its_numbers_and_tables_keep_names(run):
    results = evsel.load(run / "results/test")
    plots = results.folder / "plots"
    assert set(results.plots) == {str(p.relative_to(plots).with_suffix("")) for p in plots.rglob("*.png")}
    assert ODD in results.tables["yields"].to_numpy()
    assert results.tables["classifiers"].auc[0] == results.summary["classifiers"]["lr"]["auc"]


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # The validator leaves its files open.
def test_the_hepdata_submission_is_valid_and_holds_the_plots(run):
    folder = run / "results/exported/exports/hepdata"
    validator = FullSubmissionValidator(autoload_remote_schemas=False)
    assert validator.validate(archive=str(folder / "submission.tar.gz")), {
        file: [each.message for each in messages] for file, messages in validator.get_messages().items()
    }
    table = yaml.safe_load((folder / "side_x.yaml").read_text())
    data = next(each for each in table["dependent_variables"] if each["header"]["name"] == "data")
    expected = evsel.load(run / "results/test").histograms["side/x"]["data"].values()
    assert [row["value"] for row in data["values"]] == expected.tolist()
    assert table["independent_variables"][0]["values"][2] == {"low": 1, "high": 3}
    assert not list(run.glob("*.tar.gz"))


def test_provenance_names_the_inputs(run):
    provenance = evsel.load(run / "results/test").provenance
    (file,) = provenance.inputs["sig"]
    assert (file.path, file.n_entries, file.size) == ("sig.root", 600, (run / "sig.root").stat().st_size)
    assert file.identity == uproot.open(run / "sig.root").file.uuid.hex
    assert (provenance.seed, provenance.settings["blind"]) == (1, "region")
    assert provenance.versions["numpy"] == np.__version__


def test_other_folders_and_later_formats_are_refused(run, tmp_path):
    with pytest.raises(EvselError, match="holds no finished results; did you mean"):
        evsel.load(run / "results")
    shutil.copy(run / "results/test/provenance.json", tmp_path)
    for text, message in ((json.dumps({"format": 2}), "is in format 2"), ("{", "cannot be read")):
        (tmp_path / "summary.json").write_text(text)
        with pytest.raises(EvselError, match=message):
            evsel.load(tmp_path)
