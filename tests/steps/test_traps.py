"""Inputs that have misled other analyses, through the whole chain."""

import csv
import html
import json
import math
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from sklearn.metrics import roc_auc_score

from evsel.events.reading.sums import ExactSums
from harness import LOGISTIC, count, flow, sample


def test_negative_weights_keep_their_sign_in_yield_efficiency_and_auc(study):
    rng, samples = np.random.default_rng(0), {}
    x = {"signal": rng.normal(1.5, 1, 1000), "background": rng.normal(0, 1, 1000)}
    for role, values in x.items():
        # The negative fifth is the lowest, so that a dropped sign would change every number.
        weight = np.where(values < np.quantile(values, 0.2), -0.5, 1.0)
        samples[role] = sample(role, study.tree(f"{role}.root", x=values, w=weight))
    cut = {"criterion": "threshold", "value": 0.5}
    result = study.run(samples=samples, generator_weight="w", features=["x"], classifiers=LOGISTIC, cut=cut)
    assert result.survey.negative_share == {"signal": 0.2, "background": 0.2}
    assert count(result, "signal").value == count(result, "background").value == 800 - 100
    signal, background = (study.events().view(role, "signal") for role in x)
    passing = background.weight[background.score("lr") >= 0.5].sum()
    assert count(result, "background", stage="after").value == pytest.approx(passing)
    signed = signal.weight[signal.score("lr") >= 0.5].sum() / 700
    assert result.selected.efficiency.value == pytest.approx(min(signed, 1))
    is_above = signal.score("lr")[:, None] > background.score("lr")
    expected = signal.weight @ is_above @ background.weight / 700**2
    unsigned = roc_auc_score(
        np.repeat([1, 0], 1000),
        np.r_[signal.score("lr"), background.score("lr")],
        sample_weight=abs(np.r_[signal.weight, background.weight]),
    )
    assert result.classifiers["lr"].roc.auc == pytest.approx(expected, abs=1e-4) != unsigned


def test_hundred_million_single_precision_weights_sum_exactly():
    """The chunks of one file. In single precision the sum would stall at 2^21."""
    sums, weight = ExactSums(), float(np.float32(0.1))
    chunk, group = np.full(10**6, weight), np.zeros(10**6, np.uint8)
    for _ in range(100):
        sums.add(chunk, group)
    assert sums.total(0) == 10**8 * weight


@pytest.mark.parametrize("damage", ["emptied", "cut short"])
def test_one_bad_file_of_two_hundred_is_named_and_then_the_only_one_read(study, damage):
    for number in range(200):
        Path(f"f{number}.csv").write_text(f"x\n{number}\n")
    bad = Path(study.tree("bad.root", x=[1]))
    whole = bad.read_bytes()
    bad.write_bytes(b"" if damage == "emptied" else whole[:-50])
    settings = {"samples": {"d": sample("data", "f*.csv", bad)}, "preselection": {"c": "x >= 0"}}
    message = study.error(**settings)
    assert "bad.root" in message and ".csv" not in message
    bad.write_bytes(whole)
    assert flow(study.run(**settings), "d") == [(201, 201), (201, 201)]


def test_dictionary_assigned_to_a_file_reads_as_its_tree_does(study):
    branches = {"n": np.array([1, 2, 3]), "Jet_pt": ak.Array([[40.0, 10.0], [], [50.0]])}
    with uproot.recreate("assigned.root") as file:
        file["Events"] = branches
    with uproot.open("assigned.root") as file:
        assert file.classname_of("Events") == "ROOT::RNTuple"
    for name in ("assigned.root", study.tree("tree.root", **branches)):
        cuts = {"jet": "any(Jet_pt > 30)", "n": "n > 1"}
        result = study.run(samples={"d": sample("data", name)}, preselection=cuts)
        assert [n for n, _ in flow(result, "d")] == [3, 2, 1]


@pytest.mark.parametrize(
    ("cut", "advice"),
    [
        ("a == 2 & (b > 0)", "write 'a == 2 and (b > 0)'"),
        ("Jet_pt > 30", "any("),
        ("Jet_pt > 30", "all("),
        ("b", "compare"),
    ],
)
def test_cut_that_is_no_truth_value_is_refused_with_the_fix(study, cut, advice):
    file = study.tree("a.root", a=[2], b=[1.5], Jet_pt=ak.Array([[40.0]]))
    message = study.error(samples={"d": sample("data", file)}, preselection={"c": cut})
    assert advice in message.partition("preselection.c: ")[2]


def test_flag_of_zeros_and_ones_is_a_cut(study):
    file = study.tree("a.root", flag=np.array([0, 1, 1], np.int32))
    assert (
        count(study.run(samples={"d": sample("data", file)}, preselection={"c": "flag"}), "d").n_events == 2
    )


def test_no_background_to_train_on_shows_the_cutflow(study):
    samples = {
        "s": sample("signal", study.tree("s.root", x=np.arange(1.0, 51))),
        "b": sample("background", study.tree("b.root", x=-np.arange(1.0, 41))),
    }
    message = study.error(samples=samples, features=["x"], classifiers=LOGISTIC, preselection={"c": "x > 0"})
    assert "no background event to train on" in message and "b: all 40 -> c 0" in message


def test_overflow_is_folded_alike_for_data_prediction_and_band(study):
    samples = {
        "b": sample("background", study.tree("b.root", x=[-9.0, 0.5, 1.5, 2.0, 99.0], w=[1.0, 2, 3, 4, 12])),
        "d": sample("data", study.tree("d.root", x=[-9.0, -1.0, 0.5, 2.0, 99.0])),
    }
    result = study.run(
        samples=samples,
        generator_weight="w",
        variables={"x": {"bins": 2, "range": [0, 2]}},
        systematics={"rate": {"scale": 0.1}},
    )
    (found,) = result.survey.distributions
    assert (found.data, found.prediction) == ([3, 2], [3, 19])
    assert found.prediction_error == pytest.approx([math.hypot(1, 2, 0.3), math.hypot(3, 4, 12, 1.9)])


def test_odd_names_stay_text_in_every_output(study):
    name = "a_b 5% $<i>=я"
    settings = study.gaussians(n_signal=200, n_background=200, n_data=200) | {"features": ["x"]}
    settings["samples"][name] = settings["samples"].pop("bkg")
    settings |= {"name": name, "classifiers": {name: LOGISTIC["lr"]}, "preselection": {name: "y < 9"}}
    settings |= {"regions": {"signal": "c < 0.5", name: "c >= 0.5"}, "systematics": {name: {"scale": 0.1}}}
    study.run(**settings, plots={"formats": "png"}, report=True)
    (folder,) = Path("results").iterdir()
    page = (folder / "report.html").read_text("utf-8")
    assert name not in page and name in html.unescape(page)
    assert json.loads((folder / "summary.json").read_text("utf-8"))["cutflow"][name][1]["cut"] == name
    rows = [csv.reader(path.read_text("utf-8").splitlines()) for path in folder.glob("tables/*.csv")]
    assert any(name in row for table in rows for row in table)
    lines = [line for path in folder.glob("tables/*.tex") for line in path.read_text("utf-8").splitlines()]
    latex = "".join(line for line in lines if not line.startswith("%"))
    assert r"a\_b 5\% \$" in latex and "a_b" not in latex
