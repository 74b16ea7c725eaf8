import itertools
import shutil

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot

from evsel.events.sources import open_source
from harness import count, flow, sample

JETS = {"jets": {"from": "Jet", "keep": "pt > 30"}}


def data(*files, **more):
    return {"samples": {"d": sample("data", *files)}, **more}


NANOAOD = [
    "nano_dy.root",
    "nano_tree.root",
    "nano_dy_empty.root",
    "nano_dy_rntuple.root",
    "nano_dimuon.root",
    "nano_dimuon_rntuple.root",
    "nano_tt_v12.root",
    "nanoAOD_2015_CMS_Open_Data_ttbar.root",
    "nano_dy.parquet",
]


@pytest.mark.parametrize(
    ("name", "tree", "prefix", "pt", "threshold"),
    [
        *[(name, "Events", "Jet", "Jet_pt", 30) for name in NANOAOD],
        ("PHYSLITE_example.root", None, "AnalysisJetsAuxDyn", "AnalysisJetsAuxDyn.pt", 30_000),
        ("uproot-issue513.root", None, "Jet", "Jet/Jet.PT", 30),
        *[
            (f"uproot-HZZ-{codec}.root", None, "Jet", None, 50)
            for codec in ("lz4", "lzma", "zstd", "uncompressed")
        ],
    ],
)
def test_real_formats_agree_with_plain_uproot(study, real_data, name, tree, prefix, pt, threshold):
    path = real_data / "formats" / name
    if path.suffix == ".parquet":
        values = ak.from_parquet(path, columns=[pt])[pt]
    else:
        with uproot.open(path) as file:
            events = file[tree or file.keys(filter_classname="TTree")[0]]
            values = (
                events[pt].array() if pt else np.hypot(events["Jet_Px"].array(), events["Jet_Py"].array())
            )
    result = study.run(
        **data(path),
        tree=tree,
        objects={"jets": {"from": prefix, "keep": f"pt > {threshold}"}},
        preselection={"two": "count(jets) >= 2"},
        variables={"mass(jets[0], jets[1])": {}},
        chunk_size=17 if len(values) < 300 else 1000,
    )
    expected = int(ak.sum(ak.sum(values > threshold, axis=1) >= 2))
    assert [n for n, _ in flow(result, "d")] == [len(values), expected]
    assert sum(result.survey.distributions[0].data) == expected


def test_every_format_gives_the_same_numbers(study):
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, 4, 500)
    events = {
        "Jet_pt": ak.unflatten(rng.exponential(40, lengths.sum()), lengths),
        "met": rng.exponential(30, 500),
    }
    study.tree("tree.root", **events)
    with uproot.recreate("ntuple.root") as file:
        file.mkrntuple("Events", ak.Array(events))
    ak.to_parquet(ak.Array(events), "flat.parquet", row_group_size=77)
    ak.to_parquet(ak.Array({"Jet": ak.zip({"pt": events["Jet_pt"]}), "met": events["met"]}), "nested.parquet")
    expected = int(ak.sum(ak.any(events["Jet_pt"] > 30, axis=1) & (events["met"] > 20)))
    for name in ("tree.root", "ntuple.root", "flat.parquet", "nested.parquet"):
        result = study.run(
            **data(name), objects=JETS, preselection={"c": "count(jets) > 0 and met > 20"}, chunk_size=50
        )
        assert count(result, "d").n_events == expected, name


def test_csv_with_text_and_empty_cells(study):
    (study.folder / "a.csv").write_text("\ufeffx,class\r\n1.5,g\r\n,g\r\n2.5,h\r\n0.5,g\r\n")
    result = study.run(
        samples={"d": sample("data", "a.csv", where='class == "g"')}, preselection={"c": "x > 1"}
    )
    assert flow(result, "d") == [(3, 3), (1, 1)]
    assert result.survey.cutflow["d"][1].n_unknown == 1


def test_csv_with_semicolons_names_the_cause(study):
    pd.DataFrame({"x": [1.5], "y": [2]}).to_csv("a.csv", sep=";", index=False)
    assert "is not separated by commas" in study.error(**data("a.csv"))


def test_zlib_is_read_through_libdeflate(study):
    """uproot's switch is private. Only libdeflate raises this type of error."""
    import deflate

    with pytest.raises(deflate.DeflateError):
        uproot.compression._decompress_ZLIB.decompress(b"not zlib", 100)


@pytest.mark.parametrize("damage", ["cut short", "garbage", "basket"])
def test_one_damaged_file_fails_the_run_and_is_named(study, damage):
    files = [study.tree(f"f{i}.root", x=np.arange(5000.0) % 7) for i in range(4)]
    path = study.folder / "f2.root"
    content = bytearray(path.read_bytes())
    with uproot.open(path) as file:
        basket = int(file["Events"]["x"].member("fBasketSeek")[0])
    content[basket + 100 : basket + 130] = bytes(range(30))
    path.write_bytes({"cut short": path.read_bytes()[:-300], "garbage": b"<html>", "basket": content}[damage])
    message = study.error(**data(*files), preselection={"c": "x > 1"})
    assert "f2.root" in message
    assert "f1.root" not in message


def test_highest_cycle_is_read_once(study):
    with uproot.recreate("a.root") as file:
        for n in (2, 5):
            file.mktree("Events", {"x": float}).extend({"x": np.ones(n)})
    assert flow(study.run(**data("a.root"), tree=None), "d") == [(5, 5)]


def test_tree_in_a_directory_and_missing_tree(study):
    study.tree("a.root", x=[1.0], beside={"dir/ntuple": {"x": [1.0, 2.0]}})
    assert flow(study.run(**data("a.root"), tree="dir/ntuple"), "d") == [(2, 2)]
    assert "no tree 'Evnts'; did you mean 'Events'?" in study.error(**data("a.root"), tree="Evnts")
    assert "the trees are: Events, dir/ntuple" in study.error(**data("a.root"), tree=None)


def test_file_without_branches_has_no_events(study):
    """As Parquet, because uproot writes no tree without branches."""
    pd.DataFrame().to_parquet("empty.parquet", index=False)
    result = study.run(**data("empty.parquet", study.tree("a.root", x=[1.0])), preselection={"c": "x > 0"})
    assert flow(result, "d") == [(1, 1), (1, 1)]


def test_branch_in_only_some_files_needs_a_default(study):
    files = study.tree("new.root", x=[1, 1], HLT_X=[True, False]), study.tree("old.root", x=[1, 1, 1])
    message = study.error(**data(*files), preselection={"c": "HLT_X"})
    assert "old.root" in message
    assert "new.root" not in message
    assert "'defaults'" in message
    result = study.run(**data(*files), preselection={"c": "HLT_X"}, defaults={"HLT_X": False})
    assert flow(result, "d") == [(5, 5), (1, 1)]


def test_copy_of_a_file_under_another_name_is_refused(study):
    shutil.copy(study.tree("a.root", x=[1.0]), "b.root")
    assert "is the same file as" in study.error(samples={"mc": sample("background", "a.root", "b.root")})


def test_added_file_is_the_only_one_read(study):
    study.run(**data(study.tree("a.root", x=[1.0])))
    before = {path: path.stat().st_mtime_ns for path in (study.folder / ".evsel/tables").iterdir()}
    assert flow(study.run(**data("a.root", study.tree("b.root", x=[1.0]))), "d") == [(2, 2)]
    assert {path: path.stat().st_mtime_ns for path in before} == before


def test_replaced_file_is_read_again(study):
    study.run(**data(study.tree("a.root", x=[1.0])), preselection={"c": "x > 0"})
    assert flow(study.run(**data(study.tree("a.root", x=[-1.0])), preselection={"c": "x > 0"}), "d")[1] == (
        0,
        0,
    )


def test_edited_python_function_is_run_again(study):
    settings = data(study.tree("a.root", x=[1.0, 2.0, 3.0]), preselection={"c": "y > 2.5"})
    for factor, expected in ((1, 1), (2, 2)):
        (study.folder / "mine_edited.py").write_text(f"def f(x):\n    return {factor} * x\n")
        result = study.run(**settings, define={"y": {"python": "mine_edited:f", "needs": ["x"]}})
        assert count(result, "d").n_events == expected


def test_fixed_size_arrays_are_lists(study):
    with uproot.recreate("a.root") as file:
        file.mktree("Events", {"v": np.dtype((np.float32, 3))}).extend(
            {"v": np.arange(6, dtype="f4").reshape(2, 3)}
        )
    assert open_source(study.folder / "a.root", None).branch("v").is_list
    assert (
        count(study.run(**data("a.root"), preselection={"c": "v[2] == 5 and sum(v) == 12"}), "d").n_events
        == 1
    )


def test_small_files_read_together_equal_the_same_files_read_alone(study):
    rng, files, expected = np.random.default_rng(1), [], 0.0
    for number in range(12):
        lengths, weight = rng.integers(0, 4, 20 + number), rng.normal(1, 1, 20 + number)
        pt = ak.unflatten(rng.exponential(40, lengths.sum()), lengths)
        files.append(study.tree(f"{number}.root", Jet_pt=pt, w=weight))
        expected += weight[ak.any(pt > 30, axis=1)].sum()
    settings = {"samples": {"mc": sample("background", *files)}, "objects": JETS, "generator_weight": "w"}
    settings |= {"preselection": {"c": "count(jets) > 0"}, "variables": {"jets[0].pt": {}}}
    together = study.run(**settings)
    keys = study.events().view("mc", "signal").column("key").tolist()
    shutil.rmtree(".evsel")
    assert study.run(**settings, chunk_size=7) == together
    assert study.events().view("mc", "signal").column("key").tolist() == keys
    assert count(together, "mc").value == pytest.approx(expected)


def test_ranges_across_baskets_equal_uproots_own_arrays(study):
    rng = np.random.default_rng(2)
    with uproot.recreate("a.root") as file:
        tree = file.mktree("Events", {"v": "var * int16", "flag": bool})
        for n in (5, 1, 9):
            lengths = rng.integers(0, 3, n)
            values = ak.unflatten(rng.integers(-99, 99, lengths.sum(), np.int16), lengths)
            tree.extend({"v": values, "flag": rng.random(n) < 0.5})
    source = open_source(study.folder / "a.root", None)
    with uproot.open("a.root") as file:
        whole = file["Events"].arrays()
    for start, stop in itertools.combinations(range(16), 2):
        column, offsets = source.read(source.branch("v"), start, stop)
        assert ak.unflatten(column.data, np.diff(offsets)).tolist() == whole.v[start:stop].tolist()
        assert (
            source.read(source.branch("flag"), start, stop).column.data.tolist()
            == whole.flag[start:stop].tolist()
        )


def test_pair_is_tried_both_ways_round(study):
    muons = {
        "Mu_charge": ak.Array([[1, -1], [-1, 1], [1, 1]]),
        "Mu_pt": ak.Array([[9.0, 5.0], [5.0, 9.0], [9.0, 9.0]]),
    }
    objects = {"z": {"pair": "Mu", "require": "a.charge > b.charge"}}
    result = study.run(
        **data(study.tree("a.root", **muons)), objects=objects, preselection={"c": "z.a.pt == 9"}
    )
    assert count(result, "d").n_events == 2


def test_variation_reaches_a_branch_under_its_path(study, real_data):
    result = study.run(
        samples={"mc": sample("background", real_data / "formats/uproot-issue513.root")},
        tree="Delphes",
        objects={"jets": {"from": "Jet", "keep": "pt > 30"}},
        preselection={"c": "count(jets) > 0"},
        systematics={"gone": {"up": {"Jet/Jet.PT": "`Jet/Jet.PT` * 0"}}},
    )
    assert count(result, "mc").value > result.systematics["gone"].up["mc"] == 0
