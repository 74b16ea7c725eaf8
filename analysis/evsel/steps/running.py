"""Run a step by its name, and note its time and memory."""

from __future__ import annotations

import gc
import importlib
import resource
import sys
import time

from evsel.steps.plan import Plan
from evsel.storage import save


def run_logged(plan: Plan, step: str, *part: str, cores: int, since: float | None = None) -> None:
    """For a process that ends with the step, and that began at the `time.perf_counter()` of `since`."""
    start = since or time.perf_counter()
    # Importing builds millions of objects that all live on, and the collector would visit them in vain.
    gc.disable()
    module = importlib.import_module(f"evsel.steps.{step}")
    gc.freeze()
    gc.enable()
    gc.set_threshold(200_000, 3, 3)
    imported = time.perf_counter()
    module.run(plan, *part, cores=cores)
    times = {"seconds": time.perf_counter() - start, "import_seconds": imported - start}
    save(times | {"peak_mb": _peak_mb()}, plan.logs / f"{'-'.join([step, *part])}.json")


def _peak_mb() -> float:
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10
