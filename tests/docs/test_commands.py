"""The manual's commands, Snakemake rules, Python and C++, run as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

from docs.reader import LEARNER, bands
from evsel import cli
from evsel.config.yamlfile import read_yaml
from evsel.errors import EvselError
from evsel.steps.exports.contents import export_sections
from evsel.steps.plan import checked_settings, make_plan
from evsel.workflow import PROFILES
from harness import ROOT, command, count, flow, sample
from snippets import commands, snippet

NANOAOD = "run luminosityBlock genWeight Muon Jet MET"
FEW_PLOTS = {"plots": {"formats": ["png"]}}


def test_the_tutorial(shell, real_data, monkeypatch):
    monkeypatch.setenv("EVSEL_DATA", str(real_data))
    overview, branches = shell(snippet("first-run.md", "evsel inspect"))
    assert "Events" in overview
    assert "pt_vis" in branches and "m_vis" not in branches
    shell(snippet("first-run.md", "evsel init"))
    checked, trial = shell(snippet("first-run.md", "evsel check"))
    assert "no problems" in checked
    assert trial.warnings[0].startswith("This is a trial")

    settings, run = (
        snippet("first-run.md", "# configs/search.yaml"),
        snippet("first-run.md", "configfile configs/search.yaml\n"),
    )
    Path("configs/search.yaml").write_text(settings)
    (first,) = shell(run)
    assert any("'njets', 'mjj'" in warning for warning in first.warnings)
    Path("configs/search.yaml").write_text(
        re.sub(r"features: .*", snippet("first-run.md", "pt_met]"), settings)
    )
    (blinded,) = shell(run)
    assert [each.regions["w_enriched"].verdict for each in (first, blinded)] == ["disagrees", "agrees"]
    assert [round(each.classifiers["bdt"].roc.auc, 2) for each in (first, blinded)] == [0.81, 0.80]

    (unblinded,) = shell(snippet("first-run.md", "blind=none"))
    assert blinded.regions["signal"].before.data is None
    # As ROOT counts them in these files.
    assert unblinded.regions["signal"].before.data.n_events == 7527
    assert count(unblinded, "QCD").value == pytest.approx(1337.423, abs=0.01)

    exec(snippet("first-run.md", "import analyse"), names := {})
    # Asimov's Z, with the background's error, lies below S/sqrt(B).
    assert 0 < names["result"].selected.figure_of_merit < blinded.selected.figure_of_merit


def test_the_tutorials_tables_of_options_and_changes(toys, shell):
    page = (ROOT / "docs/first-run.md").read_text("utf-8")
    classifiers = LEARNER["classifiers"] | {"forest": {"model": "forest", "params": {"n_estimators": 5}}}
    base = LEARNER | {"classifiers": classifiers}
    changes = re.findall(r"(?m)^\| .* \| `(\w+: .*)` \|$", page)
    measured, frozen, binned, _ = (toys.run(change, **base) for change in changes)
    assert measured.selected.figure_of_merit < 1 < frozen.selected.figure_of_merit
    assert frozen.classifiers["lr"].cut.thresholds == [0.87, 0.87]
    assert [each.edges for each in binned.survey.distributions if each.variable == "ht"] == [
        list(range(0, 601, 20))
    ]
    shutil.copy("analysis.yaml", "my.yaml")
    results = shell("\n".join(re.findall(r"(?m)^\| `(.* my\.yaml.*?)` \|", page)))
    assert [each.use for each in results] == ["lr", "lr", "lr", "forest"]


def test_inspect(toys, shell):
    toys.write("top_1.root", "top", NANOAOD)
    overview, branches = shell(snippet("starting.md", "evsel inspect"))
    assert all(word in overview for word in ("Runs", "Jet", "generator_weight: genWeight"))
    assert "genEventSumw" in branches and "genWeight" not in branches


def test_init_and_the_schemas(toys, shell):
    files = {"mc/ttH.root": "signal", "mc/top_1.root": "top", "mc/top_2.root": "top", "mc/wjets/a.root": "W"}
    for path, name in (files | {"data/a.root": "data"}).items():
        toys.write(path, name, NANOAOD)
    shell(snippet("starting.md", "evsel init"))
    shell("cd my_search")
    samples = read_yaml(Path("samples/default.yaml"))[0]
    assert list(samples) == ["ttH", "top", "W", "data"]
    assert read_yaml(Path("configs/default.yaml"))[0]["luminosity_inv_fb"] == 59.8
    # The tutorial shows such a sample, with a path of its own.
    shown = snippet("first-run.md", "FILL_IN").splitlines()
    assert {line for line in shown if "files:" not in line} < {
        *Path("samples/default.yaml").read_text().split("\n")
    }

    written = {path: path.read_text() for path in Path("schemas").iterdir()}
    for path in written:
        path.unlink()
    shell(snippet("starting.md", "evsel schema"))
    assert {path: path.read_text() for path in Path("schemas").iterdir()} == written


def test_a_run_stops_until_all_is_filled_in(toys):
    text = re.sub(r"files: .*/", "files: ", snippet("first-run.md", "FILL_IN"))
    base = {"samples": ["signal"], "luminosity_inv_fb": 2, "generator_weight": "genWeight"}
    with pytest.raises(EvselError, match=r"analysis.yaml:6: samples.top.cross_section_pb"):
        toys.run(text, **base)
    result = toys.run(text.replace("FILL_IN", "3"), files={"top_1.root": "top"}, **base)
    assert count(result, "top").value == pytest.approx(3 * 2000 / 4)


def test_a_trial_reads_a_part_and_estimates_the_whole(study, shell):
    files = [study.tree(f"configs/{name}.root", x=np.zeros(20_000)) for name in "ab"]
    study.write(samples={"b": sample("background", *map(os.path.basename, files))}).rename(
        "configs/default.yaml"
    )
    (result,) = shell(snippet("starting.md", "max_events"))
    assert flow(result, "b") == [(10_000, 40_000)]


def test_own_rules_run_after_the_analysis(toys, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    toys.run("", samples=["top"], **FEW_PLOTS)
    shutil.copytree(PROFILES, "profiles")
    written = ROOT / "analysis/evsel/scaffold/templates/Snakefile.jinja"
    Path("Snakefile").write_text(f"{written.read_text()}\n{snippet('starting.md', 'rule note')}")
    Path("make_numbers.py").write_text("import sys; print(open(sys.argv[1]).read())")
    run = command("snakemake", "archive", "note", "--configfile", "analysis.yaml", folder=".")
    assert "Writing the note's numbers ..." in run.stderr
    assert json.loads(Path("note/numbers.tex").read_text())["cutflow"]["top"][0]["n_events"] == 700
    with tarfile.open("results/manual.tar.gz") as archive:
        assert "results/manual/report.html" in archive.getnames()


def test_a_dry_run_lists_the_jobs_for_slurm(study):
    pytest.importorskip("snakemake_executor_plugin_slurm")
    study.write(**study.gaussians()).rename("my.yaml")
    _, in_own_folder, anywhere = commands(snippet("batch.md", "--workflow-profile"))
    packaged = command(*anywhere, "-n", folder=".")
    shutil.copytree(PROFILES, "profiles")
    shutil.copy(ROOT / "Snakefile", ".")
    for run in (packaged, command(*in_own_folder, "-n", "--configfile", "my.yaml", folder=".")):
        assert run.returncode == 0, run.stderr
        assert re.search(r"(?m)^read +3$", run.stdout)  # a batch for each sample
    assert not list(Path(".evsel").rglob("*.arrow")) and not Path("results").exists()


def test_diff_prints_what_the_page_shows(study, capsys):
    typed, *shown = snippet("using-results.md", "$ evsel diff").splitlines()
    *_, before, after = words = typed.split()
    file = study.tree("sig.root", x=[1.0, 2.0])
    for folder, total in [(before, 100), (after, 150)]:
        study.run(samples={"sig": sample("signal", file, **{"yield": total})}, report=True, **FEW_PLOTS)
        Path("results/test").rename(folder)
    with pytest.raises(SystemExit, match="1"):
        cli.main(words[2:])
    assert capsys.readouterr().out.startswith("\n".join(shown).removesuffix("..."))


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_the_fold_rule_in_cpp_gives_the_folds_of_the_analysis(toys, study):
    for events in toys.events.values():
        events["run"] = -events["run"]
    result = toys.run(
        "export: [onnx]", event_id=["run", "event"], folds=5, regions=bands("signal"), **LEARNER
    )
    for section in export_sections(make_plan(checked_settings(study.config)), result):
        for name, write in section.exports.items():
            write(Path(name))
    rule = json.loads(Path("onnx/lr/selection.json").read_text())["folds"]
    headers = "".join(f"#include <{name}>\n" for name in ("algorithm", "cstdint", "cstdio", "vector"))
    main = """int main() {
      for (long long run, event; std::scanf("%%lld %%lld", &run, &event) == 2;)
        std::printf("%%d ", fold({uint64_t(run), uint64_t(event)}, %d, {%s}));
    }""" % (rule["seed"], ", ".join(map(repr, rule["edges_of_sample"]["top"])))  # noqa: UP031
    Path("fold.cpp").write_text(headers + snippet("using-results.md", "uint64_t mix") + main)
    subprocess.run(["c++", "-std=c++17", "fold.cpp", "-o", "fold"], check=True)
    top, rows = toys.events["top"], toys.in_band("top", 0)
    ids = "".join(f"{run} {event}\n" for run, event in zip(top["run"][rows], top["event"][rows], strict=True))
    printed = subprocess.check_output("./fold", input=ids, text=True)
    assert list(map(int, printed.split())) == toys.selected("top").fold().tolist()
