"""What each edit reruns, and that the outcome is a cold run's."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import evsel
from evsel.api import analyse
from evsel.steps.plan import checked_settings, make_plan
from folders import contents
from harness import LOGISTIC

EVERYTHING = "events train survey draw conclude report"


def rules_to_run(config):
    """Snakemake runs a rule when its product is missing."""
    plan = make_plan(checked_settings(config))
    products = [plan.catalogue, plan.trained, plan.survey, plan.drawn, plan.result, plan.published]
    return plan, " ".join(
        rule for rule, p in zip(EVERYTHING.split(), products, strict=True) if not p.exists()
    )


def stamps(pattern):
    return {(path, path.stat().st_mtime_ns) for path in Path(".evsel").glob(pattern)}


def test_each_edit_reruns_only_its_rules_and_gives_a_cold_runs_outputs(study):
    settings = study.gaussians(n_signal=300, n_background=300, n_data=300)
    signal, background = settings["samples"]["sig"], settings["samples"]["bkg"]
    del signal["yield"]
    signal |= {"cross_section_pb": 0.1, "sum_of_weights": "all_entries"}
    settings |= {"luminosity_inv_fb": 1, "features": ["x"], "plots": {"formats": "png"}}
    settings |= {"define": {"z": {"python": "mine_rerun:f", "needs": ["y"]}}, "preselection": {"c": "z < 2"}}
    second = {"second": {"model": "logistic", "params": {"C": 0.01}}}

    def function(factor):
        Path("mine_rerun.py").write_text(f"def f(y):\n    return {factor} * y\n")

    def file(name, seed):
        x, y = np.random.default_rng(seed).normal(size=(2, 300))
        return study.tree(name, event=1000 + np.arange(300), x=x, y=y)

    # The edit, the rules that rerun, the files that are read and the classifiers that are trained.
    table = {
        "first run": (lambda: function(1), EVERYTHING, 3, 1),
        "nothing": (lambda: None, "", 0, 0),
        "label": (lambda: signal.update(label="Higgs"), "draw report", 0, 0),
        "cut": (lambda: settings.update(cut={"criterion": "asimov"}), "conclude report", 0, 0),
        "classifier": (lambda: settings.update(classifiers=LOGISTIC | second), "train conclude report", 0, 1),
        "one removed": (lambda: settings.update(classifiers=second), "train conclude report", 0, 0),
        "cross section": (lambda: signal.update(cross_section_pb=0.2), EVERYTHING[7:], 0, 1),
        "added file": (lambda: background["files"].append(file("more.root", 1)), EVERYTHING, 1, 1),
        "replaced file": (lambda: file("more.root", 2), EVERYTHING, 1, 1),
        "preselection": (lambda: settings.update(preselection={"c": "z < 1.5"}), EVERYTHING, 4, 1),
        "function": (lambda: function(1.5), EVERYTHING, 4, 1),
        "feature": (lambda: settings.update(features=["x + y"]), EVERYTHING, 4, 1),
    }
    for name, (edit, *expected) in table.items():
        edit()
        plan, rules = rules_to_run(study.write(**settings))
        read, trained = stamps("tables/*.json"), stamps("classifiers/*")
        analyse(study.config)
        plan.drawn.touch()  # From Python, the report draws for that rule.
        found = [rules, len(stamps("tables/*.json") - read), len(stamps("classifiers/*") - trained)]
        assert found == expected, name
        if name not in ("first run", "nothing"):
            Path("cold").mkdir()
            with contextlib.chdir("cold"):
                analyse(study.config)
            assert contents(".") == contents("cold"), name
            shutil.rmtree("cold")
    assert not [name for name in contents(".") if "lr" in name]


@pytest.mark.parametrize(
    ("upgraded", "is_new", "n_read"),
    [("tqdm", False, 0), ("xgboost", True, 0), ("uproot", True, 3), ("evsel", True, 3)],
)
def test_an_upgrade_reruns_what_the_library_touches(study, upgraded, is_new, n_read):
    study.run(**study.gaussians(n_signal=50, n_background=50, n_data=50) | {"classifiers": {}})
    site = study.folder / "site"
    shutil.copytree(Path(evsel.__file__).parent, site / "evsel")
    (site / f"{upgraded}-99.0.dist-info").mkdir()
    if upgraded == "evsel":
        first = site / "evsel/__init__.py"
        first.write_text(first.read_text().replace(evsel.__version__, "99.0"))
    look = """
from pathlib import Path
from evsel.events.reading.reader import Reader
from evsel.steps.plan import TABLES, checked_settings, make_plan
plan = make_plan(checked_settings(Path("analysis.yaml")))
missing = [not path.exists() for path in (plan.catalogue, plan.survey, plan.result)]
print([sum(missing), len(Reader(plan.settings, TABLES).missing())])
"""
    found = subprocess.check_output([sys.executable, "-c", look], env=os.environ | {"PYTHONPATH": str(site)})
    assert json.loads(found) == [3 * is_new, n_read]
