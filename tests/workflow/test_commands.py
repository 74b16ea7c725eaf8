"""The commands that users type."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
import uproot

from evsel.toys.demo import SIGNAL_STRENGTH
from harness import ROOT, command
from snippets import commands, snippets

SPLIT = {"signal": "c < 0.5", "cr": "c >= 0.5"}


def steps(run):
    assert run.returncode == 0, run.stderr
    return {line.split()[0] for line in run.stderr.splitlines() if line.endswith(" ...")}


def printed_by(page, folder):
    """The output of each command and Python block of a page that goes on from the default analysis."""
    printed = []
    for _, language, text in snippets(ROOT / "docs" / page):
        for words in {"sh": commands(text), "python": [["python", "-c", text]]}.get(language, ()):
            run = command(*words, folder=folder)
            assert run.returncode == 0, run.stderr
            printed.append(run.stdout)
    return printed


def test_snakemake_all_runs_the_default_analysis(tmp_path):
    for name in ("configs", "samples", "profiles"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    run = command("snakemake", "all", folder=tmp_path)
    assert "Generating" in steps(run)
    assert run.stdout.endswith("Report: results/default/report.html\n")
    assert len((run.stdout + run.stderr).splitlines()) < 40
    path = tmp_path / "results/default/summary.json"
    blinded = json.loads(path.read_text())
    assert (len(blinded["classifiers"]), blinded["measurement"], blinded["n_duplicates"] > 0) == (
        3,
        None,
        True,
    )
    assert [region["verdict"] for region in blinded["regions"].values()] == [None, "agrees", "agrees"]

    (tmp_path / "new").mkdir()
    shutil.copy(tmp_path / "data/demo/data_A.root", tmp_path / "new")
    printed_by("using-results.md", tmp_path)
    friend = uproot.open(tmp_path / "applied/data_A_evsel.root")["evsel"].arrays(library="np")
    assert len(friend["entry"]) == uproot.open(tmp_path / "new/data_A.root")["Events"].num_entries
    assert friend["preselected"].any() and not friend["in_signal"].any()
    assert (tmp_path / "applied/data_A_selected.root").exists()

    assert "Selecting" not in steps(command("snakemake", "all", "--config", "blind=none", folder=tmp_path))
    measured = json.loads(path.read_text())["measurement"]
    assert measured["signal_strength"] == pytest.approx(SIGNAL_STRENGTH, abs=3 * measured["statistical"])
    fitted, tested = map(json.loads, printed_by("measurement.md", tmp_path))
    assert fitted["mle_parameters"]["mu"] == pytest.approx([measured["signal_strength"]], abs=0.01)
    assert tested["CLs_obs"] == pytest.approx(0.05, abs=0.005)


def test_an_edit_reruns_only_what_depends_on_it(study):
    settings = study.gaussians() | {"name": "a name; $(x) 'я'", "regions": SPLIT, "plots": {"formats": "png"}}
    results = study.folder / "results" / settings["name"]

    def rerun(**edit):
        settings.update(edit)
        return steps(command("evsel", "run", study.write(**settings), folder=study.folder))

    assert rerun() == {"Selecting", "Training", "Filling", "Drawing", "Choosing"}
    first = (results / "summary.json").read_text()
    assert rerun() == set()
    assert rerun(cut={"criterion": "asimov"}) == {"Choosing"}
    assert rerun(cut={}) == {"Writing"}
    assert (results / "summary.json").read_text() == first
    assert rerun(variables={"x": {"label": "X"}}) <= {"Filling", "Drawing", "Choosing"}
    assert rerun(variables={"x": {"label": "Another"}}) == {"Drawing", "Writing"}
    assert rerun(classifiers={"trees": {"model": "boosting"}}) == {"Training", "Choosing"}
    assert [path.name for path in (results / "models").iterdir()] == ["trees"]
    assert not list(results.rglob("*lr*"))

    last = (results / "report.html").read_bytes()
    settings |= {"features": ["x > 1"], "cut": {"criterion": "purity", "value": 0.9}}
    failed = command("evsel", "run", study.write(**settings), folder=study.folder)
    assert "no cut on 'trees' has this purity" in failed.stderr
    assert (results / "report.html").read_bytes() == last


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"featurs": []}, "featurs: unknown key"),
        (
            {"preselection": {"c": "evnt > 0"}},
            "preselection.c: no branch or definition 'evnt'; did you mean 'event'?",
        ),
        ({"preselection": {"c": "event"}}, "preselection.c: 'event' is a number, not true or false"),
        ({"regions": {"signal": "c < 0.5", "cr": "c > 0"}}, "regions.cr: shares events"),
    ],
)
def test_a_mistake_is_one_plain_message(study, edit, message):
    run = command("evsel", "run", study.write(**study.gaussians() | edit), folder=study.folder)
    (line,) = [line for line in (run.stdout + run.stderr).splitlines() if not line.endswith(" ...")]
    assert run.returncode != 0
    assert line.startswith("analysis.yaml:")
    assert message in line


def test_check_finds_everything_at_once(study):
    study.gaussians()
    study.config.write_text(
        "name: x\n"
        "samples:\n"
        "  s: {role: signal, files: sig.root, normalised: true}\n"
        "  b: {role: background, files: [bkg.root, dta.root], normalized: true}\n"
        "features: [x, evnt]\n"
        "classifiers:\n"
        "  bdt: {model: boosting, params: {max_dept: 3}}\n"
    )
    run = command("evsel", "check", "analysis.yaml", folder=study.folder)
    lines = run.stderr.splitlines()
    assert [line.split(": ")[0] for line in lines] == [f"analysis.yaml:{line}" for line in (4, 4, 5, 7)]
    for line, name in zip(lines, ["data.root", "normalised", "event", "max_depth"], strict=True):
        assert f"did you mean '{name}'?" in line
    assert not (study.folder / ".evsel").exists()


def test_wheel_runs_an_analysis_from_another_folder(study, tmp_path_factory):
    """The environment holds the wheel, and sees this one's libraries but not its evsel."""
    place = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", place], cwd=ROOT, check=True
    )
    venv.create(place / "env")
    python = place / "env/bin/python"
    install = [
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        *place.glob("*.whl"),
    ]
    subprocess.run([sys.executable, *install], check=True)
    (packages,) = place.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.run(
        [python, "-c", "import evsel; print(evsel.__file__)"], capture_output=True, text=True
    )
    assert where.stdout.startswith(str(packages))
    study.write(**study.gaussians(), regions=SPLIT)
    subprocess.run([place / "env/bin/evsel", "run", study.config], cwd=place, check=True)
    assert json.loads((place / "results/test/summary.json").read_text())["classifiers"]["lr"]["auc"] > 0.8
