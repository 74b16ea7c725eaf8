"""Run one step of a plan: ``python -m evsel.steps PLAN STEP CORES [PART]``."""

from __future__ import annotations

import gc
import importlib
import os
import resource
import sys
import time
from pathlib import Path

from evsel.errors import USER_ERROR_STATUS, EvselError
from evsel.locking import as_step


def run_step(step: str, plan_path: Path, cores: int, *part: str) -> int:
    """Give the exit status. A user's mistake is left for the workflow to show, wherever this job ran."""
    start = time.perf_counter()
    # Importing builds millions of objects that all live on, and the collector would visit them in vain.
    gc.disable()
    from evsel.steps.plan import Plan
    from evsel.storage import load, plain_when_full, save

    plan = load(Plan, plan_path)
    module = importlib.import_module(f"evsel.steps.{step}")
    gc.freeze()
    gc.enable()
    gc.set_threshold(200_000, 3, 3)
    imported = time.perf_counter()
    name = "-".join([step, *part])
    (plan.mistakes / name).unlink(missing_ok=True)  # of an earlier attempt
    try:
        with plain_when_full():
            module.run(plan, *part, cores=cores)
            times = {"seconds": time.perf_counter() - start, "import_seconds": imported - start}
            save(times | {"peak_mb": _peak_mb()}, plan.logs / f"{name}.json")
    except EvselError as error:
        try:
            save(plan.explain(error), plan.mistakes / name)
        except OSError:
            print(plan.explain(error), file=sys.stderr)
        return USER_ERROR_STATUS
    return 0


def _peak_mb() -> float:
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10


if __name__ == "__main__":
    saved = Path(sys.argv[1])
    with as_step(saved.parent.parent):
        status = run_step(sys.argv[2], saved, max(1, int(sys.argv[3])), *sys.argv[4:])
    sys.stdout.flush()
    sys.stderr.flush()
    # All files are closed, and taking the large libraries apart would cost a third of a second.
    os._exit(status)
