"""Warnings appear when there is something to do, and only then."""

import numpy as np
import pytest

from harness import sample


def warned(result, text):
    return [warning for warning in result.warnings if text in warning]


@pytest.mark.parametrize(("weight", "is_named"), [(5.0, False), (6.0, True)])
def test_a_background_of_few_events_is_named_if_they_matter(study, weight, is_named):
    # Three events reach sqrt(1000)/2 at a weight of 5.3.
    many, few = study.tree("many.root", w=np.ones(1000)), study.tree("few.root", w=[weight])
    samples = {"many": sample("background", many), "few": sample("background", few)}
    assert bool(warned(study.run(samples=samples, generator_weight="w"), "few (1)")) == is_named


def test_a_file_in_two_samples(study):
    file = study.tree("mc.root", x=[1.0, 2.0])
    samples = {"sig": sample("signal", file), "rest": sample("background", "m*.root")}
    assert warned(study.run(samples=samples), "mc.root are in both 'sig' and 'rest'")
    samples = {
        "sig": sample("signal", file, where="x > 1"),
        "rest": sample("background", file, where="x <= 1"),
    }
    assert not warned(study.run(samples=samples), "are in both")


@pytest.mark.parametrize("value", [-999, -1000])
def test_a_placeholder_that_is_not_declared(study, value):
    file = study.tree("mc.root", mjj=[float(value), 80, 90], z=[-99.0, -98, 5])
    settings = {"samples": {"mc": sample("background", file)}, "variables": {"mjj": {}, "z": {}}}
    assert warned(study.run(**settings), "real value") == [
        f"{value} is taken as a real value of mjj; if it means absent, set missing: [{value}]."
    ]
    assert not warned(study.run(**settings, missing=[value]), "real value")


def test_s_over_sqrt_b_for_a_large_signal(study):
    settings = study.gaussians()
    assert not warned(study.run(**settings), "overstates")
    settings["samples"]["sig"]["yield"] = 4000
    assert warned(study.run(**settings), "overstates")
    assert not warned(study.run(**settings, cut={"criterion": "cross_section"}), "overstates")


def from_data(study, **derived):
    """One data event and one simulated one in each of four regions."""
    file = {"c": np.arange(4), "rate": np.full(4, 0.5), "w": np.full(4, 0.1)}
    samples = {
        "data": sample("data", study.tree("data.root", **file)),
        "mc": sample("background", study.tree("mc.root", **file), generator_weight="w"),
        **{
            name: {"role": "background", "from_regions": to, "factor": "rate"} for name, to in derived.items()
        },
    }
    return {"samples": samples, "regions": {n: f"c == {c}" for c, n in enumerate(["signal", "B", "C", "D"])}}


def test_a_systematic_that_varies_only_a_transfer_factor(study):
    systematics = {
        "fake rate": {"up": {"rate": "rate * 1.2"}},
        "shift": {"up": {"rate": "rate * 1.2", "w": "w * 2"}},
    }
    settings = from_data(study, fakes={"signal": "B"})
    assert "systematics.fake rate: changes only the factor" in study.error(
        **settings, systematics=systematics
    )
    result = study.run(**settings, systematics={"shift": systematics["shift"]})
    assert result.systematics["shift"].up["fakes"] == pytest.approx(0.5 - 0.2 * 0.6)


def test_a_background_from_data_in_the_source_of_another(study):
    settings = from_data(study, fakes={"signal": "B", "C": "D"}, qcd={"signal": "C"})
    assert "so 'fakes' would count twice" in study.error(**settings)
    settings = from_data(study, fakes={"signal": "B"}, qcd={"signal": "C"})
    assert study.run(**settings).regions["signal"].before.background.value == pytest.approx(0.1 + 2 * 0.45)


def test_floors_that_only_one_category_fails(study):
    # About 40 background events have c < 0.01, and 3960 do not.
    settings = study.gaussians() | {"cut": {"min_background_events": 100}}
    result = study.run(**settings, categories={"rare": "c < 0.01", "others": "true"})
    assert warned(result, "in some folds or categories") and not warned(result, "nothing is cut")


@pytest.mark.parametrize(("total", "is_told"), [(100, True), (5000, False), (10**6, False)])
def test_a_sample_that_holds_more_than_was_generated(study, total, is_told):
    file = study.tree("mc.root", w=np.full(100, 50.0))
    samples = {"mc": sample("background", file, cross_section_pb=1, sum_of_weights=total)}
    result = study.run(samples=samples, generator_weight="w", luminosity_inv_fb=1)
    assert bool(warned(result, "exceeds cross section × luminosity for mc (50 times)")) == is_told
    assert len(result.warnings) == is_told


@pytest.mark.parametrize(("predicted", "advice"), [(1e6, "luminosity_inv_fb"), (1300, "add the systematic")])
def test_the_advice_follows_the_size_of_a_disagreement(study, predicted, advice):
    data, mc = study.tree("d.root", x=np.ones(1000)), study.tree("m.root", x=np.ones(4000))
    samples = {"d": sample("data", data), "mc": sample("background", mc, **{"yield": predicted})}
    (warning,) = warned(study.run(samples=samples, regions={"cr": "true"}), "disagree")
    assert advice in warning


def test_slips_in_systematics(study):
    file = study.tree("mc.root", w=np.full(9, 50.0), pu=np.full(9, 1.0), x=np.arange(9.0))
    systematics = {
        "twice": {"up": {"x": "x * 1.5"}, "down": {"x": "x*1.5"}},
        "both": {"up": {"x": "x * 1.5"}, "down": {"x": "x * 0.5"}},
        "replaced": {"up": {"w": "pu"}},
        "tripled": {"up": {"w": "w * 3"}},
    }
    samples = {"mc": sample("background", file)}
    result = study.run(samples=samples, generator_weight="w", systematics=systematics, variables={"x": {}})
    same, replaced = result.warnings
    assert "'twice' is the same up and down" in same
    assert "'replaced' changes the yield in 'signal' by -98%" in replaced


@pytest.mark.parametrize(
    ("branch", "ids", "mean", "is_doubted"),
    [
        ("event", [1, 1, 2, 3], 4 / 3, False),
        ("event", [1, 2, 1, 2], 2, True),
        ("event", [1] * 6, 6, True),
        ("block", [1, 1, 2, 3], 4 / 3, True),
    ],
)
def test_candidates_are_counted_and_a_mistaken_id_is_doubted(study, branch, ids, mean, is_doubted):
    samples = {"mc": sample("background", study.tree("mc.root", **{branch: ids}))}
    result = study.run(samples=samples, event_id=[branch])
    assert bool(warned(result, f"mc ({mean:.3g} an event) share an event_id")) == is_doubted
    assert result.survey.candidates == {"mc": pytest.approx(mean)}


@pytest.mark.parametrize(("event_id", "is_told"), [(["event"], True), (["event", "p"], False)])
def test_ids_that_restart_in_each_part_of_a_file(study, event_id, is_told):
    file = study.tree("mc.root", event=[0, 1, 0, 1, 7, 8], p=[0, 0, 1, 1, 2, 2])
    samples = {name: sample("background", file, where=f"p == {p}") for p, name in enumerate("abc")}
    assert bool(warned(study.run(samples=samples, event_id=event_id), "different samples (a, b)")) == is_told
