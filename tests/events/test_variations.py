import awkward as ak
import numpy as np
import pytest

from evsel.events.recipe import Variation
from evsel.learn.store import load
from evsel.steps.plan import checked_settings, make_plan
from harness import LOGISTIC, count, sample

SELECTION = {
    "objects": {"jets": {"from": "Jet", "keep": "pt > 30", "sort": "-pt"}},
    "define": {"ht": "sum(jets.pt)"},
    "preselection": {"met": "met > 10", "two jets": "count(jets) >= 2"},
    "regions": {"signal": "ht > 100", "low": "ht <= 100"},
    "features": ["ht", "jets[1].pt", "met"],
    "classifiers": LOGISTIC,
    "event_id": ["event"],
    "weights": {"pileup": "pu"},
}


@pytest.fixture
def events(study):
    rng, arrays = np.random.default_rng(3), {}
    for name, scale in (("s", 50), ("b", 30)):
        lengths = rng.poisson(4, 3000)
        arrays[name] = {
            "Jet_pt": ak.unflatten(15 + rng.exponential(scale, lengths.sum()), lengths),
            "met": rng.exponential(scale, 3000),
            "event": np.arange(3000),
            "pu": rng.uniform(0.5, 1.5, 3000),
            "pu_up": rng.uniform(0.5, 2, 3000),
        }
        study.tree(f"{name}.root", **arrays[name])
    return arrays


SAMPLES = {"s": sample("signal", "s.root", **{"yield": 100}), "b": sample("background", "b.root")}


def test_kinematic_variation_equals_frozen_models_on_shifted_events(study, events):
    systematics = {
        "jes": {"up": {"Jet_pt": "Jet_pt * 1.1"}, "down": {"Jet_pt": "Jet_pt * 0.9", "met": "met - 2"}}
    }
    result = study.run(samples=SAMPLES, systematics=systematics, chunk_size=700, **SELECTION)
    models = load(make_plan(checked_settings(study.config)).classifiers["lr"] / "models")
    thresholds, b = np.array(result.classifiers["lr"].cut.thresholds), events["b"]
    for side, factor, offset in (("up", 1.1, 0), ("down", 0.9, -2)):
        pt, met = b["Jet_pt"] * factor, b["met"] + offset
        pt = ak.sort(pt[pt > 30], ascending=False)
        chosen = ak.to_numpy((ak.num(pt) >= 2) & (ak.sum(pt, axis=1) > 100)) & (met > 10)
        view = study.events().view("b", "signal", Variation("jes", side))
        assert view.column("entry").tolist() == np.flatnonzero(chosen).tolist()
        values = {"ht": ak.sum(pt[chosen], axis=1), "jets[1].pt": pt[chosen][:, 1], "met": met[chosen]}
        scores = models.score({name: np.asarray(v, np.float32) for name, v in values.items()}, view.fold())
        expected = b["pu"][chosen][scores >= thresholds[view.fold()]].sum()
        assert getattr(result.systematics["jes"], side)["b"] == pytest.approx(expected, rel=1e-12)


def test_kinematic_variation_equals_a_nominal_run_on_files_shifted_by_hand(study, events):
    """The shifted file is read as a sample that is not trained on, so it meets the same models and cut."""
    b = events["b"]
    study.tree("shifted.root", **(b | {"Jet_pt": b["Jet_pt"] * 0.9, "met": b["met"] + 5}))
    systematics = {
        "jes": {"up": {"Jet_pt": "Jet_pt * 0.9", "met": "met + 5"}, "samples": "b"},
        "by hand": {"up_sample": "shifted"},
    }
    samples = SAMPLES | {"shifted": sample("background", "shifted.root", replaces="b")}
    result = study.run(samples=samples, systematics=systematics, **SELECTION)
    assert result.systematics["jes"] == result.systematics["by hand"]
    assert result.systematics["jes"].up["b"] != pytest.approx(
        count(result, "b", stage="after").value, rel=0.05
    )
    opened = study.events()
    nominal, varied = (
        set(opened.together(["b"], "signal", v).column("entry")) for v in (None, Variation("jes"))
    )
    preselected = (b["met"] > 10) & ak.to_numpy(ak.sum(b["Jet_pt"] > 30, axis=1) >= 2)
    assert len(nominal - varied) > 50
    assert np.count_nonzero(~preselected[list(varied)]) > 50


def test_variations_change_no_nominal_number(study, events):
    plain = study.run(samples=SAMPLES, **SELECTION)
    varied = study.run(samples=SAMPLES, systematics={"jes": {"up": {"Jet_pt": "Jet_pt * 1.3"}}}, **SELECTION)
    assert varied.classifiers == plain.classifiers
    assert varied.survey.cutflow == plain.survey.cutflow


def test_weight_and_scale_variations_by_hand(study, events):
    systematics = {
        "pileup": {"up": {"pileup": "pu_up"}, "samples": ["b"]},
        "own name": {"down": {"pileup": "pileup * 0.9"}},
        "rate": {"scale": 0.2, "samples": ["s"]},
    }
    result = study.run(samples=SAMPLES, weights={"pileup": "pu"}, systematics=systematics)
    nominal, up = events["b"]["pu"].sum(), events["b"]["pu_up"].sum()
    shifts = result.systematics
    assert shifts["pileup"].up == pytest.approx({"s": 100, "b": up})
    assert shifts["pileup"].down == pytest.approx({"s": 100, "b": 2 * nominal - up})
    assert shifts["own name"].up == pytest.approx({"s": 110, "b": 1.1 * nominal})
    assert shifts["rate"].down == pytest.approx({"s": 80, "b": nominal})
    expected = np.sqrt((up - nominal) ** 2 + (0.1 * (nominal + 100)) ** 2 + 20**2)
    assert result.regions["signal"].before.prediction_systematic == pytest.approx(expected)
    assert count(result, "b").value == pytest.approx(nominal)


def test_substitute_for_nothing_is_named(study, events):
    message = study.error(samples=SAMPLES, systematics={"jes": {"up": {"Jet_Pt": "Jet_pt * 2"}}}, **SELECTION)
    assert (
        "systematics.jes.up.Jet_Pt: no branch, define or weight 'Jet_Pt'; did you mean 'Jet_pt'?" in message
    )
    result = study.run(samples=SAMPLES, systematics={"idle": {"up": {"pu_up": "2 * pu_up"}}}, **SELECTION)
    assert any("'idle' changes nothing" in warning for warning in result.warnings)
