"""`max_events`: a quick run whose yields estimate the full one's."""

import json

import numpy as np
import pytest
from scipy.stats import chi2, poisson

from harness import count, flow, sample

RUNS = {"tree": "Runs", "branch": "genEventSumw"}


def halves(study, name, n, weight=2.0, **more):
    """Every second entry has x = 1."""
    return study.tree(name, x=np.arange(n) % 2, w=np.full(n, weight), **more)


@pytest.mark.parametrize(
    ("normalisation", "expected"),
    [
        ({"normalised": True}, 7000),
        ({"yield": 50}, 50),
        ({"cross_section_pb": 3, "sum_of_weights": "all_entries"}, 3000),
        ({"cross_section_pb": 3, "sum_of_weights": 14000.0}, 1500),
        ({"cross_section_pb": 3, "sum_of_weights": RUNS}, 750),
    ],
)
def test_each_normalisation_gives_the_full_yield(study, normalisation, expected):
    """The weights sum to 1000 x 2 + 100 x 50; the second file is far smaller, and weighs more."""
    runs = {"beside": {"Runs": {"genEventSumw": [14000.0]}}}
    files = halves(study, "a.root", 1000, **runs), halves(study, "b.root", 100, 50.0, **runs)
    result = study.run(
        samples={"mc": sample("background", *files, **normalisation)},
        generator_weight="w",
        luminosity_inv_fb=1,
        preselection={"odd": "x == 1"},
        max_events=40,
    )
    assert flow(result, "mc") == [(40, pytest.approx(expected)), (20, pytest.approx(expected / 2))]
    selected = count(result, "mc")
    # Ten events of each file stand for 1000 and 2500 of the 7000.
    error = np.sqrt(10 * 100**2 + 10 * 250**2) * expected / 7000
    assert (selected.value, selected.error) == pytest.approx((expected / 2, error))
    assert result.survey.cutflow["mc"][1].count.error == pytest.approx(error)


def test_data_are_scaled_up_but_judged_as_read(study):
    """100 of 10,000 data events are read; 50 pass, where 40 are predicted."""
    data, mc = halves(study, "d.root", 10_000), halves(study, "m.root", 100)
    result = study.run(
        samples={"data": sample("data", data), "mc": sample("background", mc, **{"yield": 8000})},
        preselection={"odd": "x == 1"},
        regions={"cr": "true"},
        variables={"x": {"bins": 1, "range": [0, 2]}},
        max_events=100,
    )
    assert flow(result, "data") == [(100, 10_000), (50, 5000)]
    assert count(result, "data", "cr").error == pytest.approx(100 * np.sqrt(50))
    (plot,) = result.survey.distributions
    assert plot.data_low == pytest.approx([100 * chi2.ppf(0.158655, 100) / 2], rel=1e-4)
    # The prediction's own error can only raise the p-value above that of a plain Poisson count.
    assert result.regions["cr"].verdict == "agrees"
    assert 2 * poisson.sf(49, 40) < result.regions["cr"].p_value < 0.4


def test_a_trial_has_its_own_folder_and_measures_nothing(study):
    settings = study.gaussians() | {"classifiers": {}, "features": [], "blind": "none"}
    full = study.run(**settings)
    trial = study.run(**settings, max_events=500, report=True)
    assert full.measurement is not None
    assert trial.measurement is None
    assert [path.name for path in (study.folder / "results").iterdir()] == ["test-trial"]
    folder = study.folder / "results/test-trial"
    text = "This is a trial on 1,500 of 10,000 entries"
    assert json.loads((folder / "summary.json").read_text())["warnings"][0].startswith(text)
    assert text in (folder / "report.html").read_text()
    assert study.run(**settings) == full
    assert study.run(**settings, max_events=10**6).regions == full.regions
