"""Where two features meet."""

import sys
from pathlib import Path

import numpy as np
import pytest
import uproot

from evsel.reuse.apply import apply
from evsel.steps.exports.contents import export_sections
from evsel.steps.plan import checked_settings, make_plan
from harness import sample

CALIBRATED = {"cc": {"model": "linear", "target": "2 * c", "features": ["c"], "bootstrap": {"replicas": 0}}}


def small(study):
    return study.gaussians(n_signal=400, n_background=800, n_data=800)


def test_region_of_a_calibrated_variable_can_normalise(study):
    settings = small(study)
    settings["samples"]["bkg"] |= {"normalise_in": "control", "yield": 400}
    result = study.run(
        **settings, calibrations=CALIBRATED, regions={"signal": "cc < 1", "control": "cc >= 1"}
    )
    data, simulated = (np.sum(uproot.open(f"{n}.root:Events/c").array() >= 0.5) for n in ("data", "bkg"))
    assert result.backgrounds.factors["control"].factor.value == pytest.approx(data / (simulated / 2))


def test_calibration_of_a_process_leaves_its_alternatives_out(study):
    settings = small(study)
    settings["samples"]["other"] = sample("background", "data.root", replaces="bkg", process="bkg")
    result = study.run(**settings, calibrations={"cc": CALIBRATED["cc"] | {"samples": ["bkg"]}})
    assert result.survey.calibrations["cc"].n_events == 800


def test_background_cannot_be_called_data(study):
    settings = small(study)
    settings["samples"]["data"] = sample("background", "data.root")
    assert "samples.data: 'data' names the observed events" in study.error(**settings)


def test_signal_split_by_where_has_one_cross_section(study):
    samples = small(study)["samples"]
    whole = sample("signal", "sig.root", cross_section_pb=0.1, sum_of_weights="all_entries")
    samples |= {"sig": whole | {"where": "c < 0.5"}, "rest": whole | {"where": "c >= 0.5"}}
    result = study.run(samples=samples, luminosity_inv_fb=1)
    assert result.selected.total_efficiency.value == pytest.approx(1)
    assert result.inference.expected.cross_section_pb == pytest.approx(0.1)

    samples["rest"]["files"] = ["bkg.root"]
    result = study.run(samples=samples, luminosity_inv_fb=1)
    assert result.inference.expected.cross_section_pb == pytest.approx(0.2)


def test_apply_takes_a_file_outside_the_good_luminosity(study):
    files = [study.tree(f"{run}.root", run=[run] * 3, luminosityBlock=[1, 2, 3]) for run in (1, 2)]
    Path("good.json").write_text('{"1": [[1, 2]]}')
    study.run(samples={"data": sample("data", *files)}, good_luminosity="good.json", report=True)
    assert [apply(study.config, [file], Path("out"))[0].n_selected for file in files] == [2, 0]


def test_leak_is_refused_though_its_column_is_cached(study):
    settings = small(study)
    study.run(**settings, variables={"event": {}})
    assert "which is the event's id" in study.error(**settings | {"features": ["x", "y", "event"]})


def from_data(study, variable="c"):
    samples = small(study)["samples"]
    samples["bkg"]["yield"] = 400
    samples["fakes"] = {"role": "background", "from_regions": {"signal": "other"}, "factor": 1}
    regions = {"signal": f"y > -2 and {variable} < 0.5", "other": f"y > -2 and {variable} >= 0.5"}
    return {"samples": samples, "regions": regions}


@pytest.mark.parametrize(("variable", "more"), [("c", {}), ("cc", {"calibrations": CALIBRATED})])
def test_category_cannot_cut_on_what_tells_a_source_from_the_signal_region(study, variable, more):
    settings = from_data(study, variable) | more
    assert len(study.run(**settings, categories={"up": "y > 0", "rest": True}).channels) == 2
    categories = {"near": f"y > 0 and abs({variable} - 0.2) < 0.1", "rest": True}
    message = study.error(**settings, categories=categories)
    assert message.count("categories.near: cuts on what tells 'other' from 'signal'") == 1


def test_fit_cannot_be_of_what_tells_a_source_from_the_signal_region(study):
    settings = from_data(study) | {"variables": {name: {"bins": 2, "range": [0, 0.5]} for name in "xc"}}
    study.run(**settings, fit={"variable": "x"})
    assert "fit.variable: 'c' tells 'other' from 'signal'" in study.error(**settings, fit={"variable": "c"})


def test_features_may_share_a_cut_with_a_region_of_a_calibrated_variable(study):
    settings = small(study) | from_data(study) | {"calibrations": CALIBRATED}
    settings["regions"]["signal"] = "y > -2 and cc < 0.9"
    assert study.run(**settings).use == "lr"


OWN_MODEL = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Column(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        self.classes_, self.n_features_in_ = np.unique(y), X.shape[1]
        return self

    def predict_proba(self, X):
        p = (1 + np.tanh(X[:, {}])) / 2
        return np.column_stack([1 - p, p])
"""


def test_own_model_is_imported_again_after_an_edit_and_for_an_export(study, monkeypatch):
    before, settings = list(sys.path), small(study)
    monkeypatch.setattr(sys, "path", list(before))
    settings["classifiers"] = settings["classifiers"] | {"own": {"model": "edited_model:Column"}}
    # x is shifted by 1.5 in the signal, so its AUC is Phi(1.5 / sqrt(2)); y is noise.
    for column, auc in [("0", 0.856), ("-1", 0.5)]:
        Path("edited_model.py").write_text(OWN_MODEL.format(column))
        result = study.run(**settings, export=["onnx"])
        assert result.classifiers["own"].roc.auc == pytest.approx(auc, abs=0.06)

    # As in the report's own process.
    del sys.modules["edited_model"]
    sys.path[:] = before
    (section,) = export_sections(make_plan(checked_settings(study.config)), result)
    assert list(section.exports) == ["onnx"]


def test_era_cannot_repeat_a_weight_under_another_name(study):
    samples = {"bkg": sample("background", study.tree("a.root", w=[2.0]), era="early")}
    eras = {"early": {"luminosity_inv_fb": 1, "weights": {"pu": "w"}}}
    message = study.error(samples=samples, eras=eras, weights={"pileup": "w"})
    assert "eras.early.weights.pu: 'w' is already applied as 'pileup'" in message


def test_blind_cannot_cut_on_what_tells_a_source_from_the_signal_region(study):
    assert "blind: cuts on what tells 'other' from 'signal'" in study.error(
        **from_data(study), blind="c < 0.25"
    )


@pytest.mark.parametrize("blind", ["none", "c < 0.05"])
def test_region_that_fixes_the_background_cannot_overlap_the_signal_region(study, blind):
    samples, regions = small(study)["samples"], {"signal": "c < 0.6", "control": "c > 0.1"}
    settings = {"samples": samples, "regions": regions, "blind": blind}
    assert study.run(**settings).regions["control"].comparisons
    reweight = {"shape": {"region": "control", "samples": "bkg", "variables": "x"}}
    assert "reweight.shape.region: 'control' shares data with" in study.error(**settings, reweight=reweight)
    samples["bkg"]["normalise_in"] = "control"
    assert "samples.bkg.normalise_in: 'control' shares data with" in study.error(**settings)
    assert study.run(**settings | {"regions": regions | {"control": "c >= 0.6"}}).backgrounds.factors


def test_trigger_of_each_data_sample_loses_no_shared_event(study):
    muons = study.tree("muons.root", event=[1, 2], mu=[1, 0], el=[0, 1])
    electrons = study.tree("electrons.root", event=[1, 2, 3], mu=[1, 0, 0], el=[0, 1, 1])
    triggers = {muons: "mu == 1", electrons: "el == 1"}
    samples = {file[:-5]: sample("data", file, define={"fired": cut}) for file, cut in triggers.items()}
    message = study.error(samples=samples, event_id="event", preselection={"trigger": "fired"})
    assert "samples.electrons: has preselected events whose copies in 'muons' fail" in message

    samples = {file[:-5]: sample("data", file, where=cut) for file, cut in triggers.items()}
    assert study.run(samples=samples, event_id="event").regions["signal"].before.data.n_events == 3
