"""The manual's settings of backgrounds from data, the cut and the measurement, against counts by NumPy."""

import numpy as np
import pytest
import uproot

from docs.reader import LEARNER, SAMPLES, bands
from evsel.api import analyse
from harness import count
from snippets import snippet


def test_a_normalised_process_fills_the_gap_to_the_data(toys):
    result = toys.run(
        snippet("backgrounds.md", "normalise_in"),
        files={"w1j.root": "W"},
        samples=["signal", "top", "data"],
        regions=bands("signal", "w_enriched"),
    )
    factor = 1 + toys.excess(1) / toys.in_band("W", 1).sum()
    assert count(result, "W1J").value == pytest.approx(factor * toys.in_band("W", 0).sum())


def test_same_sign_and_fake_rate(toys):
    result = toys.run(
        snippet("backgrounds.md", "fakes:"), samples=SAMPLES, regions=bands("signal", "same_sign", "loose")
    )
    assert count(result, "QCD").value == pytest.approx(0.8 * toys.excess(1))
    assert count(result, "fakes").value == pytest.approx(
        toys.excess(2, lambda e: e["rate"] / (1 - e["rate"]))
    )


def test_abcd_and_its_closure(toys):
    regions = bands("signal", "B", "C", "D", "C2", "D2")
    result = toys.run(snippet("backgrounds.md", "closure:"), samples=SAMPLES, regions=regions)
    assert count(result, "QCD").value == pytest.approx(toys.excess(1) * toys.excess(2) / toys.excess(3))
    assert [(each.region, each.source, each.verdict) for each in result.backgrounds.closures] == [
        ("C2", "D2", "agrees")
    ]


def test_sidebands_predict_the_window(toys):
    result = toys.run(snippet("backgrounds.md", "extrapolate:"), samples=["signal", "data"], **LEARNER)
    found = count(result, "continuum")
    assert found.value == pytest.approx(2400 / 6, abs=2 * found.error)
    assert found.error < 15


def test_a_sideband_as_the_background_class(toys):
    for events in toys.events.values():
        events["mass"] = events["B_M"]
    result = toys.run(snippet("classifiers.md", "sideband:"), samples=["signal", "data"], **LEARNER)
    n = np.sum(toys.events["data"]["mass"] > 5400)  # The toys end at 5700.
    assert result.classifiers["lr"].training.n_background == n
    assert count(result, "combinatorial").value == pytest.approx(0.25 * n)


def test_reweighting_moves_the_shape_and_keeps_the_yield(toys):
    toys.events["data"]["njets"][::2] = 4
    regions = {"signal": "band == 0", "w_enriched": "band > 0"}
    result = toys.run(
        snippet("backgrounds.md", "reweight:"), samples=["signal", "W", "data"], regions=regions
    )
    assert count(result, "W", "w_enriched").value == pytest.approx(np.sum(~toys.in_band("W", 0)))
    has_four = toys.events["W"]["njets"][toys.in_band("W", 0)] == 4
    # A fifth of the simulation has four jets, and 0.6 of the data.
    assert np.average(has_four, weights=toys.selected("W").weight) == pytest.approx(0.6, abs=0.1)


def test_categories_and_score_bins(toys):
    for events in toys.events.values():
        events["pt_w"] = 600 * events["rate"]
    result = toys.run(snippet("methods.md", "categories:"), **LEARNER)
    categories = result.classifiers["lr"].cut.categories
    assert [each.name for each in categories] == ["boosted", "resolved"]
    assert all(1 < len(edges) <= 3 for each in categories for edges in each.edges)
    assert sum(each.point.signal.value for each in result.channels) == result.selected.signal.value


def test_a_fit_with_a_blinded_window(toys):
    toys.write("zz.root", "top", "m4l")
    text = (
        snippet("measurement.md", "fit:")
        + "samples: {ZZ: {role: background, files: zz.root, normalised: true}}"
    )
    result = toys.run(text, samples=["signal", "data"])
    (shown,) = result.inference.before_fit.values()
    assert [n is None for n in shown.data] == [120 <= edge < 130 for edge in shown.edges[:-1]]
    assert [
        each.value for each in result.inference.parameters if each.kind == "normalisation"
    ] == pytest.approx([1])
    assert result.measurement is None


def test_a_cross_section(toys, study):
    """The data are the simulation itself, so they hold the signal at its nominal strength."""
    parts = [toys.events[name] for name in ("signal", "top", "W")]
    toys.events["data"] = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    text = snippet("how-to.md", "categories:")
    text += "samples: {signal: {normalised: null, cross_section_pb: 0.5, sum_of_weights: all_entries}}"
    blinded = toys.run(text, samples=SAMPLES, luminosity_inv_fb=1, **LEARNER | {"features": ["ht", "pt_1"]})
    unblinded = analyse(study.config, {"blind": "none"}, report=False)
    assert (blinded.measurement, blinded.classifiers) == (None, unblinded.classifiers)
    assert [each.name for each in unblinded.channels] == ["electron", "muon"]
    found = unblinded.measurement
    assert found.cross_section_pb == pytest.approx(0.5, abs=found.statistical_pb)
    assert found.systematic_pb > 0.025 * 0.5


def test_a_peak_in_a_table_of_candidates(toys):
    signal, data = toys.events["signal"], toys.events["data"]
    signal["B_BKGCAT"] = signal["band"] // 5
    for path, events in [("signal_mc.root", signal), ("data.root", data)]:
        branches = {key: array for key, array in events.items() if key[:2] in ("B_", "K_")}
        with uproot.recreate(path) as file:
            file["Btuple/DecayTree"] = branches | {
                "runNumber": events["run"],
                "eventNumber": events["event"] // 2,
            }
    result = toys.run(snippet("how-to.md", "name: b_peak"), samples=[])
    matched = signal["B_M"][signal["B_BKGCAT"] == 0]
    assert count(result, "signal").value == pytest.approx(600 * np.mean(abs(matched - 5280) < 50))
    found = count(result, "combinatorial")
    assert found.value == pytest.approx(2400 / 7, abs=2 * found.error)
    assert result.regions["signal"].before.data is None
