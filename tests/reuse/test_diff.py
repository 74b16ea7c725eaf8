"""The same inputs give the same results, and `evsel diff` names what is not the same."""

import shutil
from contextlib import chdir

import numpy as np
import pytest

from evsel.api import analyse
from evsel.cli import main
from evsel.reuse.diff import differences, setting_differences
from harness import Study

SCRATCH = ".0123456789abcdef0123456789abcdef"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("first"))
    settings = study.gaussians(n_signal=500, n_background=900, n_data=900) | {
        "features": ["x"],
        "classifiers": {"bdt": {"model": "boosting", "params": {"n_estimators": 10}}},
        "preselection": {"low": "y < 1"},
        "folds": 2,
        "plots": {"formats": ["png"]},
    }
    with chdir(study.folder):
        study.run(report=True, **settings)
    return study.folder


@pytest.fixture
def second(first, study):
    """The inputs of the first run in another folder, with its drawn plots only."""
    shutil.copytree(first / ".evsel/plots", ".evsel/plots")
    for path in [*first.glob("*.root"), first / "analysis.yaml"]:
        shutil.copy(path, study.folder)
    return study


def test_other_cores_and_another_folder_give_the_same_bytes(first, second, capsys):
    folder = second.folder / "results/test"
    (folder / SCRATCH).mkdir(parents=True)
    for name in (f"{SCRATCH}/cutflow.csv", f"{SCRATCH}.json", ".notes"):
        (folder / name).write_text("left by a killed run, or by the user")
    analyse(second.config, cores=2)
    for path in [*folder.glob("tables/*"), *folder.glob("plots/**/*.json"), folder / "summary.json"]:
        assert path.read_bytes() == (first / path.relative_to(second.folder)).read_bytes(), path
    assert [path.name for path in folder.glob(".*")] == [".notes"]
    assert main(["diff", str(first / "results/test"), str(folder)]) == 0
    assert capsys.readouterr().out.count(": the same") == 5


def test_a_setting_an_input_and_their_numbers_are_named(first, second, capsys):
    second.tree("data.root", event=np.arange(7), x=np.zeros(7), y=np.zeros(7))
    analyse(second.config, {"samples": {"sig": {"yield": 150}}})
    with pytest.raises(SystemExit, match="1"):
        main(["diff", str(first / "results/test"), "results/test", "--all"])
    text = capsys.readouterr().out
    assert "Settings: 1 differ\n  samples.sig.yield: 100 -> 150 (+50 %)\nInputs: 1 differ" in text
    assert 'data.data.root: "900 entries' in text
    assert '-> "7 entries' in text
    assert "  cutflow.sig.all.yield: 100 -> 150 (+50 %)\n" in text
    assert "cutflow.bkg" not in text
    assert "\n  signal/x\n" in text


def test_rows_are_paired_by_name_and_the_order_of_settings_counts():
    rows = [{"cut": "all", "n": 3}, {"cut": "b", "n": 1.0}]
    more = [rows[0], {"cut": "a", "n": 2}, {"cut": "b", "n": 1 + 1e-9}]
    assert list(map(str, differences(rows, more, tolerance=1e-6))) == ["a: absent -> present"]
    assert str(next(differences(rows, more))) == "b.n: 1 -> 1.0000000010000001 (+1e-07 %)"
    (found,) = setting_differences({"classifiers": {"a": 1, "b": 2}}, {"classifiers": {"b": 2, "a": 1}})
    assert str(found) == 'the order of classifiers: ["a", "b"] -> ["b", "a"]'
