"""Run evsel and the peers as their users would, in new processes, and time them."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from benchmarks.cases import read_yaml
from benchmarks.peers.job import OUTCOME_FILE, Job, Outcome

REPOSITORY = Path(__file__).resolve().parents[1]
PYTHON = Path(sys.executable)


class BenchmarkError(Exception):
    """A command failed, or evsel and a peer did not do the same physics."""


@dataclass(frozen=True)
class Run:
    """One command: its wall time, its results and phases, and how many pictures it drew."""

    seconds: float
    outcome: Outcome
    n_plots: int


@dataclass(frozen=True)
class Evsel:
    """evsel on one analysis, in a folder of its own."""

    config: Path
    folder: Path
    cores: int
    launcher: str
    """`snakemake`, beside copies of the repository's Snakefile and profiles; `evsel`; or `python`."""

    def clean(self) -> None:
        """Forget all earlier runs."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        if self.launcher == "snakemake":
            shutil.copy(REPOSITORY / "Snakefile", self.folder)
            shutil.copytree(REPOSITORY / "profiles", self.folder / "profiles")

    def make(self, target: str) -> float:
        """The seconds that a Snakemake target takes."""
        if self.launcher == "python":
            call = "import sys; from evsel.api import analyse; analyse(sys.argv[1], cores=int(sys.argv[2]))"
            return timed(
                [PYTHON, "-c", call, self.config, self.cores], self.folder, self.folder / "terminal.log"
            )
        if self.launcher == "snakemake":
            command = ["snakemake", target, "--configfile", self.config]
        else:
            command = ["evsel", "run", self.config, target]
        return timed([*command, "--cores", self.cores], self.folder, self.folder / "terminal.log")

    def run(self) -> Run:
        """Make all that is missing, and read the results."""
        seconds = self.make("all")
        name = read_yaml(self.config)["name"]
        results = self.folder / "results" / name
        summary = json.loads((results / "summary.json").read_text())
        classifier = summary["classifiers"][
            read_yaml(self.config).get("use") or next(iter(summary["classifiers"]))
        ]
        outcome = Outcome(
            seconds=self.steps("seconds"),
            yields={
                region: {sample: count and count["yield"] for sample, count in content["before"].items()}
                for region, content in summary["regions"].items()
            },
            auc=classifier["auc"],
            figure_of_merit=classifier["figure_of_merit"],
        )
        return Run(seconds, outcome, _count_plots(results))

    def steps(self, key: str) -> dict[str, float]:
        """`seconds` or `peak_mb` of each step, as the step recorded it, in the order in which they ended."""
        logs = sorted(self.folder.glob(".evsel/logs/*/*.json"), key=lambda path: path.stat().st_mtime)
        return {path.stem: json.loads(path.read_text())[key] for path in logs}


def run_peer(script: str, job: Job, python: Path = PYTHON) -> Run:
    """Run a script of `benchmarks.peers` in an empty folder inside the job's."""
    folder = Path(job.output, script)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "job.json").write_text(json.dumps(asdict(replace(job, output=str(folder)))))
    command = [python, "-m", f"benchmarks.peers.{script}", folder / "job.json"]
    seconds = timed(command, folder.parent, folder / "terminal.log", python=python)
    return Run(seconds, Outcome(**json.loads((folder / OUTCOME_FILE).read_text())), _count_plots(folder))


def timed(command: list[object], folder: Path, log: Path, *, python: Path = PYTHON) -> float:
    """The wall time of a command, with the programs of an interpreter's environment first on the path."""
    words = [str(word) for word in command]
    paths = {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(REPOSITORY)}
    with log.open("w") as output:
        start = time.perf_counter()
        done = subprocess.run(words, cwd=folder, env=os.environ | paths, stdout=output, stderr=output)
        seconds = time.perf_counter() - start
    if done.returncode:
        raise BenchmarkError(f"`{' '.join(words)}` failed; its output is in {log}")
    print(f"{seconds:7.1f} s  {' '.join(words)}", file=sys.stderr)
    return seconds


def snakemake_start_up(folder: Path) -> float:
    """The seconds that Snakemake takes to find nothing to do in a one-line workflow."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
    return timed(["snakemake", "all", "--cores", 1], folder, folder / "terminal.log")


def preload(job: Job) -> None:
    """Bring the files into the page cache, so that whoever runs first does not pay for the disk."""
    for sample in job.samples.values():
        for path in sample.files:
            with Path(path).open("rb") as file:
                while file.read(1 << 24):
                    pass


def _count_plots(folder: Path) -> int:
    return len(list(folder.rglob("*.png")))
