"""Rows that several samples or channels share, against hand counts."""

import math

import numpy as np
import pytest

from harness import LOGISTIC, flow, sample


def shared_source(study, ids, **settings):
    """Two backgrounds of 250 events each, from the same 1000 rows. The last 100 rows are blinded."""
    estimate = {"role": "background", "from_regions": {"signal": "loose"}, "factor": 0.25}
    signal = study.table("s.parquet", event=np.arange(1000), c=np.ones(1000), x=1 + np.arange(1000) % 2)
    data = study.table("d.parquet", event=ids, c=np.arange(1100) // 1000, x=np.arange(1100) % 2 * 2)
    samples = {
        "s": sample("signal", signal, generator_weight=0.05),
        "qcd": estimate,
        "fakes": dict(estimate),
        "d": sample("data", data),
    }
    return study.run(samples=samples, regions={"signal": "c == 1", "loose": "c == 0"}, **settings)


@pytest.mark.parametrize("settings", [{}, {"event_id": "event"}])
def test_row_that_two_backgrounds_use_is_one_row_of_their_summed_weight(study, settings):
    cut = {"criterion": "threshold", "value": 0}
    result = shared_source(study, np.arange(1100), features=["x"], classifiers=LOGISTIC, cut=cut, **settings)
    for point in (result.selected, result.classifiers[result.use].table[0]):
        assert point.background.error == pytest.approx(0.5 * math.sqrt(1000))
        assert point.figure_of_merit == pytest.approx(50 / math.sqrt(500))
    assert result.inference.expected.statistical == pytest.approx(math.sqrt(550) / 50, rel=0.01)
    assert study.events().with_candidates == {}


def test_ids_of_blinded_rows_change_nothing(study):
    settings = {"event_id": "event", "variables": {"x": {}}}
    distinct = shared_source(study, np.arange(1100), **settings)
    repeated = shared_source(study, np.arange(1100).clip(max=1000), **settings)
    assert study.events().with_candidates == {}
    for field in ("selected", "regions", "inference", "backgrounds", "warnings"):
        assert getattr(repeated, field) == getattr(distinct, field)
    assert repeated.survey.distributions == distinct.survey.distributions


def test_where_parts_the_candidates_of_data(study):
    # Events 0 to 99 have an electron and a muon. The second file repeats 50 of them, and adds 10.
    first = study.table("a.parquet", event=np.arange(200) // 2, is_muon=np.arange(200) % 2)
    second = study.table("b.parquet", event=np.arange(100, 220) // 2, is_muon=np.arange(120) % 2)
    samples = {
        "e": sample("data", first, second, where="is_muon == 0"),
        "mu": sample("data", first, second, where="is_muon == 1"),
        "again": sample("data", first, where="event < 5"),
    }
    result = study.run(samples=samples, event_id="event")
    assert [flow(result, name) for name in samples] == [[(110, 110)], [(110, 110)], [(0, 0)]]
    assert result.survey.n_duplicates == 110
    assert result.regions["signal"].before.data.error == pytest.approx(2 * math.sqrt(110))


def legs(study, n_legs, **more):
    """20 signal and 100 background events, each with `n_legs` rows."""

    def write(name, role, n_events, weight):
        event, leg = np.divmod(np.arange(n_events * n_legs), n_legs)
        return sample(role, study.table(name, event=event, leg=leg), generator_weight=weight, **more)

    return {"s": write("s.parquet", "signal", 500, 0.04), "b": write("b.parquet", "background", 400, 0.25)}


@pytest.mark.parametrize(
    ("cut", "expected"),
    [
        ({}, 20 / math.sqrt(100)),
        ({"criterion": "cross_section", "statistical_only": True}, math.sqrt(120) / 20),
        # The simulation's variances, one more background event, and 10 % of everything.
        ({"criterion": "cross_section"}, math.sqrt(120 + 0.8 + 25 + 0.25**2 + 12**2) / 20),
    ],
)
def test_channels_with_the_same_events_add_nothing(study, cut, expected):
    settings = {"samples": legs(study, 2), "event_id": "event", "systematics": {"all": {"scale": 0.1}}}
    point = study.run(**settings, cut=cut, categories={"first": "leg == 0", "second": "true"}).selected
    assert point.figure_of_merit == pytest.approx(expected)
    assert point.asimov_z == pytest.approx(math.sqrt(2 * (120 * math.log(1.2) - 20)))
    if not cut:
        assert point.figure_of_merit_error == pytest.approx(2 * math.sqrt(1 / 500 + 1 / 1600), rel=1e-3)


def test_rows_without_weight_are_no_candidates(study):
    result = study.run(samples=legs(study, 3, weights={"best": "leg == 0"}), event_id="event")
    assert result.selected.figure_of_merit == pytest.approx(20 / math.sqrt(100))
    assert result.inference.expected.statistical == pytest.approx(math.sqrt(120) / 20, rel=0.01)
    assert study.events().with_candidates == {}


@pytest.mark.parametrize("where", ["leg == 0", "leg < 1"])
def test_spelling_of_where_makes_no_candidates(study, where):
    samples = legs(study, 2, where="leg == 0")
    samples["more"] = samples["b"] | {"where": where, "generator_weight": 0.75}
    point = study.run(samples=samples, event_id="event").selected
    assert (point.background.error, point.figure_of_merit) == pytest.approx((20, 20 / math.sqrt(400)))


def test_samples_that_part_an_event_have_candidates(study):
    samples = legs(study, 2, where="leg == 0")
    samples["other"] = samples["b"] | {"where": "leg == 1"}
    study.run(samples=samples, event_id="event")
    assert study.events().with_candidates == {"b": True, "other": True}


@pytest.mark.parametrize("n_kinds", [1, 2])
def test_bins_that_every_event_fills_alike_are_one_degree_of_freedom(study, n_kinds):
    """Each event has a leg at x and one at -x. With two kinds, the data have 550 and 450, not 500 each."""

    def write(name, *counts):
        x = np.repeat([1, n_kinds], counts)
        return study.table(name, event=np.arange(2 * len(x)) // 2, x=np.stack([x, -x], axis=1).ravel())

    samples = {
        "b": sample("background", write("b.parquet", 2000, 2000), generator_weight=0.25),
        "d": sample("data", write("d.parquet", 550, 450)),
    }
    result = study.run(samples=samples, event_id="event", regions={"cr": "x < 9"}, variables={"x": {}})
    found = [test.p_value for test in result.regions["cr"].comparisons if test.kind == "shape"]
    chi2 = 2 * 50**2 / (500 + 2000 * 0.25**2)
    assert found == pytest.approx([math.erfc(math.sqrt(chi2 / 2))] * (n_kinds - 1))
