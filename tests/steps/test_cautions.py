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
