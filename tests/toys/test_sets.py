import pkgutil
from pathlib import Path

import numpy as np
import pytest
import uproot

from evsel.api import analyse
from evsel.config.loader import load_settings
from evsel.config.toys import TOY_SETS, Toys
from evsel.toys.classic import write_wine
from harness import ROOT, sample

LECTURES = sorted((ROOT / "configs/lectures").glob("*.yaml"))


@pytest.mark.parametrize("name", [name for name in TOY_SETS if name != "demo"])
def test_each_set_writes_the_files_that_it_announces(name, tmp_path):
    pkgutil.resolve_name(f"evsel.toys.{TOY_SETS[name].writer}")(tmp_path, seed=1)
    assert {path.name for path in tmp_path.iterdir()} == set(Toys(folder="toys", set=name).files)


@pytest.mark.parametrize("config", LECTURES, ids=lambda path: path.stem)
def test_each_lecture_config_reads_only_what_it_generates(config):
    settings = load_settings(config)
    assert not settings.problems
    assert {str(Path(file).parent) for files in settings.files.values() for file in files} == {
        settings.toy_folder
    }


def test_wine_holds_the_lectures_split(tmp_path):
    write_wine(tmp_path, seed=1)
    cultivars = [uproot.concatenate({path: "Events"}, library="np") for path in sorted(tmp_path.iterdir())]
    assert [len(cultivar["fold"]) for cultivar in cultivars] == [59, 71, 48]
    assert sum(np.bincount(cultivar["fold"]) for cultivar in cultivars).tolist() == [29, 29, 28, 28, 28, 36]


def test_an_analysis_generates_its_set(study):
    study.write(toys={"folder": "t", "set": "iris"}, samples={"iris": sample("data", "t/*.root")})
    assert analyse(study.config, report=False).survey.cutflow["iris"][0].count.n_events == 150


def test_an_unknown_set_is_refused(study):
    message = study.error(toys={"folder": "t", "set": "vine"}, samples={"a": sample("data", "t/*.root")})
    assert "toys.set: no data set 'vine'; did you mean 'wine'?" in message
