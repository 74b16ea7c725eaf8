"""The CMS open-data analysis, against numbers that ROOT gave."""

import json

import numpy as np
import pytest
import uproot

from evsel.api import analyse
from harness import ROOT

pytestmark = pytest.mark.xdist_group("cms")

REGIONS = ["signal", "same_sign", "w_enriched", "w_same_sign"]
YIELDS = {
    "ggH": [229.012, 3.770, 15.550, 0],
    "VBF": [22.088, 0.687, 1.374, 0.181],
    "ZTT ZLL": [5062.533, 419.460, 241.387, 179.391],
    "ZTT": [4724.855, None, None, None],
    "TT": [159.611, 45.833, 586.984, 135.489],
    "W1J W2J W3J": [837.054, 300.929, 3097.761, 1004.679],
    "QCD": [1337.423, None, 269.153, None],
    "data": [7527, 2438, 3842, 1656],
}
HISTOGRAMS = {
    "Higgs": ["ggH", "qqH"],
    "ZTT": ["ZTT"],
    "ZLL": ["ZLL"],
    "TT": ["TT"],
    "W": ["W1J", "W2J", "W3J"],
    "data": ["dataRunB", "dataRunC"],
}


@pytest.fixture(scope="module")
def run(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cms")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("EVSEL_DATA", str(real_data))
        blinded = analyse(ROOT / "configs/cms_htautau.yaml", report=False)
        unblinded = analyse(ROOT / "configs/cms_htautau.yaml", {"blind": "none"})
    return blinded, unblinded, json.loads((folder / "results/cms_htautau/summary.json").read_text())


@pytest.mark.parametrize("names", YIELDS)
def test_yields(run, names):
    for region, expected in zip(REGIONS, YIELDS[names], strict=True):
        if expected is not None:
            found = sum(run[2]["regions"][region]["before"][name]["yield"] for name in names.split())
            # The table has three decimals.
            assert found == pytest.approx(expected, rel=1e-5, abs=5e-4)


@pytest.mark.parametrize(("region", "suffix"), [("signal", ""), ("same_sign", "_cr")])
def test_visible_mass_bin_by_bin(run, real_data, region, suffix):
    record = next(r for r in run[1].survey.distributions if (r.variable, r.region) == ("m_vis", region))
    with uproot.open(real_data / "cms_htautau_2012/histograms.root") as file:
        for process, names in HISTOGRAMS.items():
            counts = sum(file[f"{name}_m_vis{suffix}"].values(flow=True) for name in names)
            folded = np.add.reduceat(counts, [0, *range(2, len(counts) - 1)])
            assert (record.processes | {"data": record.data})[process] == pytest.approx(folded, rel=1e-5)


def test_three_classifiers_and_qcd_in_the_background(run):
    summary = run[2]
    assert all(summary["classifiers"][name]["auc"] > 0.7 for name in ("logistic", "forest", "bdt"))
    after = summary["regions"]["signal"]["after"]
    simulated = sum(after[name]["yield"] for name in ("ZTT", "ZLL", "TT", "W1J", "W2J", "W3J"))
    assert after["QCD"]["yield"] > 0
    assert summary["classifiers"][summary["use"]]["background"]["yield"] == pytest.approx(
        simulated + after["QCD"]["yield"]
    )


def test_w_enriched_region_is_over_predicted(run):
    region = run[0].regions["w_enriched"]
    assert region.verdict == "disagrees"
    (test,) = [test for test in region.comparisons if (test.kind, test.stage) == ("yield", "before")]
    # 3.2 sigma without the signal, 3.3 with it.
    assert 5e-4 < test.p_value < 2e-3


def test_unblinding_changes_no_model_and_no_cut(run):
    assert run[0].classifiers == run[1].classifiers
    assert run[0].regions["signal"].before.data is None


def test_w_is_normalised_at_high_mt_and_its_yield_holds_at_intermediate_mt(real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVSEL_DATA", str(real_data))
    result = analyse(ROOT / "configs/cms_htautau_normalised.yaml", {"use": "logistic"}, report=False)
    # From ROOT's yields: data less the others at high mt, with QCD as 0.8 times the same-sign excess.
    left = [YIELDS["data"][i] - YIELDS["ZTT ZLL"][i] - YIELDS["TT"][i] for i in (2, 3)]
    w = YIELDS["W1J W2J W3J"]
    factor = (left[0] - 0.8 * left[1]) / (w[2] - 0.8 * w[3])
    assert result.backgrounds.factors["w_enriched"].factor.value == pytest.approx(factor, rel=1e-5)
    before = result.regions["signal"].before
    assert before.processes["W"].value == pytest.approx(factor * w[0], rel=1e-5)
    assert before.samples["QCD"].value == pytest.approx(
        YIELDS["QCD"][0] + 0.8 * (1 - factor) * w[1], rel=1e-5
    )
    region = result.regions["intermediate"]
    (test,) = [test for test in region.comparisons if (test.kind, test.stage) == ("yield", "before")]
    assert test.p_value > 0.05
    # No factor mends the simulation's excess of jets.
    assert (region.verdict, region.comparisons[0].variable) == ("disagrees", "njets")
