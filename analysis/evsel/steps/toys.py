"""Generate the files of the demonstration analysis."""

from pathlib import Path

from evsel.steps.plan import Plan
from evsel.toys.demo import write_demo


def run(plan: Plan, *, cores: int) -> None:
    """Write the toy files."""
    assert plan.settings.toy_folder and plan.analysis.toys
    write_demo(Path(plan.settings.toy_folder), seed=plan.analysis.toys.seed, cores=cores)
