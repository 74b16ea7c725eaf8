import math

import numpy as np
import pytest
import uproot

from evsel.cli import main
from evsel.errors import USER_ERROR_STATUS
from evsel.events.reading.sums import ExactSums
from harness import count, flow, sample

RUNS = {"tree": "Runs", "branch": "genEventSumw"}


def one_sample(*files, **more):
    samples = {"mc": sample("background", *files, **more)}
    return {
        "samples": samples,
        "luminosity_inv_fb": 2.0,
        "generator_weight": "w",
        "preselection": {"c": "x > 0"},
    }


def runs(total, generated=100):
    return {"Runs": {"genEventSumw": [total], "genEventCount": [generated]}}


def test_cross_section_uses_sum_before_the_skim_over_all_files(study):
    files = [
        study.tree("a.root", x=[1.0, 1.0, -1.0], w=[2.0, -1.0, 4.0], pu=[0.5, 1.0, 1.0], beside=runs(60.0)),
        study.tree("none_survive.root", x=[-1.0], w=[1.0], pu=[1.0], beside=runs(30.0)),
        study.tree("empty.root", x=np.empty(0), w=np.empty(0), pu=np.empty(0), beside=runs(10.0)),
    ]
    result = study.run(**one_sample(*files, cross_section_pb=3.0, sum_of_weights=RUNS), weights={"pu": "pu"})
    # 3 pb x 2000 /pb / 100 = 60 for each unit of weight.
    assert flow(result, "mc") == [(4, 60 * 5.0), (2, 0.0)]
    assert count(result, "mc").error == pytest.approx(60 * math.sqrt(2))
    assert result.survey.negative_share == {"mc": 0.5}


def test_all_entries_is_the_signed_generator_sum_before_where(study):
    file = study.tree("a.root", x=[1.0, 1.0, 1.0], w=[3.0, -1.0, 2.0], pu=[2.0, 2.0, 2.0], k=[1, 1, 0])
    settings = one_sample(file, cross_section_pb=1.0, sum_of_weights="all_entries", where="k")
    assert flow(study.run(**settings, weights={"pu": "pu"}), "mc")[0] == (2, 2000 / 4 * 4.0)


def test_all_entries_is_refused_for_a_skim(study):
    file = study.tree("a.root", x=[1.0], w=[1.0], beside=runs(100.0))
    message = study.error(**one_sample(file, cross_section_pb=1.0, sum_of_weights="all_entries"))
    assert "samples.mc.sum_of_weights" in message
    assert "{tree: Runs, branch: genEventSumw}" in message


@pytest.mark.parametrize(
    ("how", "total"), [(50.0, 50), ({"histogram": "h", "bin": 2}, 2 * 8), ({"per_file": "sumw"}, 10 + 30)]
)
def test_other_sums_of_weights(study, how, total):
    histogram = {"h": (np.array([5.0, 8.0]), np.array([0.0, 1.0, 2.0]))}
    files = [
        study.tree(f"{s}.root", x=[1.0], w=[1.0], sumw=[s], xs=[0.5], beside=histogram) for s in (10.0, 30.0)
    ]
    result = study.run(**one_sample(*files, cross_section_pb={"per_file": "xs"}, sum_of_weights=how))
    assert count(result, "mc").value == pytest.approx(2 * 1000 / total)


def test_equal_sums_in_each_file_are_ambiguous(study):
    files = [study.tree(f"{i}.root", x=[1.0], w=[1.0], sumw=[40.0]) for i in range(2)]
    message = study.error(**one_sample(*files, cross_section_pb=1.0, sum_of_weights={"per_file": "sumw"}))
    assert "write 40.0 here if that is the whole sample's, or 80.0" in message


def test_yield_holds_after_where_and_before_the_preselection(study):
    file = study.tree("a.root", x=[1.0, -1.0, 1.0], w=[1.0, 3.0, 100.0], k=[True, True, False])
    assert flow(study.run(**one_sample(file, where="k", **{"yield": 8})), "mc") == [(2, 8.0), (1, 2.0)]


def test_missing_values_leave_weights_alone(study):
    file = study.tree("a.root", x=[1.0, -1.0, 1.0], w=[-1.0, 5.0, 4.0])
    result = study.run(**one_sample(file), missing=[-1])
    assert flow(result, "mc") == [(3, 8.0), (2, 3.0)]
    assert result.survey.cutflow["mc"][1].n_unknown == 1


def test_nan_weight_is_an_error_that_names_the_entry(study):
    message = study.error(**one_sample(study.tree("a.root", x=[1.0, -1.0], w=[1.0, np.nan])))
    assert "generator_weight: the weight is nan at entry 1" in message
    assert "a.root" in message


def test_single_precision_weights_are_summed_in_double(study):
    n = 3_000_000
    with uproot.recreate(study.folder / "a.root", compression=None) as file:
        file.mktree("Events", {"w": np.float32, "x": np.int8})
        file["Events"].extend({"w": np.full(n, 0.1, np.float32), "x": np.zeros(n, np.int8)})
    assert flow(study.run(**one_sample("a.root")), "mc")[0] == (n, n * float(np.float32(0.1)))


def test_exact_sums_equal_fsum():
    rng = np.random.default_rng(1)
    values = np.concatenate(
        [rng.normal(size=5000) * 10.0 ** rng.integers(-30, 30, 5000), [0.0, -0.0, 5e-324]]
    )
    groups = rng.integers(0, 3, len(values)).astype(np.uint8)
    sums = ExactSums()
    for part in np.array_split(np.arange(len(values)), 7):
        sums.add(values[part], groups[part])
    assert [sums.total(first) for first in range(4)] == [
        math.fsum(values[groups >= first]) for first in range(4)
    ]


def weighted(study, branch="genEventSumw", **settings):
    """Four events with a weight of 50, and nothing skimmed: 1 pb in 1/fb gives 1000."""
    file = study.tree("a.root", genWeight=np.full(4, 50.0), beside=runs(200.0, 4))
    own = sample("background", file, cross_section_pb=1, sum_of_weights={"tree": "Runs", "branch": branch})
    return {"samples": {"mc": own}, "luminosity_inv_fb": 1, **settings}


def test_a_forgotten_generator_weight_is_refused_without_reading_events(study, capsys):
    assert main(["check", str(study.write(**weighted(study)))]) == USER_ERROR_STATUS
    assert "write 'generator_weight: genWeight', or 1 if that is meant" in capsys.readouterr().err
    assert "generator_weight: is omitted" in study.error(**weighted(study))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"generator_weight": "genWeight"}, 1000),
        ({"weights": {"own": "genWeight"}}, 1000),
        ({"branch": "genEventCount"}, 1000),
        ({"generator_weight": 1}, 20),
    ],
)
def test_a_weight_and_a_sum_that_are_meant(study, settings, expected):
    assert count(study.run(**weighted(study, **settings)), "mc").value == pytest.approx(expected)


def test_a_weight_with_a_sum_of_counts_is_refused(study):
    message = study.error(**weighted(study, "genEventCount", generator_weight="genWeight"))
    assert "samples.mc.sum_of_weights: 'genEventCount' counts events" in message


@pytest.mark.parametrize("total", ["all_entries", {"tree": "Runs", "branch": "genEventCount"}])
def test_a_generator_weight_that_the_sum_leaves_out_is_refused(study, total):
    settings = weighted(study, weights={"own": "genWeight"})
    settings["samples"]["mc"]["sum_of_weights"] = total
    assert "weights.own: 'genWeight' is a generator weight" in study.error(**settings)
    assert count(study.run(**settings, generator_weight=1), "mc").value == pytest.approx(50 * 1000)


@pytest.mark.parametrize("sign", ["sign(genWeight)", "genWeight / abs(genWeight)"])
def test_the_sign_of_a_weight_needs_a_sum_of_signs(study, sign):
    settings = weighted(study, generator_weight=sign)
    assert "'genEventSumw' is no sum of signs" in study.error(**settings)
    settings["samples"]["mc"]["sum_of_weights"] = "all_entries"
    assert count(study.run(**settings), "mc").value == pytest.approx(1000)
