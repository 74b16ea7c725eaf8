"""The Snakemake rules and what they need to start."""

from collections.abc import Sequence
from pathlib import Path

RULES = str(Path(__file__).with_name("rules.smk"))
"""The file for a Snakefile to include."""

PROFILES = Path(__file__).with_name("profiles")
"""Snakemake profiles, a folder each: `default`, `slurm` and `htcondor`."""

CONFIG_VARIABLE = "EVSEL_CONFIG"
"""How `evsel run` names the analysis, so that evsel, not Snakemake, reports a mistake in its YAML."""

_CHOOSE_EXECUTOR = ("--workflow-profile", "--executor", "-e")


def snakemake_options(given: Sequence[str]) -> list[str]:
    """The command line of `evsel run`. On a batch system, this machine's cores must not limit a job's."""
    options = ["--snakefile", RULES, "--scheduler", "greedy", "--rerun-incomplete"]
    if not any(option.partition("=")[0] in _CHOOSE_EXECUTOR for option in given):
        options += ["--cores", "all"]
    if not Path("profiles/default").exists():
        options += ["--workflow-profile", "none"]  # or it announces the one beside the rules
    return [*options, *given]
