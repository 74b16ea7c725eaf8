"""One run of the benchmark: its options, the runs that rows share, and the disagreements."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from benchmarks.agreement import AUC_TOLERANCE, mismatches
from benchmarks.cases import STANDARD, Case
from benchmarks.peers.job import Job
from benchmarks.running import Evsel, Run, preload, run_peer, timed
from benchmarks.table import Row

UPROOT = "uproot + XGBoost"
WARM_UP_SCALE = 0.005


@dataclass
class Bench:
    """The options of one run of the benchmark, and the disagreements that it has found."""

    work: Path
    scale: float
    cores: int
    all_interfaces: bool
    root_python: Path | None
    coffea_python: Path | None
    problems: list[str] = field(default_factory=list)

    def set_up(self, case: Case, scale: float | None = None) -> tuple[Evsel, Job]:
        """Both sides of a generated case, ready for a cold run."""
        return self.cold(*case.scaled(scale or self.scale).prepare(self.work, self.cores))

    def cold(self, config: Path, job: Job) -> tuple[Evsel, Job]:
        """Empty evsel's folder, and bring the job's files into memory."""
        evsel = Evsel(config, Path(job.output, "evsel"), self.cores, "snakemake")
        evsel.clean()
        preload(job)
        return evsel, job

    def warm_up(self) -> None:
        """Fill what is cached once for an installation: bytecode, fonts and kernels that fit any analysis."""
        evsel, job = self.set_up(STANDARD, WARM_UP_SCALE)
        evsel.run()
        run_peer("uproot_xgboost", job)

    @cached_property
    def standard(self) -> tuple[Evsel, Job, Run, dict[str, float]]:
        """The cold run of the standard analysis and its steps' peak memory, which several rows share."""
        evsel, job = self.set_up(STANDARD)
        return evsel, job, evsel.run(), evsel.steps("peak_mb")

    def check(self, title: str, evsel: Run, peer: Run, *, share: float = 1.0) -> None:
        """Note any disagreement. Two trainings on a `share` of the standard events scatter more."""
        tolerance = AUC_TOLERANCE / math.sqrt(min(1, share))
        found = mismatches(evsel.outcome, peer.outcome, auc_tolerance=tolerance)
        self.problems += [f"{title}: {problem}" for problem in found]

    def against(self, title: str, evsel: Run, peer: Run, *, share: float) -> Row:
        """The row of a whole analysis."""
        self.check(title, evsel, peer, share=share)
        return Row(title, evsel.seconds, peer.seconds, f"evsel: {_describe(evsel)}. Peer: {_describe(peer)}")

    def other_interfaces(self, evsel: Evsel, peer: Run) -> Iterator[Row]:
        """The rows of the same cold run through `evsel run` and `analyse()`."""
        for launcher, name in (("evsel", "`evsel run`"), ("python", "`analyse()`")) * self.all_interfaces:
            other = replace(evsel, launcher=launcher, folder=evsel.folder.with_name(launcher + "_interface"))
            other.clean()
            yield Row(f"the same through {name}", other.make("all"), peer.seconds)

    def run_root(self, job: Job) -> Run:
        """Run the ROOT peer, after compiling its C++ off the clock."""
        command = [self.root_python, "-m", "benchmarks.peers.rdataframe_tmva"]
        timed(command, Path(job.output), Path(job.output, "compile.log"), python=self.root_python)
        return run_peer("rdataframe_tmva", job, self.root_python)


def _describe(run: Run) -> str:
    outcome = run.outcome
    phases = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in outcome.seconds.items())
    return (
        f"{phases}; {run.n_plots} plots; AUC {outcome.auc:.4f}, figure of merit {outcome.figure_of_merit:.4g}"
    )
