import awkward as ak
import numpy as np
import pytest

from evsel.cli import main
from harness import count, flow, sample

EVENT = 2**60 + np.arange(6)
B = {"b": sample("background", "a.root")}
BESIDE = {"samples": B, "friends": {"suffix": "_x"}}


def entries(study):
    return study.events().view("b", "signal").column("entry").tolist()


def test_friends_add_branches_and_fields(study):
    pt = ak.Array([[1.0, 2.0], [], [3.0], [4.0, 5.0], [6.0], [7.0]])
    tag = ak.Array([[0, 1], [], [0], [1, 0], [1], [1]])
    study.tree("a.root", event=EVENT, Jet_pt=pt, beside={"Tags": {"event": EVENT, "Jet_tag": tag}})
    study.tree("out/a_evsel.root", other=[0], beside={"evsel": {"event": EVENT, "score": np.arange(6) / 5}})
    result = study.run(
        samples=B,
        friends=[{"tree": "Tags"}, {"tree": "evsel", "folder": "out", "suffix": "_evsel"}],
        objects={"tagged": {"from": "Jet", "keep": "tag == 1"}},
        event_id="event",
        preselection={"score": "score < 0.9", "tag": "count(tagged) > 0"},
        weights={"w": "sum(tagged.pt)"},
        chunk_size=4,
    )
    assert entries(study) == [0, 3, 4]
    assert count(result, "b").value == 12
    assert not result.warnings


def test_what_apply_writes_is_a_friend(study):
    settings = study.gaussians(n_signal=300, n_background=600, n_data=100) | {"blind": "none"}
    selected = study.run(plots={"formats": "png"}, report=True, **settings)
    assert not main(["apply", "analysis.yaml", "bkg.root", "--out", "out", "--cores", "1"])
    result = study.run(
        samples={"bkg": settings["samples"]["bkg"]},
        friends={"tree": "evsel", "folder": "out", "suffix": "_evsel"},
        preselection={"cut": "passes"},
    )
    assert count(result, "bkg") == count(selected, "bkg", stage="after")
    assert not result.warnings


def test_each_small_file_has_its_own_friend_and_an_edited_one_is_read_again(study):
    for name in "ac":
        study.tree(f"{name}.root", event=EVENT)
        study.table(f"{name}_x.parquet", event=EVENT, w=np.ones(6))
    samples = {"b": sample("background", "a.root", "c.root", friends={"suffix": "_x.parquet"})}
    assert count(study.run(samples=samples, generator_weight="w"), "b").value == 12
    study.table("c_x.parquet", event=EVENT, w=np.full(6, 2.0))
    assert count(study.run(samples=samples, generator_weight="w"), "b").value == 18


@pytest.mark.parametrize(
    ("friend", "message"),
    [
        ({"serial": EVENT[:5]}, "has 5 entries, but its main tree has 6"),
        ({"serial": EVENT[[0, 1, 2, 3, 5, 4]]}, "'serial' differs at entry 4"),
        ({"entry": [0, 2, 1, 3, 4, 5]}, "'entry' differs at entry 1"),
        ({"serial": EVENT, "run": [1, 1, 1, 1, 1, 2]}, "'run' differs at entry 5"),
    ],
)
def test_a_friend_that_is_shorter_or_in_another_order_is_refused(study, friend, message):
    study.tree("a.root", serial=EVENT, run=np.ones(6, int))
    study.tree("a_x.root", w=np.ones(len(next(iter(friend.values())))), **friend)
    found = study.error(event_id="serial", generator_weight="w", chunk_size=4, **BESIDE)
    assert "friends: the friend" in found
    assert message in found


def test_a_friend_without_ids_brings_a_warning(study):
    study.tree("a.root", event=EVENT, run=np.ones(6, int))
    study.tree("a_x.root", run=np.ones(6, int), w=np.ones(6))
    assert "only its length is checked" in study.run(generator_weight="w", **BESIDE).warnings[0]


def test_a_name_with_two_meanings_must_be_chosen(study):
    study.tree("a.root", event=EVENT, x=np.arange(6))
    study.tree("a_x.root", event=EVENT, x=[0, 1, 2, 0, 4, 5])
    settings = BESIDE | {"preselection": {"x": "x > 2"}}
    assert "at entry 3; choose with 'define: {x: friend.x}'" in study.error(**settings)
    study.run(define={"x": "friend.x"}, **settings)
    assert entries(study) == [4, 5]
    study.run(define={"x": "main.x"}, **settings)
    assert entries(study) == [3, 4, 5]


def test_a_friend_that_is_absent_or_shared_is_refused(study):
    for name in ("a.root", "B/a.root", "out/a.root"):
        study.tree(name, event=EVENT)
    assert "each file needs its friend" in study.error(**BESIDE)
    samples = {"b": sample("background", "a.root", "B/a.root")}
    assert "would be the friend of both" in study.error(samples=samples, friends={"folder": "out"})


@pytest.mark.parametrize("friends", [{"tre": "x"}, [{"tre": "x"}]])
def test_a_misspelt_key_of_a_friend_is_named(study, friends):
    study.tree("a.root", event=EVENT)
    assert ".tre: unknown key" in study.error(samples=B, friends=friends)


def test_defaults_stand_in_only_where_a_branch_is_absent(study):
    pt = ak.Array([[50.0, 60.0], [70.0]])
    study.tree(
        "a.root", HLT_new=[True, False], HLT_old=[False, False], Jet_pt=pt, Jet_id=ak.Array([[0, 1], [1]])
    )
    study.tree("c.root", HLT_old=[True, False], Jet_pt=pt)
    settings = {
        "samples": {"b": sample("background", "a.root", "c.root")},
        "objects": {"jets": {"from": "Jet", "keep": "id == 1"}},
        "preselection": {"trigger": "HLT_new or HLT_old"},
        "weights": {"w": "count(jets)"},
    }
    assert "give its value under 'defaults'" in study.error(**settings)
    result = study.run(defaults={"HLT_new": False, "Jet_id": 1}, **settings)
    assert flow(result, "b") == [(4, 5), (2, 3)]
    result = study.run(defaults={"HLT_new": "not HLT_old", "Jet_id": "where(Jet_pt > 55, 1, 0)"}, **settings)
    assert flow(result, "b") == [(4, 4), (3, 3)]
