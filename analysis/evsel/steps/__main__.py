"""Run one step of a plan: ``python -m evsel.steps PLAN STEP CORES [PART]``."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time
from pathlib import Path

from evsel.errors import USER_ERROR_STATUS, EvselError
from evsel.locking import as_step


def run_step(step: str, plan_path: Path, cores: int, *part: str) -> int:
    """Give the exit status. A user's mistake is left for the workflow to show, wherever this job ran."""
    start = time.perf_counter()
    gc.disable()
    from evsel.steps.plan import Plan
    from evsel.steps.running import run_logged
    from evsel.storage import load, plain_when_full, save

    plan, name = load(Plan, plan_path), "-".join([step, *part])
    (plan.mistakes / name).unlink(missing_ok=True)  # of an earlier attempt
    try:
        with plain_when_full():
            run_logged(plan, step, *part, cores=cores, since=start)
    except EvselError as error:
        try:
            save(plan.explain(error), plan.mistakes / name)
        except OSError:
            print(plan.explain(error), file=sys.stderr)
        return USER_ERROR_STATUS
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # No traceback; the next run clears what is left.
    saved = Path(sys.argv[1])
    with as_step(saved.parent.parent):
        status = run_step(sys.argv[2], saved, max(1, int(sys.argv[3])), *sys.argv[4:])
    sys.stdout.flush()
    sys.stderr.flush()
    # All files are closed, and taking the large libraries apart would cost a third of a second.
    os._exit(status)
