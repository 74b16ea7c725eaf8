"""The measurement from files to exports."""

import json
import math
import runpy
import shutil
import time

import numpy as np
import pytest
import uproot
from scipy.stats import norm

from evsel.api import analyse
from evsel.report.combine import datacard
from harness import ROOT, command, sample

EDGES = list(range(100, 151, 5))
SYSTEMATICS = {
    "mu": {"scale": 0.03},
    "mass scale, я": {"up": {"m": "m * 1.004"}, "down": {"m": "m * 0.996"}, "samples": ["H $x$"]},
}


def peak(study, *, strength=2.0, planted=0):
    """A peak of 150 events at 125 on a falling background, of which the data have 1.2 x 3000."""
    rng = np.random.default_rng(3)

    def signal(n):
        return rng.normal(125, 3, n)

    def background(n):
        return 100 + rng.exponential(30, n) % 50

    masses = {
        "H $x$": signal(5000),
        "continuum": background(30000),
        "data": np.r_[background(3600), signal(int(150 * strength)), np.full(planted, 125.0)],
    }
    files = [study.table(f"{n}.parquet", m=m, c=np.arange(len(m)) % 3) for n, m in enumerate(masses.values())]
    return {
        "samples": {
            "H $x$": sample("signal", files[0], cross_section_pb=0.15, sum_of_weights="all_entries"),
            "continuum": sample("background", files[1], **{"yield": 3000}),
            "data": sample("data", files[2]),
        },
        "tree": None,
        "luminosity_inv_fb": 1,
        "variables": {"m": {"bins": EDGES, "unit": "GeV"}},
        "fit": {"variable": "m", "free": "continuum"},
        "categories": {"barrel": "c == 0", "end cap": "true"},
        "systematics": SYSTEMATICS,
        "plots": {"formats": "png"},
    }


def pyhf(study, *arguments):
    run = command("pyhf", *arguments, "results/test/exports/workspace.json", folder=study.folder)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_unblinded_peak_is_measured_and_exported(study):
    result = analyse(study.write(**peak(study), blind="none"), cores=2)
    found, results = result.measurement, study.folder / "results/test"
    assert found.signal_strength == pytest.approx(2, abs=2 * found.statistical)
    assert found.cross_section_pb == pytest.approx(0.15 * found.signal_strength)
    (factor,) = (p for p in result.inference.parameters if p.kind == "normalisation")
    assert factor.value == pytest.approx(1.2, abs=2 * factor.error)
    assert "<b>Unblinded.</b>" in (results / "report.html").read_text()
    assert (results / "plots/fit/end_cap_after_fit.png").exists()
    assert json.loads((results / "summary.json").read_text())["measurement"]["limit"] == found.limit

    assert pyhf(study, "fit")["mle_parameters"]["mu"] == pytest.approx([found.signal_strength], abs=5e-3)
    assert pyhf(study, "cls", "--test-poi", found.limit)["CLs_obs"] == pytest.approx(0.05, abs=1e-3)

    rows = {
        line.split()[0]: line.split()[1:]
        for line in (results / "exports/datacard.txt").read_text().splitlines()
    }
    assert rows["process"] == ["0", "1", "0", "1"]
    assert rows["mass_scale"] == ["shape", "1", "-", "1", "-"]
    assert rows["norm_continuum"][:4] == ["rateParam", "end_cap", "continuum", "1"]
    masses = np.random.default_rng(3).normal(125, 3, 5000)[::3]
    with uproot.open(results / "exports/histograms.root") as file:
        for name, scale, factor in [("", 1, 1), ("_mass_scaleDown", 0.996, 1), ("_mu_2Up", 1, 1.03)]:
            counts = np.histogram(masses * scale, EDGES)[0]
            assert file[f"barrel/H_x{name}"].values() == pytest.approx(0.03 * factor * counts)
        assert file["barrel/H_x"].variances() == pytest.approx(0.03**2 * np.histogram(masses, EDGES)[0])
        assert file["barrel/data_obs"].axis().edges().tolist() == EDGES
        assert sum(file[f"{name}/data_obs"].values().sum() for name in ("barrel", "end_cap")) == 3900


def test_blinded_window_changes_no_output_and_the_exports_hold_the_background(study):
    def outputs(planted):
        shutil.rmtree(study.folder / "results", ignore_errors=True)
        result = study.run(**peak(study, planted=planted), blind="115 <= m < 135", report=True)
        paths = [p for p in (study.folder / "results").rglob("*.*") if "provenance" not in p.name]
        return result, {path: path.read_bytes() for path in paths if path.suffix != ".html"}

    result, first = outputs(0)
    time.sleep(1)  # A ROOT file's time stamps count seconds.
    assert outputs(300) == (result, first)
    assert result.measurement is None
    shown = result.inference.before_fit["barrel"].data
    assert [count is None for count in shown] == [115 <= edge < 135 for edge in EDGES[:-1]]
    observations = result.inference.workspace["observations"]
    assert sum(sum(channel["data"]) for channel in observations) == pytest.approx(3000)
    limits = pyhf(study, "cls", "--test-poi", result.inference.expected.limit)
    assert limits["CLs_exp"][2] == pytest.approx(0.05, abs=1e-3)


def test_unblinding_changes_no_model_cut_or_expectation(study):
    settings = study.gaussians() | {"cut": {"bins": 3}, "systematics": {"rate": {"scale": 0.05}}}
    blinded = study.run(**settings)
    models = sorted((study.folder / ".evsel/classifiers").iterdir())
    unblinded = analyse(study.write(**settings, blind="none"), cores=2, report=False)
    assert sorted((study.folder / ".evsel/classifiers").iterdir()) == models
    assert (unblinded.classifiers, unblinded.inference.expected) == (
        blinded.classifiers,
        blinded.inference.expected,
    )
    assert len(unblinded.inference.channels) == 3
    found = unblinded.measurement  # These data hold no signal.
    assert abs(found.signal_strength) < norm.isf(0.005) * math.hypot(found.statistical, found.systematic)


def test_negative_process_is_kept_for_pyhf_and_folded_for_combine(study):
    weights = {"sig": 0.1, "large": 1.0, "interference": -0.1, "data": 1}
    roles = {"sig": "signal", "data": "data"}
    samples = {
        name: sample(roles.get(name, "background"), study.tree(f"{name}.root", w=np.full(200, weight)))
        for name, weight in weights.items()
    }
    systematics = {"rate": {"scale": 0.5, "samples": ["interference"]}}
    result = study.run(samples=samples, generator_weight="w", systematics=systematics, blind="none")
    assert result.measurement.signal_strength == pytest.approx((200 - 180) / 20)
    assert {p.name: p.impact for p in result.inference.parameters}["rate"] == pytest.approx(10 / 20, rel=1e-4)
    assert "large includes interference" in datacard(result.inference.workspace, has_data=True)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"fit": {"variable": "mm"}}, "list 'mm' under 'variables'"),
        ({"fit": {"variable": "score"}}, "cut: {bins: N}"),
        ({"fit": {"variable": "m", "free": "continum"}}, "did you mean 'continuum'"),
        ({"variables": {"m": {"bins": 10}}}, "needs a 'range'"),
    ],
)
def test_mistakes_in_the_fit_are_named(study, edit, message):
    assert message in study.error(**peak(study) | edit)


def test_pseudo_experiments_are_unbiased_and_cover():
    found = runpy.run_path(ROOT / "benchmarks/pseudo_experiments.py")["study"](25)
    # Three standard errors of 25 experiments.
    assert abs(found["mean_pull"]) < 0.6
    assert found["pull_width"] == pytest.approx(1, abs=0.43)
    assert found["coverage"] == pytest.approx(0.683, abs=0.28)


@pytest.mark.parametrize("down", ["w * 1.1", "1.1 * w"])
def test_systematic_with_equal_sides_is_mirrored(study, down):
    samples = {
        "s": sample("signal", study.table("s.parquet", w=np.full(10_000, 0.01))),
        "b": sample("background", study.table("b.parquet", w=np.full(100_000, 0.01))),
        "d": sample("data", study.table("d.parquet", w=np.ones(1100))),
    }
    systematics = {"rate": {"up": {"w": "w * 1.1"}, "down": {"w": down}, "samples": ["b"]}}
    found = study.run(
        samples=samples, generator_weight="w", systematics=systematics, blind="none"
    ).measurement
    # 10 % of the background are as many events as the signal has.
    assert found.systematic == pytest.approx(1, rel=0.02)
    assert found.significance == pytest.approx(100 / np.sqrt(1100 + 100**2), rel=0.02)
