"""Friend trees and selected events, against the analysis's own yields and the input files."""

import shutil
from contextlib import chdir

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot

import evsel
from evsel.cli import main
from harness import LOGISTIC, Study, sample

N = 900


def content(seed, first=0):
    rng = np.random.default_rng(seed)
    is_signal, counts = rng.random(N) < 0.4, rng.integers(0, 4, N)
    return {
        "event": np.arange(first, first + N, dtype=np.uint64) + np.uint64(2**63),
        "label": is_signal,
        "x": rng.normal(1.5 * is_signal, 1),
        "c": rng.random(N),
        "Jet": ak.unflatten(ak.zip({"pt": rng.random(counts.sum()), "id": np.arange(counts.sum())}), counts),
    }


def write(study, name, branches):
    with uproot.recreate(study.folder / name) as file:
        types = {k: v.type.content if isinstance(v, ak.Array) else v.dtype for k, v in branches.items()}
        file.mktree("Events", types).extend(branches)
    return name


def settings():
    return {
        "samples": {
            "sig": sample("signal", "mc.root", where="label", define={"v": "x + 0.25"}, **{"yield": 90}),
            "bkg": sample("background", "mc.root", where="not label"),
            "data": sample("data", "a.root", "b.root"),
        },
        "event_id": ["event"],
        "define": {"v": "x"},
        "preselection": {"jet": "count(Jet_pt) > 0"},
        "regions": {"signal": "c < 0.6", "side": "c > 0.7"},
        "features": ["v"],
        "classifiers": LOGISTIC,
        "categories": {"low": "c < 0.3", "high": "c >= 0.3"},
        "folds": 3,
        "blind": "none",
        "plots": {"formats": ["png"]},
    }


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("apply"))
    write(study, "mc.root", content(0))
    write(study, "a.root", content(1))
    twice = content(1), content(2, N)
    write(study, "b.root", {k: np.concatenate([twice[0][k][:100], twice[1][k][100:]]) for k in twice[0]})
    with chdir(study.folder):
        study.run(report=True, **settings())
    return study


@pytest.fixture
def apply(finished, tmp_path, monkeypatch, capsys):
    """Run the command; give the friend trees by stem or, if it fails, the message."""
    monkeypatch.chdir(finished.folder)

    def run(*arguments, out=tmp_path / "out"):
        if main(["apply", "analysis.yaml", *map(str, arguments), "--out", str(out), "--cores", "1"]):
            return capsys.readouterr().err
        return {p.name.removesuffix("_evsel.root"): frame(p, "evsel") for p in out.glob("*_evsel.root")}

    return run


def frame(path, tree):
    return pd.DataFrame(uproot.open(path)[tree].arrays(library="np"))


def test_a_file_of_two_samples_gets_the_scores_and_folds_of_the_analysis(apply):
    friend, given, results = apply("mc.root")["mc"], content(0), evsel.load("results/test")
    assert friend.entry.tolist() == list(range(N))
    assert friend.event.tolist() == given["event"].tolist()
    assert np.array_equal(friend.preselected, ak.num(given["Jet"]) > 0)
    assert np.array_equal(friend.score.isna(), ~friend.preselected)
    assert np.array_equal(friend.in_side, friend.preselected & (given["c"] > 0.7))
    known = results.events.query("file == 'mc.root'")
    for column in ("score", "fold", "passes", "category"):
        assert np.array_equal(friend[column][known.entry], known[column])
    after = results.summary["regions"]["signal"]["after"]
    assert friend.selected[given["label"]].sum() == after["sig"]["n_events"]
    assert friend.selected[~given["label"]].sum() == after["bkg"]["n_events"]


def test_data_that_two_files_share_are_selected_once(apply, capsys):
    friends = pd.concat(apply("a.root", "b.root").values())
    expected = evsel.load("results/test").summary["regions"]["signal"]["after"]["data"]["n_events"]
    assert friends.selected.sum() == expected
    assert friends.duplicate.sum() == np.sum(ak.num(content(1)["Jet"])[:100] > 0)
    assert f"  {friends.duplicate.sum()} preselected entries are duplicates" in capsys.readouterr().out
    apply("a.root", "b.root", "--config", "blind=region")
    visible = np.sum(friends.duplicate & ~friends.in_signal)
    assert f"  {visible} preselected entries are duplicates" in capsys.readouterr().out


def test_a_moved_file_keeps_its_samples_and_a_new_one_is_data(apply, finished, tmp_path):
    shutil.copy("mc.root", tmp_path / "moved.root")
    known = apply("mc.root")["mc"]
    pd.testing.assert_frame_equal(apply(tmp_path / "moved.root")["moved"], known)
    new, is_signal = write(finished, tmp_path / "new.root", content(0)), content(0)["label"]
    as_data, as_signal = apply(new)["new"], apply(new, "--sample", "sig")["new"]
    pd.testing.assert_frame_equal(as_signal[is_signal], known[is_signal])
    assert not as_signal.preselected[~is_signal].any()
    models, scored = evsel.load("results/test").models["lr"], as_data[as_data.preselected]
    assert np.array_equal(scored.score, models.score({"v": content(0)["x"][scored.entry]}, scored.fold))


@pytest.mark.parametrize("blind", ["region", "above_cut", "x > 1"])
def test_blinded_events_look_like_those_that_fail_the_preselection(apply, finished, tmp_path, blind):
    """So a file without them, which has a jetless event in each one's place, gives the same friend."""
    given, seen = content(1), apply("a.root")["a"]
    hidden = seen.in_signal & {"region": True, "above_cut": seen.passes, "x > 1": given["x"] > 1}[blind]
    jets = given["Jet"][ak.broadcast_arrays(~hidden.to_numpy(), given["Jet"].pt)[0]]
    without = apply(write(finished, tmp_path / "less.root", given | {"Jet": jets}))["less"]
    blinded = apply("a.root", "--selected", "parquet", "--config", f"blind={blind}")["a"]
    assert hidden.sum() > 50
    pd.testing.assert_frame_equal(blinded, without)
    assert len(pd.read_parquet(tmp_path / "out/a_selected.parquet")) == without.selected.sum()
    assert "blinded: true" in uproot.open(tmp_path / "out/a_evsel.root")["evsel_about"]


@pytest.mark.parametrize("kind", ["root", "parquet"])
def test_selected_events_keep_their_branches(apply, tmp_path, kind):
    friend, path = apply("mc.root", "--selected", kind)["mc"], tmp_path / f"out/mc_selected.{kind}"
    found = uproot.open(path)["Events"].arrays() if kind == "root" else ak.from_parquet(path)
    given, kept = uproot.open("mc.root")["Events"].arrays(), friend.selected.to_numpy()
    for name in given.fields:
        assert found[name].tolist() == given[name][kept].tolist()
    assert found.evsel_score.tolist() == friend.score[kept].tolist()
    assert not any(name.startswith("nJet_") for name in found.fields)


def test_an_empty_file_and_a_table_with_nulls(apply, finished, tmp_path):
    empty = {k: v[:0] for k, v in content(0).items()}
    assert len(apply(write(finished, tmp_path / "empty.root", empty), "--selected", "root")["empty"]) == 0
    rows = {"event": [1, 2], "x": [5.0, 5.0], "c": [0.1, 0.1], "Jet_pt": [[1.0], [2.0]], "n": [None, 3]}
    ak.to_parquet(ak.Array(rows), table := tmp_path / "table.parquet")
    assert "'n' has nulls" in apply(table, "--selected", "root")
    apply(table, "--selected", "parquet", "--branches", "n", "Jet_*")
    found = ak.from_parquet(tmp_path / "out/table_selected.parquet")
    assert (found.n.tolist(), found.Jet_pt.tolist(), "x" in found.fields) == ([None, 3], [[1], [2]], False)


def test_mistakes_are_named_and_no_input_is_overwritten(apply, finished, tmp_path):
    assert 'other settings: define.v: "x" -> "2 * x"' in apply("a.root", "--config", "define={v: 2 * x}")
    assert "holds no finished results" in apply("a.root", "--config", "name=other")
    assert "a file of 'data', not of 'sig'" in apply("a.root", "--sample", "sig")
    assert "did you mean 'sig'" in apply("a.root", "--sample", "sigg")
    assert "did you mean 'a.root'" in apply("aa.root")
    assert "did you mean 'Jet_pt'" in apply("a.root", "--selected", "root", "--branches", "Jet_pT")
    assert "cannot write to" in apply("a.root", out=finished.folder / "a.root")
    lacking = write(finished, tmp_path / "lacking.root", {k: v for k, v in content(0).items() if k != "x"})
    assert "define.v: no branch" in apply(lacking)
    for name in ("a.root", "a_evsel.root"):
        shutil.copy("a.root", tmp_path / name)
    assert "would share an output" in apply("a.root", tmp_path / "a.root")
    assert "is an input" in apply("a.root", tmp_path / "a_evsel.root", out=tmp_path)
    assert (tmp_path / "a_evsel.root").read_bytes() == (finished.folder / "a.root").read_bytes()


def test_an_analysis_without_data_or_classifier_blinds_a_new_file(study, capsys):
    samples = {"sig": sample("signal", write(study, "mc.root", content(0)))}
    study.run(report=True, samples=samples, regions={"signal": "c < 0.5"})
    arguments = ["apply", "analysis.yaml", write(study, "new.root", content(1)), "--cores", "1"]
    for more, expected in (([], 0), (["--config", "blind=none"], np.sum(content(1)["c"] < 0.5))):
        assert main([*arguments, *more]) == 0
        assert frame("applied/new_evsel.root", "evsel").selected.sum() == expected
        assert ("blinded events are written as if" in capsys.readouterr().out) == (not more)


def test_selected_events_of_an_rntuple_lack_its_hidden_fields(study, real_data):
    path = str(real_data / "formats/nano_dy_rntuple.root")
    study.run(report=True, samples={"dy": sample("background", path)}, preselection={"muon": "nMuon > 0"})
    assert main(["apply", "analysis.yaml", path, "--selected", "parquet", "--branches", "*Muon_pt"]) == 0
    found = ak.from_parquet("applied/nano_dy_rntuple_selected.parquet")
    assert [name for name in found.fields if not name.startswith("evsel_")] == ["Muon_pt"]


def test_calibrations_and_friends_reach_the_decision(study):
    """The truth is exactly 2 a + 1, and `a` is in a friend tree."""
    a, samples = {}, {}
    for seed, (name, role) in enumerate([("s", "signal"), ("b", "background"), ("new", None)]):
        a[name] = np.random.default_rng(seed).normal(role == "signal", 1, 300)
        study.tree(f"{name}.root", event=np.arange(300), **({"truth": 2 * a[name] + 1} if role else {}))
        study.tree(f"{name}_evsel.root", event=np.arange(300), a=a[name])
        samples |= {name: sample(role, f"{name}.root")} if role else {}
    line = {"model": "linear", "target": "truth", "features": ["a"], "bootstrap": {"replicas": 0}}
    study.run(
        report=True,
        samples=samples,
        friends={"suffix": "_evsel.root", "tree": "Events"},
        calibrations={"e": line},
        regions={"signal": "e > 2"},
        blind="none",
        plots={"formats": ["png"]},
    )
    arguments = ["apply", "analysis.yaml", "new.root", "--cores", "1", "--selected", "parquet"]
    assert (main([*arguments, "--out", "."]), main(arguments)) == (65, 0)
    friend = frame("applied/new_evsel.root", "evsel")
    assert friend.calibrated_e.to_numpy() == pytest.approx(2 * a["new"] + 1, abs=1e-5)
    assert np.array_equal(friend.selected, a["new"] > 0.5)
    assert np.array_equal(pd.read_parquet("applied/new_selected.parquet").a, a["new"][friend.selected])
    (recorded,) = evsel.load("results/test").provenance.inputs["s"][0].friends
    assert recorded.identity == uproot.open("s_evsel.root").file.uuid.hex


def test_a_bad_file_is_blamed_and_not_the_settings(apply, finished, tmp_path):
    (junk := tmp_path / "junk.root").write_text("no ROOT file" * 100)
    with uproot.recreate(other := tmp_path / "other.root") as file:
        file.mktree("Tree", {"x": float})
    first, second, last = apply("a.root", junk, other).splitlines()
    assert f"{junk}: cannot be read" in first and first.endswith("leave it out")
    assert second.startswith(f"{other}: no tree 'Events'")
    assert (last, list((tmp_path / "out").iterdir())) == ("nothing was written", [])


def test_results_in_another_folder_are_pointed_to(finished, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["apply", str(finished.config), str(finished.folder / "a.root")])
    assert f"add --results {finished.folder}/results/test" in capsys.readouterr().err


def test_a_new_file_with_the_generator_weight_needs_a_sample(study, capsys):
    mc, new = (study.tree(name, w=[2.0, 3.0]) for name in ("mc.root", "new.root"))
    study.run(report=True, samples={"sig": sample("signal", mc)}, generator_weight="w")
    command = ["apply", "analysis.yaml", "--cores", "1"]
    assert main([*command, new])
    assert "generator weight w; give --sample with one of sig, or --sample data" in capsys.readouterr().err
    for more in ([new, "--sample", "sig"], [new, "--sample", "data"], [study.tree("d.root", x=[1.0])]):
        assert main([*command, *more]) == 0
