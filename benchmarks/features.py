"""Each optional feature added to the standard analysis, and the commands that work on its result."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import uproot

from benchmarks.bench import UPROOT, Bench
from benchmarks.cases import STANDARD, read_yaml, write_yaml
from benchmarks.peers import features as peer
from benchmarks.running import PYTHON, run_peer, timed
from benchmarks.table import Row


@dataclass(frozen=True)
class Feature:
    """Settings for evsel. The script's counterpart is in `peers/features.py`, under the same name."""

    title: str
    settings: dict[str, Any]
    scale: float = 1.0
    same_yields: bool = True


_SEARCHED = {"model": "boosting", "params": {"n_estimators": peer.SEARCHED_TREES}}
FEATURES = {
    "calibration": Feature(
        "a calibration",
        {
            "calibrations": {
                "regressed": {
                    "model": "boosting",
                    "target": peer.TARGET,
                    "features": peer.REGRESSORS,
                    "params": peer.REGRESSION,
                }
            }
        },
    ),
    "search": Feature(
        "a search among nine candidates",
        {"classifiers": {"bdt": _SEARCHED | {"search": {"params": peer.GRID}}}},
        scale=0.2,
    ),
    "checks": Feature(
        "the three costly checks",
        {"checks": {"importance": True, "learning_curve": True, "data_classifier": True}},
    ),
    "reweight": Feature(
        "a reweighting",
        {"reweight": {"w": {"region": "control", "samples": peer.BACKGROUNDS, "variables": peer.REWEIGHTED}}},
        same_yields=False,
    ),
    "normalise": Feature("a normalised process", {}),
    "correction": Feature(
        "a correctionlib scale factor",
        {
            "corrections": {"muon_sf": {"file": peer.CORRECTION_FILE}},
            "weights": {"pileup": "puWeight", "muon": "fill(muon_sf(muons[0].pt, muons[0].eta), 1)"},
        },
    ),
    "fit": Feature(
        "categories, score bins and an unblinded shape fit",
        {
            "categories": {"many jets": "n_jets > 2", "two jets": "true"},
            "cut": {"criterion": "asimov", "bins": peer.SCORE_BINS},
            "variables": {"m_jj": {"bins": peer.FIT_EDGES}},
            "fit": {"variable": "m_jj"},
            "blind": "none",
        },
    ),
    "exports": Feature("all four exports", {"export": ["events", "xgboost", "onnx", "hepdata"]}),
}


def measure(name: str, bench: Bench) -> Iterator[Row]:
    """The whole analysis with a feature, through each interface, against the script with that feature."""
    feature = FEATURES[name]
    evsel, job = bench.set_up(replace(STANDARD, title=name), bench.scale * feature.scale)
    write_yaml(read_yaml(evsel.config) | feature.settings, evsel.config)
    if name == "normalise":
        samples = read_yaml(path := evsel.config.with_name("samples.yaml"))
        samples[peer.PROCESS]["normalise_in"] = "control"
        write_yaml(samples, path)
    evsel.config.with_name(peer.CORRECTION_FILE).write_text(json.dumps(_correction()))
    cold, script = evsel.run(), run_peer("uproot_xgboost", replace(job, feature=name))
    if not feature.same_yields:
        script.outcome.yields.clear()
    yield bench.against(f"{feature.title}, against {UPROOT}", cold, script, share=bench.scale * feature.scale)
    yield from bench.other_interfaces(evsel, script)


def _correction() -> dict[str, Any]:
    edges = [[35.0, 40.0, 50.0, 60.0, 80.0, 120.0, 200.0], np.linspace(-2.1, 2.1, 15).tolist()]
    table = {"nodetype": "multibinning", "inputs": ["pt", "eta"], "edges": edges, "flow": "clamp"}
    correction = {
        "name": "muon_sf",
        "version": 1,
        "inputs": [{"name": name, "type": "real"} for name in table["inputs"]],
        "output": {"name": "factor", "type": "real"},
        "data": table | {"content": np.random.default_rng(0).normal(0.97, 0.02, 6 * 14).tolist()},
    }
    return {"schema_version": 2, "corrections": [correction]}


def commands(bench: Bench) -> Iterator[Row]:
    """`evsel apply` against a script, and the commands that have no peer."""
    evsel, job = bench.set_up(replace(STANDARD, title="commands"))
    write_yaml(read_yaml(evsel.config) | {"blind": "none", "export": ["xgboost"]}, evsel.config)
    evsel.make("all")
    files, results = job.samples["data"].files, evsel.folder / "results" / "benchmark"

    def seconds(*command: object) -> float:
        return timed(list(command), evsel.folder, evsel.folder / "command.log")

    applying = seconds("evsel", "apply", evsel.config, *files, "--cores", bench.cores)
    script = run_peer("applying", replace(job, models=str(results / "exports" / "xgboost" / "bdt")))
    for name in (f"{Path(file).stem}_evsel.root" for file in files):
        folders = evsel.folder / "applied", Path(job.output, "applying")
        ours, theirs = (
            uproot.open(folder / name)["evsel/selected"].array(library="np") for folder in folders
        )
        if (n_differ := np.count_nonzero(ours != theirs)) > 1e-3 * theirs.sum() + 2:
            bench.problems.append(f"apply: {n_differ} decisions of {name} differ from the script's")
    yield Row(f"`evsel apply` on the data, against {UPROOT}", applying, script.seconds)
    call = "import sys, evsel; evsel.load(sys.argv[1]).events"
    yield Row("`evsel.load` with all events", seconds(PYTHON, "-c", call, results), None)
    yield Row("`evsel diff`", seconds("evsel", "diff", results, results), None)
    yield Row("`evsel check`", seconds("evsel", "check", evsel.config), None)
    yield Row("`evsel inspect`", seconds("evsel", "inspect", files[0]), None)
