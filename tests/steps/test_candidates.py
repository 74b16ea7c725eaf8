"""Several candidates in one event: hand counts, and toys that go through the whole analysis."""

import math

import numpy as np
import pytest
from scipy.stats import chi2

from evsel.stats.scan import Scan, Scored
from harness import LOGISTIC, count, sample


def test_errors_are_those_of_events(study):
    # Event 1 of the second file is another event. `matched` and `other` part the candidates of one file.
    files = study.table("a.parquet", event=[1, 1, 1, 2]), study.table("b.parquet", event=[1, 3])
    parted = study.table("c.parquet", event=[1, 1, 2], truth=[1, 0, 0])
    samples = {
        "mc": sample("background", *files, generator_weight=2),
        "matched": sample("background", parted, where="truth == 1"),
        "other": sample("background", parted, where="truth == 0"),
        "data": sample("data", study.table("d.parquet", event=[1, 1, 2, 2, 2, 2, 3, 3])),
    }
    variables = {"1 + 0 * event": {"bins": 1, "range": [0, 2]}}
    result = study.run(samples=samples, event_id="event", variables=variables, blind="none")
    before, (plot,) = result.regions["signal"].before, result.survey.distributions
    assert before.samples["mc"].error == pytest.approx(math.sqrt(36 + 3 * 4))
    assert result.survey.cutflow["mc"][0].count.error == pytest.approx(math.sqrt(48))
    assert [before.background.error, *plot.prediction_error] == pytest.approx([math.sqrt(48 + 4 + 1)] * 2)
    assert before.data.error == pytest.approx(math.sqrt(24))
    # As 8/3 events of 3 candidates each.
    assert plot.data_low == pytest.approx([3 * chi2.ppf(0.158655, 16 / 3) / 2], rel=1e-4)


def test_variances_at_each_threshold():
    score, weight = np.float32([0.9, 0.8, 0.7, 0.6]), np.array([2.0, 1, 2, 2])
    rows = Scored(score, weight, np.zeros(4, np.uint8), event=np.array([7, 3, 7, 7]))
    counts = Scan([rows], [rows], 1).counts()
    assert counts.background_variance == pytest.approx([4, 5, 17, 37])
    # Two events are expected of the kind that has up to three candidates.
    assert counts.background + counts.background_pairs == pytest.approx([2, 3, 2 * 4 + 1, 2 * 9 + 1])
    assert counts.guard == (36 + 1) / 2


@pytest.mark.parametrize("cut", [{}, {"criterion": "cross_section"}, {"criterion": "asimov", "bins": 2}])
def test_copies_of_each_row_change_no_conclusion(study, cut):
    """With every row thrice, all yields and errors triple. x takes few values, so the cut stays."""

    def run(copies):
        rng, samples = np.random.default_rng(0), {}
        for name, role, n, centre in [
            ("s", "signal", 900, 1.5),
            ("b", "background", 900, 0),
            ("d", "data", 3000, 0),
        ]:
            columns = {
                "event": np.arange(n),
                "x": rng.normal(centre, 1, n).round(),
                "q": rng.integers(0, 4, n),
            }
            columns["q"] *= name != "s"
            samples[name] = sample(
                role, study.table(f"{name}.parquet", **{k: v.repeat(copies) for k, v in columns.items()})
            )
        samples["s"]["generator_weight"] = 0.05
        samples["b"]["normalise_in"] = "n"
        samples["qcd"] = {
            "role": "background",
            "from_regions": dict.fromkeys(["signal", "n", "check"], "source"),
            "factor": 0.3,
        }
        regions = {name: f"q == {q}" for q, name in enumerate(["signal", "n", "check", "source"])}
        return study.run(
            samples=samples,
            event_id="event",
            regions=regions,
            features=["x"],
            classifiers=LOGISTIC,
            cut=cut,
            blind="none",
            folds={"by": "event % 3"},
        )

    one, three = run(1), run(3)
    assert three.selected.background.error == pytest.approx(3 * one.selected.background.error, rel=1e-3)
    for numbers in (
        lambda r: (
            r.selected.figure_of_merit,
            r.selected.asimov_z,
            r.backgrounds.factors["n"].factor.statistical,
        ),
        lambda r: (r.measurement.signal_strength, *r.measurement.interval, r.inference.expected.limit),
        lambda r: sorted(test.p_value for test in r.regions["check"].comparisons),
    ):
        assert numbers(three) == pytest.approx(numbers(one), rel=1e-3)
    assert sum(three.inference.channels[0].data) == pytest.approx(3 * sum(one.inference.channels[0].data))


def candidates(rng, n_events, likeness, centre=0.0):
    """One to six for each event, more at high x. `likeness` is the correlation of their x."""
    common = rng.normal(size=n_events)
    event = np.repeat(np.arange(n_events), 1 + rng.binomial(5, np.where(common > 0, 0.6, 0.2)))
    x = centre + math.sqrt(likeness) * common[event] + math.sqrt(1 - likeness) * rng.normal(size=len(event))
    return event, x


def control_regions(study, likeness, seed=0, shift=0.0, n_regions=60, **more):
    rng = np.random.default_rng(seed)

    def write(name, n_events, centre):
        event, x = candidates(rng, rng.poisson(n_events * (n_regions + 1)), likeness, centre)
        toy = rng.integers(0, n_regions + 1, event[-1] + 1)[event]
        return study.table(f"{name}.parquet", event=event, x=x, toy=toy * (name != "s"))

    samples = {
        "s": sample("signal", write("s", 10, 1.5), **{"yield": 100}),
        "b": sample("background", write("b", 1000, 0), generator_weight=0.5),
        "d": sample("data", write("d", 500, shift)),
    }
    regions = {f"toy {i}" if i else "signal": f"toy == {i}" for i in range(n_regions + 1)}
    settings = {"event_id": "event", "features": ["x"], "classifiers": LOGISTIC} | more
    return list(study.run(samples=samples, regions=regions, **settings).regions.values())[1:]


@pytest.mark.parametrize("likeness", [0.999, 0.3])
def test_same_law_agrees(study, likeness):
    regions = control_regions(study, likeness)
    assert np.mean([region.verdict == "agrees" for region in regions]) >= 0.9
    assert 0.4 < np.mean([test.p_value for region in regions for test in region.comparisons]) < 0.65
    pulls = [
        (each.data.value - each.prediction.value) / math.hypot(each.data.error, each.prediction.error)
        for each in (region.before for region in regions)
    ]
    assert np.std(pulls) == pytest.approx(1, abs=0.25)


def test_shifted_candidates_still_disagree(study):
    regions = control_regions(study, 0.3, shift=0.3, n_regions=10)
    assert all(region.verdict == "disagrees" for region in regions)


def measurement(study, seed, likeness, **more):
    """A fit in x of 150 signal events over 600; the true strength is 1."""
    rng = np.random.default_rng(seed)

    def write(name, *parts):
        drawn = [candidates(rng, rng.poisson(n), likeness, centre) for n, centre in parts]
        event = np.concatenate([event + 10**6 * number for number, (event, _) in enumerate(drawn)])
        return study.table(f"{name}.parquet", event=event, x=np.concatenate([x for _, x in drawn]))

    samples = {
        "s": sample("signal", write("s", (1500, 1.5)), generator_weight=0.1),
        "b": sample("background", write("b", (2400, 0)), generator_weight=0.25),
        "d": sample("data", write("d", (150, 1.5), (600, 0))),
    }
    settings = {"event_id": "event", "fit": {"variable": "x"}, "blind": "none"} | more
    return study.run(samples=samples, variables={"x": {"bins": 6, "range": [-1, 3]}}, **settings).measurement


@pytest.mark.parametrize("likeness", [0.999, 0.3])
def test_fit_has_pulls_of_unit_width(study, likeness):
    found = [measurement(study, seed, likeness) for seed in range(25)]
    pulls = [(m.signal_strength - 1) / math.hypot(m.statistical, m.systematic) for m in found]
    # 25 toys know the width to 0.14. Without the ids it is about 1.7.
    assert math.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=0.35)


def test_candidates_of_the_data_alone_widen_only_the_observed_error(study):
    samples = {
        "s": sample("signal", study.table("s.parquet", event=np.arange(100))),
        "b": sample("background", study.table("b.parquet", event=np.arange(300))),
        "d": sample("data", study.table("d.parquet", event=np.arange(400) // 4)),
    }
    result = study.run(samples=samples, event_id="event", blind="none")
    assert result.measurement.statistical == pytest.approx(4 * math.sqrt(100) / 100, rel=0.01)
    assert result.inference.expected == study.run(samples=samples, event_id="event").inference.expected
    assert count(result, "d").error == 40


def test_pairs_that_only_the_source_has_do_not_widen_the_observed_error(study):
    event, inside = np.r_[np.arange(400), 400 + np.arange(1200) // 4], np.arange(1600) < 400
    samples = {
        "s": sample("signal", study.table("s.parquet", event=np.arange(100), inside=np.ones(100, bool))),
        "d": sample("data", study.table("d.parquet", event=event, inside=inside)),
        "b": {"role": "background", "from_regions": {"signal": "beside"}, "factor": 0.25},
    }
    regions = {"signal": "inside", "beside": "not inside"}
    result = study.run(samples=samples, event_id="event", regions=regions, blind="none")
    assert count(result, "b").error == pytest.approx(math.sqrt(300))
    assert result.inference.expected.statistical == pytest.approx(math.sqrt(4 * 400) / 100, rel=0.01)
    assert result.measurement.statistical == pytest.approx(math.sqrt(400) / 100, rel=0.01)
