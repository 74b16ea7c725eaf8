"""What the manual's reader has at hand: event files, an analysis to add a fragment to, and a terminal."""

import json
import re
import subprocess
import textwrap
from pathlib import Path

import awkward as ak
import numpy as np
from snakemake.cli import get_argument_parser

from evsel import cli
from evsel.api import analyse
from evsel.workflow.start import parse_overrides
from harness import LOGISTIC, sample
from snippets import lines

SNAKEMAKE = get_argument_parser()
SAMPLES = {
    "signal": ("signal", 500),
    "top": ("background", 700),
    "W": ("background", 700),
    "data": ("data", 2400),
}
"""The role and the events of each. Simulation weighs 1, so it leaves 1,000 data events unexplained."""

LEARNER = {"features": ["m_vis", "pt_1"], "classifiers": LOGISTIC}


def draw(n, seed, *, is_signal=False):
    """Each branch that the manual names. A signal is harder, and has narrow peaks."""
    rng = np.random.default_rng(seed)

    def flat(low, high):
        return lambda size=n: rng.uniform(low, high, size)

    def hard(size=n):
        return 20 + rng.gamma(3, 30 if is_signal else 12, size)

    def either(*values):
        return lambda size=n: rng.choice(values, size)

    def peak(at, width, low, high):
        return rng.normal(at, width, n) if is_signal else rng.uniform(low, high, n)

    def collection(name, most, **fields):
        counts = rng.integers(0, most + 1, n)
        fields |= {"pt": hard, "eta": flat(-3, 3), "phi": flat(-3.1, 3.1), "mass": flat(0, 5)}
        return {f"{name}_{key}": ak.unflatten(of(counts.sum()), counts) for key, of in fields.items()}

    hard_ones = "m_vis pt_1 pt_2 mjj ht m_bb mt_w pt_w MET_pt momentum rho B_PT B_FDCHI2"
    return {
        "run": np.full(n, 297050),
        "luminosityBlock": rng.integers(1, 800, n),
        "event": seed * 10**6 + np.arange(n),
        "band": rng.integers(0, 6, n),
        "genWeight": rng.choice([-2.0, 2.0], n, p=[0.05, 0.95]),
        **{name: hard() for name in hard_ones.split()},
        **{f"puWeight{side}": rng.uniform(0.8, 1.2, n) for side in ("", "Up", "Down")},
        **{name: rng.uniform(0.1, 0.4, n) for name in ("rate", "B_DIRA", "B_IPCHI2", "K_PIDK")},
        "eta_1": rng.uniform(-3, 3, n),
        "njets": rng.integers(0, 5, n),
        "decay_mode": rng.choice([0, 1, 10], n),
        "flavour": rng.choice([11, 13], n),
        "mass": peak(125, 2, 100, 160),
        "m4l": peak(125, 2, 100, 160),
        "B_M": peak(5280, 15, 5000, 5700),
        **collection("Muon", 2, iso=flat(0, 0.3), tightId=either(True, True, False)),
        **collection("Lepton", 6, pdgId=either(-13, -11, 11, 13)),
        **collection(
            "Jet",
            6,
            btag=flat(0, 1),
            btagDeepFlavB=flat(0, 1),
            hadronFlavour=either(0, 4, 5),
            rawFactor=flat(0, 0.2),
            area=flat(0.4, 0.6),
        ),
    }


def bands(*names):
    """Regions that share no event, and in which all branches look alike."""
    return {name: f"band == {number}" for number, name in enumerate(names)}


class Toys:
    """The branches of four samples, which a test may change before it runs a snippet on them."""

    def __init__(self, study):
        self.study = study
        self.events = {
            name: draw(n, seed, is_signal=role == "signal")
            for seed, (name, (role, n)) in enumerate(SAMPLES.items())
        }

    def write(self, path, name, text):
        """Write a sample as a NanoAOD would be, with those branches that a text could mean."""
        events = self.events[name]
        named = {key: array for key, array in events.items() if key.partition("_")[0] in f"event {text}"}
        runs = {} if name == "data" else {"Runs": {"genEventSumw": [4 * events["genWeight"].sum()]}}
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        self.study.tree(path, beside=runs, **named)

    def run(self, text, *, files=None, samples=("signal", "top", "W"), **base):
        """Run a snippet: a whole analysis, or a part of one or of its samples, laid over `base`.

        `files` gives the sample behind each file that the snippet names.
        """
        base = {"name": "manual", "tree": "Events", "event_id": ["event"], "folds": 2, **base}
        base["samples"] = {name: sample(SAMPLES[name][0], f"{name}.root") for name in samples}
        Path("default.yaml").write_text(json.dumps(base))
        for path, name in ({f"{name}.root": name for name in samples} | (files or {})).items():
            self.write(path, name, f"{text} {base}")
        if re.match(r"\w+:\s+\{?role:", text):
            text = f"samples:\n{textwrap.indent(text, '  ')}"
        is_whole = text.startswith(("name:", "extends:"))
        self.study.config.write_text(text if is_whole else f"extends: default.yaml\n{text}")
        return analyse(self.study.config, report=False)

    def in_band(self, name, number):
        return self.events[name]["band"] == number

    def excess(self, number, weight=lambda events: 1):
        """Data less the simulated backgrounds, in one band."""
        data, top, w = (
            np.sum(self.in_band(name, number) * weight(self.events[name])) for name in ("data", "top", "W")
        )
        return data - top - w

    def selected(self, name):
        """A sample's events in the signal region of the last run."""
        return self.study.events().view(name, "signal")


class Shell:
    """Runs commands in this process. Snakemake's steps draw nothing; other tests run the program itself."""

    def __init__(self, capsys, monkeypatch):
        self.capsys, self.monkeypatch = capsys, monkeypatch
        self.variables = ""

    def __call__(self, text):
        """Give the result of each analysis, and what each other command prints."""
        return [outcome for line in lines(text) if (outcome := self.enter(line)) is not None]

    def enter(self, line):
        if re.match(r"\w+=\S*$", line):
            self.variables += f"{line}\n"
            return None
        line, _, target = line.partition(" > ")
        expanded = subprocess.check_output(
            ["bash", "-c", f"{self.variables}printf '%s\\0' {line}"], text=True
        )
        match expanded.split("\0")[:-1]:
            case ["cd", folder]:
                return self.monkeypatch.chdir(folder)
            case ["evsel", "run", config, *options]:
                return self.snakemake(["--configfile", config, *options])
            case ["snakemake", "all", *options]:
                return self.snakemake(options)
            case ["evsel", *arguments]:
                self.capsys.readouterr()
                assert cli.main(arguments) == 0
                printed = self.capsys.readouterr().out
                if target:
                    Path(target).write_text(printed)
                return printed
        raise AssertionError(f"cannot run {line!r}")

    def snakemake(self, options):
        parsed = SNAKEMAKE.parse_args(options)
        (config,) = parsed.configfile or ["configs/default.yaml"]
        return analyse(config, parse_overrides(parsed.config), report=False)
