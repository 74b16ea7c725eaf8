"""Run one step of a plan: ``python -m evsel.steps PLAN STEP CORES``."""

from __future__ import annotations

import gc
import importlib
import os
import resource
import sys
import time
from pathlib import Path

from evsel.errors import USER_ERROR_STATUS, EvselError


def run_step(step: str, plan_path: Path, cores: int) -> int:
    """Give the exit status. A user's mistake is left for the workflow to show, wherever this job ran."""
    start = time.perf_counter()
    # Importing builds millions of objects that all live on, and the collector would visit them in vain.
    gc.disable()
    from evsel.steps.plan import Plan
    from evsel.storage import load, save

    plan = load(Plan, plan_path)
    module = importlib.import_module(f"evsel.steps.{step}")
    gc.freeze()
    gc.enable()
    gc.set_threshold(200_000, 3, 3)
    imported = time.perf_counter()
    try:
        module.run(plan, cores=cores)
    except EvselError as error:
        save(plan.explain(error), plan.mistakes / step)
        return USER_ERROR_STATUS
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    peak_mb = peak / (2**20 if sys.platform == "darwin" else 2**10)
    times = {"seconds": time.perf_counter() - start, "import_seconds": imported - start}
    save(times | {"peak_mb": peak_mb}, plan.logs / f"{step}.json")
    return 0


if __name__ == "__main__":
    status = run_step(sys.argv[2], Path(sys.argv[1]), max(1, int(sys.argv[3])))
    sys.stdout.flush()
    sys.stderr.flush()
    # All files are closed, and taking the large libraries apart would cost a third of a second.
    os._exit(status)
