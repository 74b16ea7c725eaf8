"""Normalisation factors, closure tests and fake rates."""

import json
import math

import numpy as np
import pyhf
import pytest

from evsel.events.derived import SIGNAL_INJECTED
from harness import LOGISTIC, count, sample


def counting(study, regions, data, **simulated):
    """Each list holds one count for each region. A simulated event weighs 1/2; `sig` is signal."""

    def write(name, counts):
        return study.table(f"{name}.parquet", q=np.repeat(np.arange(len(regions)), counts))

    samples = {"data": sample("data", write("data", data))}
    for name, counts in simulated.items():
        role = "signal" if name == "sig" else "background"
        samples[name] = sample(role, write(name, 2 * np.array(counts)))
    cuts = {name: f"q == {number}" for number, name in enumerate(regions)}
    return {"samples": samples, "regions": cuts, "generator_weight": 0.5}


def one_factor(study, data=(70, 140), **more):
    settings = counting(study, ["signal", "cr"], data, w=[30, 100], top=[10, 20], **more)
    settings["samples"]["w"]["normalise_in"] = "cr"
    return settings


def test_factor_and_its_error_reach_the_signal_region(study):
    result = study.run(**one_factor(study))
    factor = result.backgrounds.factors["cr"].factor
    error = math.sqrt(140 + 200 * 0.6**2 + 40 * 0.5**2) / 100
    assert (factor.value, factor.statistical) == pytest.approx((1.2, error))
    assert count(result, "w").value == pytest.approx(36)
    assert result.regions["signal"].before.prediction_systematic == pytest.approx(30 * error)
    assert result.survey.cutflow["w"][0].count.value == pytest.approx(130)
    assert not result.regions["cr"].comparisons


def test_systematics_cancel_or_change_sign(study):
    systematics = {"w": {"scale": 0.3, "samples": ["w"]}, "top": {"scale": 0.5, "samples": ["top"]}}
    result = study.run(**one_factor(study), systematics=systematics)
    assert result.systematics["w"].up["w"] == pytest.approx(36)
    assert result.systematics["top"].up["w"] == pytest.approx(30 * (140 - 30) / 100)
    assert result.backgrounds.factors["cr"].factor.systematic == pytest.approx(
        math.hypot(1.2 - 1.2 / 1.3, 0.1)
    )


def test_alternative_sample_is_normalised_anew(study):
    settings = one_factor(study, other=[20, 50])
    settings["samples"]["other"]["replaces"] = "w"
    result = study.run(**settings, systematics={"generator": {"up_sample": "other"}})
    assert result.systematics["generator"].up["w"] == pytest.approx(20 * 120 / 50)


def test_factors_are_solved_together_and_hold_for_the_process(study):
    # The data are 1.5 w + 0.5 top.
    settings = counting(
        study, ["signal", "a", "b"], [0, 160, 70], w1=[4, 60, 10], w2=[6, 40, 10], top=[8, 20, 80]
    )
    settings["samples"]["w1"] |= {"process": "W", "normalise_in": "a"}
    settings["samples"]["w2"] |= {"process": "W"}
    settings["samples"]["top"] |= {"normalise_in": "b"}
    result = study.run(**settings)
    assert [count(result, name).value for name in ("w1", "w2", "top")] == pytest.approx([6, 9, 4])
    covariance = np.diag([160 + 200 * 0.75**2 + 40 / 16, 70 + 40 * 0.75**2 + 160 / 16])
    slope = np.array([10, 8]) @ np.linalg.inv([[100, 20], [20, 80]])
    error = result.regions["signal"].before.prediction_systematic
    assert error == pytest.approx(math.sqrt(slope @ covariance @ slope))


def test_overlapping_regions_give_the_errors_of_their_exclusive_parts(study):
    # With one factor for each, the equations of a and of a + b are those of a and of b.
    settings = counting(study, ["signal", "a", "b"], [0, 160, 70], w=[10, 100, 20], top=[8, 20, 80])
    settings["samples"]["w"]["normalise_in"], settings["samples"]["top"]["normalise_in"] = "a", "b"
    apart = study.run(**settings).regions["signal"].before
    settings["regions"]["b"] = "q > 0"
    nested = study.run(**settings).regions["signal"].before
    assert nested.prediction_systematic == pytest.approx(apart.prediction_systematic)


@pytest.mark.parametrize("strength", [0, 2])
def test_measurement_does_not_take_a_subtracted_signal_as_known(study, strength):
    data = [500 + 100 * strength, 1000 + 40 * strength]
    settings = counting(study, ["signal", "b"], data, sig=[100, 40])
    qcd = {"role": "background", "from_regions": {"signal": "b"}, "factor": 0.5, "subtract": ["sig"]}
    settings["samples"]["qcd"] = qcd
    result = study.run(**settings, blind="none")
    assert count(result, "qcd").value == pytest.approx((data[1] - 40) / 2)
    assert result.measurement.signal_strength == pytest.approx(strength, abs=1e-3)


def with_ratio(study, strength):
    """The data are 2 w, `strength` times the signal, and 300 : 100 : 60 : 20 : 30 : 10 of multijet events."""
    w, signal = np.array([20, 10, 8, 4, 100, 20]), np.array([400, 4, 3, 1, 5, 0])
    data = 2 * w + strength * signal + [300, 100, 60, 20, 30, 10]
    settings = counting(study, ["signal", "b", "c", "d", "cr", "cr_b"], data, w=w, sig=signal)
    settings["samples"]["w"]["normalise_in"] = "cr"
    settings["samples"]["qcd"] = {
        "role": "background",
        "from_regions": {"signal": "b", "cr": "cr_b"},
        "factor": {"ratio": ["c", "d"]},
    }
    return settings


def test_factor_is_solved_through_a_measured_ratio(study):
    result = study.run(**with_ratio(study, 0))
    assert result.backgrounds.factors["cr"].factor.value == pytest.approx(2)
    assert result.backgrounds.ratios["qcd"].value == pytest.approx(3)
    assert result.selected.background.value == pytest.approx(340)


def test_leak_is_the_derivative_of_the_background(study):
    from scipy.optimize import brentq

    def background(mu):
        def qcd(k, source):
            return source * (76 + 3 * mu - 8 * k) / (28 + mu - 4 * k)

        k = brentq(lambda k: 230 + 5 * mu - 100 * k - qcd(k, 50 - 20 * k), 1, 3, xtol=1e-14)
        return 20 * k + qcd(k, 120 + 4 * mu - 10 * k)

    result = study.run(**with_ratio(study, 0))
    slope = (background(1e-4) - background(-1e-4)) / 2e-4
    assert result.backgrounds.leak == pytest.approx(slope, rel=1e-5)
    assert study.events().view("sig", "signal", SIGNAL_INJECTED).weight.sum() == 400


def test_signal_in_a_normalising_region_enters_the_measurement(study):
    # 1.2 w + top + 2 sig.
    result = study.run(**one_factor(study, data=(126, 160), sig=[40, 10]), blind="none")
    assert result.measurement.signal_strength == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"w": {"normalise_in": "signal"}}, "samples.w.normalise_in: no control region 'signal'"),
        ({"w": {"normalise_in": "cr"}, "top": {"normalise_in": "twin", "process": "w"}}, "keep one region"),
        ({"w": {"normalise_in": "cr"}, "top": {"normalise_in": "twin"}}, "cannot be told apart"),
        ({"w": {"normalise_in": "empty"}}, "the process has no yield in 'empty'"),
        ({"w": {"normalise_in": "low"}}, "the factor is -0.5"),
        ({"data": {"normalise_in": "cr"}}, "only a background"),
        ({"w": {"normalise_in": "source"}}, "'source' defines qcd"),
        ({"qcd": {"closure": ["source", "cr"]}}, "closure: 'source' cannot test the estimate"),
        ({"qcd": {"closure": ["twins", "cr"]}}, "closure: no region 'twins'; did you mean 'twin'?"),
        ({"qcd": {"closure": ["signal", "cr"]}}, "give 'signal' different sources"),
        ({"w": {"closure": ["twin", "cr"]}}, "remove 'closure'"),
    ],
)
def test_impossible_estimates_are_refused(study, change, message):
    regions = ["signal", "cr", "twin", "empty", "low", "source"]
    settings = counting(study, regions, [9, 9, 9, 9, 1, 9], w=[1, 2, 4, 0, 2, 1], top=[1, 1, 2, 1, 2, 1])
    settings["samples"]["qcd"] = {"role": "background", "from_regions": {"signal": "source"}, "factor": 1}
    for name, more in change.items():
        settings["samples"][name] |= more
    assert message in study.error(**settings)


def test_training_does_not_see_the_factors_and_the_region_tests_shapes(study):
    settings = study.gaussians() | {"regions": {"signal": "c < 0.5", "cr": "c >= 0.5"}}
    rng = np.random.default_rng(5)
    other = study.tree(
        "other.root", event=np.arange(500), x=rng.normal(size=500), y=rng.normal(size=500), c=rng.random(500)
    )
    settings["samples"] |= {"other": sample("background", other)}
    settings["samples"]["bkg"]["yield"] = 2000
    assert study.run(**settings).regions["cr"].verdict == "disagrees"
    scores = study.events().view("sig", "signal").score("lr")
    settings["samples"]["bkg"]["normalise_in"] = "cr"
    region = study.run(**settings).regions["cr"]
    assert (study.events().view("sig", "signal").score("lr") == scores).all()
    assert region.verdict == "agrees"
    assert {test.kind for test in region.comparisons} == {"shape", "pass fraction"}


def multijet(study, *, shift=0.0, excess=1.0, **qcd):
    """Isolated events (`iso` 0) are half as many as the others, in each of three `side`s."""
    rng = np.random.default_rng(3)
    counts = rng.poisson([2000, 4000, 2000, 4000, 2000 * excess, 4000])
    side, iso = np.divmod(np.repeat(np.arange(6), counts), 2)
    data = study.table("data.parquet", side=side, iso=iso, x=rng.normal(shift * iso))
    signal = study.table("sig.parquet", side=np.zeros(999), iso=np.zeros(999), x=rng.normal(1.5, 1, 999))
    names = ["signal", "b", "c", "d", "c2", "d2"]
    return {
        "samples": {
            "data": sample("data", data),
            "sig": sample("signal", signal, **{"yield": 50}),
            "qcd": {
                "role": "background",
                "from_regions": {"signal": "b"},
                "factor": {"ratio": ["c", "d"]},
                **qcd,
            },
        },
        "regions": {name: f"side == {n // 2} and iso == {n % 2}" for n, name in enumerate(names)},
        "features": ["x"],
        "classifiers": LOGISTIC,
    }


@pytest.mark.parametrize(
    ("fault", "verdicts"),
    [
        ({}, ["agrees", "agrees"]),
        ({"shift": 0.2}, ["disagrees"] * 2),
        ({"excess": 1.25}, ["agrees", "disagrees"]),
    ],
)
def test_closure_sees_a_correlation(study, fault, verdicts):
    result = study.run(**multijet(study, closure=["c2", "d2"], **fault))
    assert [(each.region, each.verdict) for each in result.backgrounds.closures] == [
        *zip(["c", "c2"], verdicts, strict=True)
    ]
    assert any("'qcd' does not close" in warning for warning in result.warnings) == bool(fault)
    assert result.regions["c"].verdict == "defines a background"
    assert any(each.name == "non-closure of qcd" for each in result.inference.parameters) == bool(fault)


def test_failed_closure_is_an_uncertainty(study):
    # The ratio is 1/2. It predicts 1000 events in c2, which has 1300, and 2000 in the signal region.
    regions = ["signal", "b", "c", "d", "c2", "d2"]
    settings = counting(study, regions, [2600, 4000, 5000, 10_000, 1300, 2000], sig=[1000, 0, 0, 0, 0, 0])
    qcd = {"role": "background", "from_regions": {"signal": "b"}, "factor": {"ratio": ["c", "d"]}}
    settings["samples"]["qcd"] = qcd | {"closure": ["c2", "d2"]}
    result = study.run(**settings, blind="none")
    ratio_error = 2000 * math.sqrt(1 / 5000 + 1 / 10_000)
    assert result.regions["signal"].after.prediction_systematic == pytest.approx(math.hypot(600, ratio_error))
    assert result.regions["c2"].verdict == "disagrees"
    assert result.measurement.signal_strength == pytest.approx(0.6, abs=1e-3)
    assert result.measurement.systematic == pytest.approx(0.6, rel=0.02)


@pytest.mark.parametrize(("in_c2", "in_signal"), [(1, 20), (300, 60), (900, 180), (8100, 1620)])
def test_large_non_closure_keeps_the_background_positive(study, in_c2, in_signal):
    # The ratio is 1/200. It predicts 100 events in c2 and 20 in the signal region.
    regions = ["signal", "b", "c", "d", "c2", "d2"]
    settings = counting(study, regions, [in_signal, 4000, 500, 100_000, in_c2, 20_000], sig=[500, *[0] * 5])
    qcd = {"role": "background", "from_regions": {"signal": "b"}, "factor": {"ratio": ["c", "d"]}}
    settings["samples"]["qcd"] = qcd | {"closure": ["c2", "d2"]}
    result = study.run(**settings, blind="none")
    model = pyhf.Workspace(result.inference.workspace).model()
    moved = [model.config.par_slice(name).start for name in model.config.parameters if "closure" in name]
    values, rates = np.array(model.config.suggested_init()), []
    for pull in np.linspace(-3, 3, 61):
        values[moved], values[model.config.poi_index] = pull, 0
        rates.append(model.expected_actualdata(values)[0])
    assert min(rates) > 0 and (np.diff(rates) * (in_c2 - 100) > 0).all()
    # One standard deviation, of all its parameters together, gives what the test saw.
    assert 20 * (rates[40] / 20) ** len(moved) ** -0.5 == pytest.approx(in_c2 / 5, rel=1e-3)
    found = result.measurement
    assert found.significance == pytest.approx(0 if in_c2 < 100 else 1, abs=0.2)
    # The signal cannot be more than all the data.
    assert 500 * found.interval[1] < in_signal + 1.5 * math.sqrt(in_signal)


def test_failed_closure_of_the_score_covers_the_bias_in_each_bin(study):
    # The source has x higher by 0.3, so too much of it passes the cut.
    result = study.run(**multijet(study, shift=0.3), cut={"criterion": "asimov", "bins": 2}, blind="none")
    (effect,) = [each for each in result.ranking if each.name == "non-closure of qcd"]
    after = result.regions["signal"].after
    assert effect.background_up == pytest.approx(after.data.value / after.background.value - 1, abs=0.1)
    assert effect.background_up < -0.2
    found = result.measurement
    assert abs(found.signal_strength) < 2 * math.hypot(found.statistical, found.systematic)


@pytest.mark.parametrize("in_d", [100, 0])
def test_thin_estimate_has_the_non_closure_that_the_data_show(study, in_d):
    """The ratio is 300/5000. It predicts 6 events at x = 1 in c, or none, and there are 60."""
    counts = [480, 120, 9800, 200, 240, 60, 5000 - in_d, in_d]
    k, x = np.divmod(np.repeat(np.arange(8), counts), 2)
    samples = {
        "data": sample("data", study.table("d.parquet", k=k, x=x)),
        "sig": sample("signal", study.table("s.parquet", k=np.zeros(500), x=np.ones(500)), **{"yield": 20}),
        "qcd": {"role": "background", "from_regions": {"signal": "b"}, "factor": {"ratio": ["c", "d"]}},
    }
    regions = {name: f"k == {n}" for n, name in enumerate(["signal", "b", "c", "d"])}
    result = study.run(
        samples=samples,
        regions=regions,
        features=["x"],
        classifiers=LOGISTIC,
        cut={"criterion": "threshold", "value": 0.5},
        blind="none",
    )
    (effect,) = [each for each in result.ranking if each.name == "non-closure of qcd"]
    # An estimate of none counts as one event of its source.
    assert effect.background_up == pytest.approx(54 / 6 if in_d else 60 / 0.06)
    # The 120 data events, over an estimate of 12, are no evidence of a signal.
    assert result.measurement.significance < 1.1


def test_fake_rates_predict_the_tight_events(study):
    """Fakes are tight with a chance f(pt), so a loose one stands for f / (1 - f) tight ones."""
    rng = np.random.default_rng(1)

    def write(name, n_fake, n_prompt):
        pt = np.concatenate([rng.random(n_fake), np.sqrt(rng.random(n_prompt))])
        chance = np.where(np.arange(len(pt)) < n_fake, 0.05 + 0.4 * pt, 0.8)
        return study.table(name, pt=pt, tight=rng.random(len(pt)) < chance)

    samples = {
        "data": sample("data", write("data.parquet", 40_000, 10_000)),
        "prompt": sample("background", write("prompt.parquet", 0, 40_000), **{"yield": 10_000}),
        "fakes": {"role": "background", "from_regions": {"tight": "loose"}, "factor": "f / (1 - f)"},
    }
    settings = {
        "samples": samples,
        "regions": {"tight": "tight", "loose": "not tight"},
        "variables": {"pt": {}},
    }
    result = study.run(**settings, define={"f": "0.05 + 0.4 * pt"})
    fakes = count(result, "fakes", "tight")
    assert fakes.value == pytest.approx(10_000, abs=3 * fakes.error)
    assert result.regions["tight"].verdict == "agrees"
    assert study.run(**settings, define={"f": "0.25 + 0 * pt"}).regions["tight"].verdict == "disagrees"


def test_report_has_the_factors(study):
    study.run(**with_ratio(study, 1), report=True)
    results = study.folder / "results/test"
    summary = json.loads((results / "summary.json").read_text())["backgrounds"]
    assert summary["factors"]["cr"]["processes"] == ["w"]
    assert "qcd,signal,b,124" in (results / "tables/transfers.csv").read_text()
    assert "Backgrounds from data" in (results / "report.html").read_text()
