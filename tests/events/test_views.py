"""Backgrounds from data, and blinding."""

import math
import shutil

import numpy as np
import pytest
import uproot

from harness import LOGISTIC, count, sample

ABCD = {"signal": "q == 0", "b": "q == 1", "c": "q == 2", "d": "q == 3"}
SPLIT = {"signal": "c < 0.5", "cr": "c >= 0.5"}


def abcd(study, **qcd):
    """Data has 99, 10, 6 and 4 events in the regions, and simulation 0.5, 1, 2 and 2."""
    q = np.repeat([0, 1, 2, 3], [99, 10, 6, 4])
    return {
        "samples": {
            "data": sample("data", study.tree("data.root", q=q, f=np.full(len(q), 0.25))),
            "top": sample(
                "background", study.tree("top.root", q=[0, 1, 2, 3], w=[0.5, 1, 2, 2], f=[0.5] * 4)
            ),
            "sig": sample("signal", study.tree("sig.root", q=[0, 1], w=[20.0, 5.0], f=[1.0, 1.0])),
            "qcd": {"role": "background", "from_regions": {"signal": "b"}, **qcd},
        },
        "generator_weight": "w",
        "regions": ABCD,
    }


@pytest.mark.parametrize(
    ("qcd", "expected", "variance"),
    [
        ({"factor": 0.8}, 0.8 * 9, 0.64 * 11),
        ({"factor": 0.8, "subtract": []}, 0.8 * 10, 0.64 * 10),
        ({"factor": 0.8, "subtract": ["top", "sig"]}, 0.8 * 4, 0.64 * 36),
        ({"factor": "2 * f"}, 10 * 0.5 - 1, 10 * 0.25 + 1),
        ({"factor": {"ratio": ["c", "d"]}}, 2 * 9, 4 * 11),
    ],
)
def test_background_from_data_by_hand(study, qcd, expected, variance):
    result = study.run(**abcd(study, **qcd))
    assert count(result, "qcd").value == pytest.approx(expected)
    assert count(result, "qcd").error == pytest.approx(math.sqrt(variance))
    assert result.selected.background.value == pytest.approx(expected + 0.5)
    assert result.regions["b"].verdict == "defines a background"


def test_error_of_a_measured_ratio_is_carried(study):
    result = study.run(**abcd(study, factor={"ratio": ["c", "d"]}))
    relative = math.sqrt((6 + 4) / 4**2 + (4 + 4) / 2**2)
    assert result.regions["signal"].before.prediction_systematic == pytest.approx(18 * relative)


def test_signal_in_the_source_enters_the_measurement(study):
    result = study.run(**abcd(study, factor=0.8), blind="none")
    assert result.measurement.signal_strength == pytest.approx((99 - 7.7) / (20 - 0.8 * 5))
    assert result.measurement.statistical == pytest.approx(math.sqrt(99) / 16, rel=1e-3)
    assert any("20.0% of the selected signal" in warning for warning in result.warnings)


@pytest.mark.parametrize("feature", ["c", "exp(c)"])
def test_feature_that_tells_source_from_target_is_refused(study, feature):
    settings = study.gaussians()
    settings["samples"]["qcd"] = {"role": "background", "from_regions": {"signal": "cr"}, "factor": 1}
    message = study.error(**settings | {"features": ["x", feature]}, regions=SPLIT)
    assert f"the feature(s) {feature} tell 'cr' from 'signal'" in message


def test_features_that_together_tell_source_from_target_are_refused(study):
    settings = study.gaussians()
    settings["samples"]["qcd"] = {"role": "background", "from_regions": {"signal": "ss"}, "factor": 1}
    assert "the feature(s) x, y tell" in study.error(
        **settings, regions={"signal": "x * y < 0", "ss": "x * y > 0"}
    )


def test_blinded_counts_are_null_by_default(study):
    result = study.run(**study.gaussians(), regions=SPLIT, preselection={"c": "y > -3"})
    assert [row.count for row in result.survey.cutflow["data"]] == [None, None]
    assert count(result, "data") is count(result, "data", stage="after") is result.measurement is None
    assert count(result, "data", "cr").n_events > 0
    records = [*result.survey.distributions, *result.distributions]
    assert {(record.region, record.data is None) for record in records} == {("signal", True), ("cr", False)}


def outputs(study):
    files = {path: path.read_bytes() for path in (study.folder / "results").rglob("*") if path.is_file()}
    for folder in ("results", ".evsel"):
        shutil.rmtree(study.folder / folder)
    return {
        path.relative_to(study.folder): content
        for path, content in files.items()
        if "models" not in path.parts and path.name != "provenance.json"
    }


@pytest.mark.parametrize("blind", ["region", "above_cut", "2 < x < 5"])
def test_no_output_depends_on_blinded_events(study, blind):
    settings = study.gaussians(n_data=1000) | {"regions": SPLIT, "blind": blind, "plots": {"formats": "png"}}
    settings |= {"cut": {"criterion": "threshold", "value": 0.6}, "variables": {"c": {}}}
    result = study.run(**settings, report=True)
    first = outputs(study)
    with uproot.open("data.root") as file:
        old = file["Events"].arrays(library="np")
    planted = {
        "event": 5000 + np.arange(300),
        "x": np.full(300, 4.0),
        "y": np.full(300, 0.5),
        "c": np.full(300, 0.1),
    }
    study.tree("data.root", **{name: np.concatenate([old[name], planted[name]]) for name in old})
    assert study.run(**settings, report=True) == result
    assert outputs(study) == first
    shown = [record.data for record in result.survey.distributions if record.region == "signal"]
    assert all((data is None) == (blind == "region") for data in shown)


def test_blinded_window_shows_the_sidebands(study):
    settings = study.gaussians() | {"classifiers": {}, "blind": "0 <= x < 1"}
    result = study.run(**settings, variables={"x": {"bins": [-9, 0, 1, 9]}})
    x, y = result.survey.distributions
    with uproot.open("data.root") as file:
        values = file["Events"]["x"].array(library="np")
    assert x.data == [(values < 0).sum(), None, (values >= 1).sum()]
    assert sum(x.processes["bkg"]) == pytest.approx(4000)
    assert sum(y.data) == x.data[0] + x.data[2]
    assert sum(y.processes["bkg"]) == pytest.approx(x.processes["bkg"][0] + x.processes["bkg"][2])


def test_control_region_must_not_overlap_a_blinded_signal_region(study):
    settings = study.gaussians() | {"regions": {"signal": "c < 0.5", "cr": "c > 0.4"}}
    assert "regions.cr: shares events with the blinded region" in study.error(**settings)
    assert study.run(**settings, blind="none").regions["cr"].verdict == "agrees"


def test_data_alone_is_not_blinded(study):
    result = study.run(
        samples={"d": sample("data", study.tree("d.root", x=[1.0, 2.0]))}, report=True, features=["x"]
    )
    assert count(result, "d").n_events == 2
    assert (study.folder / "results/test/plots/signal/x.pdf").exists()


def test_no_signal_to_train_on_shows_the_cutflow(study):
    message = study.error(**study.gaussians() | {"classifiers": LOGISTIC}, preselection={"hard": "x > 99"})
    assert "no signal event to train on" in message
    assert "sig: all 2,000 -> hard 0 -> signal region 0" in message
