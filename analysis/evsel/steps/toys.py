"""Generate the input files that `toys` names."""

import pkgutil
from pathlib import Path

from evsel.config.toys import TOY_SETS
from evsel.steps.plan import Plan


def run(plan: Plan, *, cores: int) -> None:
    """Write the toy files."""
    assert plan.settings.toy_folder and plan.analysis.toys
    toy_set = TOY_SETS[plan.analysis.toys.set]
    write = pkgutil.resolve_name(f"evsel.toys.{toy_set.writer}")
    options = {"cores": cores} if toy_set.takes_cores else {}
    write(Path(plan.settings.toy_folder), seed=plan.analysis.toys.seed, **options)
