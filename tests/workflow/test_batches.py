"""Reading in jobs, and a group's own rules. The runs on SLURM are in `tests/systems`."""

import json
import shutil

import numpy as np
import pytest

from evsel.errors import EvselError, SettingsError
from evsel.steps import events, read
from evsel.steps.plan import TABLES, checked_settings, make_plan
from evsel.storage import save
from evsel.workflow import PROFILES
from harness import ROOT, command, count, sample


def plan_of(study, **settings):
    return make_plan(checked_settings(study.write(**settings)))


@pytest.fixture
def mixed(study):
    """A file of three pieces and 3 MB, and five small ones. The weights' sum depends on its order."""
    rng = np.random.default_rng(0)
    x = rng.integers(0, 200, 900_000).astype("f4")
    files = [study.tree("large.root", x=x, w=rng.choice([-1e9, 1e-3, 1e9], len(x)))]
    files += [study.tree(f"{n}.root", x=np.arange(10.0) * n, w=rng.random(10)) for n in range(5)]
    return {
        "samples": {"mc": sample("background", *files)},
        "generator_weight": "w",
        "preselection": {"c": "x < 9"},
        "variables": {"x": {}},
    }


def test_jobs_in_any_order_give_the_local_result_and_events_reads_nothing(study, mixed):
    local = study.run(**mixed)
    shutil.rmtree(".evsel")
    plan = plan_of(study, **mixed)
    names = read.plan_batches(plan, (study.folder / "large.root").stat().st_size / 1.5)
    assert len(names) == 3
    save(names, plan.batches)
    for name, cores in zip(reversed(names), (1, 2, 1), strict=True):
        read.run(plan, name, cores=cores)
    tables = {path: path.stat().st_mtime_ns for path in TABLES.glob("*.arrow")}
    assert tables
    assert study.run(**mixed) == local
    assert {path: path.stat().st_mtime_ns for path in TABLES.glob("*.arrow")} == tables
    assert read.plan_batches(plan, 1e6) == []


def test_share_that_no_job_read_is_not_left_out(study, mixed):
    plan = plan_of(study, **mixed)
    names = read.plan_batches(plan, 1e6)
    save(names, plan.batches)
    read.run(plan, names[0], cores=1)
    assert study.run(**mixed).survey.cutflow["mc"][0].count.n_events == 900_050


def test_wrong_branch_is_found_before_any_job(study):
    plan = plan_of(study, **study.gaussians(), preselection={"c": "z > 0"})
    with pytest.raises(SettingsError, match="no branch or definition 'z'"):
        read.plan_batches(plan, 1e6)


def test_function_edited_while_a_job_waits_is_not_cached_as_the_old_one(study):
    module = study.folder / "mine_queued.py"
    settings = {"samples": {"d": sample("data", study.tree("a.root", x=[1.0, 2.0]))}}
    settings |= {"define": {"y": {"python": "mine_queued:f", "needs": ["x"]}}, "preselection": {"c": "y > 1"}}
    module.write_text("def f(x):\n    return x\n")
    plan = plan_of(study, **settings)
    (name,) = read.plan_batches(plan, 1e6)
    module.write_text("def f(x):\n    return 10 * x\n")
    for step in (lambda: read.run(plan, name, cores=1), lambda: events.run(plan, cores=1)):
        with pytest.raises(EvselError, match="changed after the run began"):
            step()
    module.write_text("def f(x):\n    return x\n")
    assert count(study.run(**settings), "d").n_events == 1


def test_group_rules_and_read_jobs_run_and_are_announced(study):
    """`run:` makes Snakemake read the rules again in another process, as a job on a batch system does."""
    files = [study.tree(f"{name}.root", x=[1.0, 2.0]) for name in "ab"]
    study.write(samples={name[0]: sample("background", name) for name in files}, plots={"formats": "png"})
    shutil.copytree(PROFILES, "profiles")
    (study.folder / "Snakefile").write_text(
        (ROOT / "Snakefile").read_text()
        + """
rule spoil:
    output: touch("spoilt")
    shell: "echo 'name: edited' > analysis.yaml"

rule note:
    input: rules.all.input, "spoilt", summary=PLAN.results / "summary.json"
    output: "note.json"
    message: "Copying the numbers"
    run:
        from evsel.api import analyse
        analyse("copy.yaml", report=False)
        shell("cp {input.summary} {output}")
"""
    )
    shutil.copy("analysis.yaml", "copy.yaml")
    options = ["note", "--configfile", "analysis.yaml"]
    run = command("snakemake", *options, "--set-resources", "read:batch_mb=1", folder=study.folder)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("Reading batch") == 2
    assert "Running spoil ..." in run.stderr and "Copying the numbers ..." in run.stderr
    assert json.loads((study.folder / "note.json").read_text())["cutflow"]["b"][0]["n_events"] == 2
    shutil.copy("copy.yaml", "analysis.yaml")
    assert "Nothing has changed" in command("snakemake", *options, folder=study.folder).stderr


def test_repository_has_the_shipped_profiles():
    for folder in PROFILES.iterdir():
        copy = ROOT / "profiles" / folder.name / "config.yaml"
        assert copy.read_text() == (folder / "config.yaml").read_text()
