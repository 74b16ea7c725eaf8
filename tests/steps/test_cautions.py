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


def test_a_placeholder_that_is_not_declared(study):
    file = study.tree("mc.root", mjj=[-999.0, 80, 90], z=[-99.0, -98, 5])
    settings = {"samples": {"mc": sample("background", file)}, "variables": {"mjj": {}, "z": {}}}
    assert warned(study.run(**settings), "real value") == [
        "-999 is taken as a real value of mjj; if it means absent, set missing: [-999]."
    ]
    assert not warned(study.run(**settings, missing=[-999]), "real value")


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
