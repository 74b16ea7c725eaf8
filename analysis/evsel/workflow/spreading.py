"""Whether a run is spread over a batch system, and the jobs that then read its files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from evsel.errors import EvselError, SettingsError
from evsel.steps.order import steps_between
from evsel.steps.plan import TABLES, Plan
from evsel.storage import load, save
from evsel.workflow.terminal import exit_on_mistake

OUTCOME = str(TABLES / "read-{batch}.json")
_DEFAULT_BATCH_MB = 4000


def is_spread(workflow: Any) -> bool:
    """Whether jobs go to a batch system. Until it has read the rules, Snakemake tells only of the profile."""
    return bool(workflow.remote_exec or not workflow.local_exec or _batch_mb(workflow))


def local_cores(workflow: Any) -> int:
    """The cores that a rule may count on. On a batch system that is one, unless the profile sets more."""
    return 1 if is_spread(workflow) else workflow.resource_settings.cores or 1


def outcomes(workflow: Any, plan: Plan) -> list[str]:
    """What the `read` jobs must leave for `events`. On one machine there are none, and it reads itself.

    Snakemake knows the executor only once it has read the rules, so this is an input function.
    """
    # Once the catalogue exists the list must stay, or Snakemake would take its change for an edit.
    if workflow.is_main_process and not plan.catalogue.exists():
        with exit_on_mistake():
            _plan_jobs(workflow, plan)
    names = load(list[str], plan.batches) if plan.batches.exists() else []
    return [OUTCOME.format(batch=name) for name in names]


def before_report(workflow: Any, plan: Plan) -> list[Path]:
    """The result or, if the report's own job is to conclude, what that needs."""
    # The choice is kept, since Snakemake would take a change of inputs for an edit.
    is_queued = plan.result.with_suffix(".queued")
    if is_spread(workflow) and not plan.result.exists():
        save(True, is_queued)
    *_, conclusion = steps_between(plan)
    return [plan.result] if is_queued.exists() else conclusion.needs


def _plan_jobs(workflow: Any, plan: Plan) -> None:
    size = _batch_mb(workflow) or (None if workflow.local_exec else _DEFAULT_BATCH_MB)
    if size is None or plan.settings.toy_folder:
        if not workflow.output_settings.dryrun:
            plan.batches.unlink(missing_ok=True)
        return
    from evsel.steps.read import plan_batches

    try:
        save(plan_batches(plan, size * 1e6), plan.batches)
    except SettingsError as error:
        raise EvselError(plan.explain(error)) from None


def _batch_mb(workflow: Any) -> int | None:
    resources = workflow.resource_settings._parsed_overwrite_resources.get("read", {})
    if "batch_mb" not in resources:
        return None
    with exit_on_mistake():
        given = resources["batch_mb"]
        if given.is_evaluable() or not isinstance(given.value, int) or given.value < 1:
            raise EvselError("the resource read:batch_mb must be a whole number of megabytes, such as 4000")
    return int(given.value)
