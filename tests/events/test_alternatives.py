import csv
import json

import numpy as np
import pytest

from evsel.events.recipe import Variation
from harness import count, sample


def counted(study, name, low, high, role="background", **more):
    """A sample with so many events of weight 1 in each of two regions."""
    return sample(role, study.tree(f"{name}.root", x=np.repeat([0.0, 1.0], [low, high])), **more)


REGIONS = {"regions": {"signal": "x < 0.5", "high": "x > 0.5"}}


def test_an_alternative_replaces_its_source_also_in_a_background_from_data(study):
    samples = {
        "top": counted(study, "top", 100, 40),
        "w": counted(study, "w", 7, 10),
        "soft": counted(study, "soft", 60, 50, replaces="top"),
        "hard": counted(study, "hard", 55, 10, replaces="top"),
        "other": counted(study, "other", 92, 30, replaces="top"),
        "data": counted(study, "data", 0, 250, "data"),
        "qcd": {"role": "background", "from_regions": {"signal": "high"}, "factor": 0.5},
    }
    systematics = {
        "both": {"up_sample": ["soft", "hard"], "down_sample": "other"},
        "one": {"down_sample": "other"},
    }
    result = study.run(samples=samples, systematics=systematics, **REGIONS)
    assert set(result.regions["signal"].before.samples) == {"top", "w", "data", "qcd"}
    assert count(result, "qcd").value == 100
    assert result.systematics["both"].up == {"top": 115, "w": 7, "qcd": 90}
    assert result.systematics["both"].down == {"top": 92, "w": 7, "qcd": 105}
    assert result.systematics["one"].up == {"top": 108, "w": 7, "qcd": 95}
    assert result.regions["signal"].before.prediction_systematic ** 2 == pytest.approx((25 + 9) / 2 + 9)
    assert not result.warnings


def test_an_alternative_changes_no_model_and_has_the_folds_of_its_source(study):
    settings = study.gaussians(n_signal=300, n_background=600, n_data=50)
    plain = study.run(**settings)
    # The same events, so any other fold would show as a shift.
    settings["samples"]["again"] = settings["samples"]["bkg"] | {"replaces": "bkg", "yield": 55}
    settings["samples"]["part"] = settings["samples"]["again"] | {"where": "x > 0"}
    varied = study.run(systematics={"model": {"up_sample": "again"}}, **settings)
    assert varied.classifiers["lr"].cut == plain.classifiers["lr"].cut
    assert varied.classifiers["lr"].roc == plain.classifiers["lr"].roc
    assert varied.systematics["model"].up["bkg"] == pytest.approx(
        1.1 * count(plain, "bkg", stage="after").value
    )
    views = [study.events().view("bkg", "signal", variation) for variation in (None, Variation("model"))]
    assert views[0].fold().tolist() == views[1].fold().tolist()


def test_a_control_region_normalises_the_alternative_too(study):
    samples = {
        "top": counted(study, "top", 100, 40, normalise_in="high"),
        "other": counted(study, "other", 90, 60, replaces="top"),
        "data": counted(study, "data", 0, 80, "data"),
    }
    result = study.run(samples=samples, systematics={"model": {"up_sample": "other"}}, **REGIONS)
    assert count(result, "top").value == pytest.approx(100 * 80 / 40)
    assert result.systematics["model"].up["top"] == pytest.approx(90 * 80 / 60)


def test_an_alternative_is_reweighted_as_its_source_is(study):
    rng = np.random.default_rng(0)
    half = np.arange(6000) % 2
    simulated = study.table("w.parquet", x=rng.normal(0, 1, 6000), half=half)
    result = study.run(
        samples={
            "w": sample("background", simulated),
            "same": sample("background", simulated, replaces="w"),
            "data": sample("data", study.table("data.parquet", x=rng.normal(0.5, 1, 6000), half=half)),
        },
        regions={"signal": "x > 0 and half == 0", "control": "half == 1"},
        blind="none",
        reweight={"shape": {"region": "control", "samples": "w", "variables": "x"}},
        systematics={"model": {"up_sample": "same"}},
    )
    assert count(result, "w").value > 1800
    assert result.systematics["model"].up["w"] == pytest.approx(count(result, "w").value)


def test_a_weight_that_only_the_source_has_is_reported(study):
    samples = {
        "top": counted(study, "top", 9, 9, weights={"top_pt": "0.9"}),
        "other": counted(study, "other", 9, 9, replaces="top"),
    }
    result = study.run(samples=samples, systematics={"model": {"up_sample": "other"}})
    assert any("has its own weight(s) top_pt" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("other", "systematic", "message"),
    [
        ({"replaces": "Top"}, {}, "samples.other.replaces: no simulated sample 'Top'; did you mean 'top'?"),
        ({"replaces": "other"}, {}, "no simulated sample 'other'"),
        ({"replaces": "top", "role": "signal"}, {}, "needs the same 'role' and 'era' as 'top'"),
        ({}, {}, "systematics.model.up_sample: 'other' is no alternative; give it 'replaces: SAMPLE'"),
        ({"replaces": "top"}, {"down_sample": "othr"}, "no sample 'othr'; did you mean 'other'?"),
        ({"replaces": "top"}, {"samples": "top"}, "remove 'samples' and 'eras'"),
    ],
)
def test_mistakes_in_an_alternative_are_named(study, other, systematic, message):
    samples = {"top": counted(study, "top", 1, 1), "other": counted(study, "other", 1, 1) | other}
    assert message in study.error(
        samples=samples, systematics={"model": {"up_sample": "other", **systematic}}
    )


def test_the_ranking_orders_by_the_effect_on_the_count(study):
    samples = {
        "s": counted(study, "s", 20, 0, "signal"),
        "b": counted(study, "b", 100, 0),
        "fewer": counted(study, "fewer", 92, 0, replaces="b"),
    }
    systematics = {
        "theory": {"scale": 0.2, "samples": "s"},
        "lumi_$<b>": {"scale": 0.05},
        "model": {"up_sample": "fewer"},
    }
    study.run(samples=samples, systematics=systematics, plots={"formats": "png"}, report=True)
    folder = study.folder / "results" / "test"
    with (folder / "tables" / "systematics_ranking.csv").open() as stream:
        rows = list(csv.reader(stream))[1:]
    assert [row[0] for row in rows] == ["model", "lumi_$<b>", "theory"]
    expected = [[0, 0, -8, 8, 40], [5, -5, 5, -5, 30], [20, -20, 0, 0, 20]]
    assert np.array([row[1:] for row in rows], float) == pytest.approx(np.array(expected))
    ranking = json.loads((folder / "summary.json").read_text())["systematics_ranking"]
    assert ranking[0]["on_signal_strength"] == pytest.approx(0.4)
    assert {path.name for path in (folder / "plots" / "systematics").glob("*.png")} == {
        "signal.png",
        "background.png",
    }
