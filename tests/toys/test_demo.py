from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from ruamel.yaml import YAML

from evsel.config.toys import Toys
from evsel.toys import demo

REPOSITORY = Path(__file__).parents[2]
DEMO_FILES = Toys(folder="demo").files


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo")
    demo.write_demo(path, seed=1)
    return path


def read(path, branches=None, tree="Events"):
    with uproot.open(path) as file:
        assert file[tree].classname == "TTree"
        return file[tree].arrays(branches)


def uuid_of(path):
    with uproot.open(path) as file:
        return file.file.uuid


def test_writes_the_announced_files_each_with_its_own_uuid(folder):
    assert sorted(path.name for path in folder.iterdir()) == sorted(DEMO_FILES)
    assert len({uuid_of(folder / name) for name in DEMO_FILES}) == len(DEMO_FILES)


def test_a_seed_gives_the_same_files_on_any_number_of_cores(folder, tmp_path):
    demo.write_demo(tmp_path, seed=1, cores=2)
    for name in DEMO_FILES:
        assert uuid_of(tmp_path / name) == uuid_of(folder / name)
        assert ak.array_equal(read(tmp_path / name), read(folder / name))


@pytest.mark.parametrize("process", demo.N_SIMULATED)
def test_runs_tree_holds_the_sums_of_the_events(folder, process):
    weights = read(folder / f"{process}.root", ["genWeight"]).genWeight.to_numpy()
    (run,) = read(folder / f"{process}.root", tree="Runs")
    assert run.genEventCount == len(weights) == demo.N_SIMULATED[process]
    assert run.genEventSumw == weights.sum(dtype=np.float64)
    assert np.mean(weights < 0) == pytest.approx(0.15 if process == "wjets" else 0, abs=0.005)


def test_data_files_share_a_few_events_and_hold_no_truth(folder):
    first, second = (read(folder / name) for name in ("data_A.root", "data_B.root"))
    assert ak.array_equal(first[: demo.N_DUPLICATES], second[second.run == first.run[0]])
    assert not [name for name in first.fields if "gen" in name or "Weight" in name]


@pytest.mark.parametrize("cut", [lambda e: e.nJet >= 4, lambda e: e.PV_npvs > 33, lambda e: e.MET_pt > 60])
def test_data_follow_the_weighted_simulation(folder, cut):
    branches = ["nJet", "PV_npvs", "MET_pt"]
    observed = sum(ak.sum(cut(read(folder / name, branches))) for name in ("data_A.root", "data_B.root"))
    predicted = 0
    for process, expected in demo.expected_events().items():
        events = read(folder / f"{process}.root", [*branches, "genWeight", "puWeight"])
        predicted += expected * float(np.average(cut(events) * events.puWeight, weights=events.genWeight))
    # The simulation adds about half to the Poisson variance, so this allows three standard deviations.
    assert observed == pytest.approx(predicted, abs=4 * np.sqrt(predicted))


def test_settings_state_what_was_generated():
    yaml = YAML(typ="safe")
    samples = yaml.load(REPOSITORY / "samples/default.yaml")
    stated = {name: sample["cross_section_pb"] for name, sample in samples.items() if name != "data"}
    assert stated == demo.CROSS_SECTIONS_PB
    assert [Path(file).name for sample in samples.values() for file in sample["files"]] == list(DEMO_FILES)
    assert yaml.load(REPOSITORY / "configs/default.yaml")["luminosity_inv_fb"] == demo.LUMINOSITY_INV_FB
